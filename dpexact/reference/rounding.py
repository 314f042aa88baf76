"""Round to nearest, ties to even. A ball rounds when both of its ends round alike."""

import math
from dataclasses import dataclass
from typing import Protocol, TypeVar

from flint import arb, ctx, fmpq, fmpz

from dpexact.kernel.precision import working_precision

Rounded = TypeVar("Rounded", covariant=True)
Dyadic = tuple[int, int]  # mantissa * 2^exponent


class Format(Protocol[Rounded]):
    @property
    def bits(self) -> int: ...

    def of_rational(self, number: fmpq) -> Rounded: ...

    def of_ball(self, ball: arb) -> Rounded | None:
        """What every number in the finite ball rounds to; None if they differ."""


@dataclass(frozen=True)
class Binary:
    """Mantissas of `bits` bits, in steps no finer than 2^least_exponent."""

    bits: int
    least_exponent: int | None = None

    def of_rational(self, number: fmpq) -> Dyadic:
        top, bottom = int(number.p), int(number.q)
        shift = max(0, self.bits + 2 + bottom.bit_length() - top.bit_length())
        quotient, rest = divmod(top << shift, bottom)
        return self.round(2 * quotient + bool(rest), -shift - 1)  # the odd bit stands for the rest

    def of_ball(self, ball: arb) -> Dyadic | None:
        low, high = ball.lower().man_exp(), ball.upper().man_exp()
        if (low[0] < 0) != (high[0] < 0):
            return None
        rounded = self.round(int(low[0]), int(low[1]))
        return rounded if rounded == self.round(int(high[0]), int(high[1])) else None

    def round(self, mantissa: int, exponent: int) -> Dyadic:
        """The result has one spelling; a negative number that rounds to zero is (0, -1)."""
        step = exponent + mantissa.bit_length() - self.bits
        if self.least_exponent is not None and step < self.least_exponent:
            step = self.least_exponent
        kept = _shift_to_even(mantissa, step - exponent)
        if not kept:
            return 0, -(mantissa < 0)
        return (kept >> 1, step + 1) if kept.bit_length() > self.bits else (kept, step)


def _shift_to_even(mantissa: int, shift: int) -> int:
    if shift <= 0:
        return mantissa << -shift
    if shift > mantissa.bit_length():
        return 0
    return (mantissa + (1 << shift - 1) - 1 + (mantissa >> shift & 1)) >> shift


@dataclass(frozen=True)
class Float:
    """An IEEE 754 format, with its subnormals, signed zeros and overflow."""

    bits: int
    grid: Binary
    overflow_exponent: int

    def of_rational(self, number: fmpq) -> float:
        return self._pack(*self.grid.of_rational(number))

    def of_ball(self, ball: arb) -> float | None:
        rounded = self.grid.of_ball(ball)
        return None if rounded is None else self._pack(*rounded)

    def _pack(self, mantissa: int, exponent: int) -> float:
        if not mantissa:
            return math.copysign(0.0, exponent)
        if exponent + mantissa.bit_length() > self.overflow_exponent:
            return math.copysign(math.inf, mantissa)
        return math.ldexp(mantissa, exponent)


FLOAT64 = Float(53, Binary(53, -1074), 1024)
FLOAT32 = Float(24, Binary(24, -149), 128)


@dataclass(frozen=True)
class Digits:
    """`count` significant decimal digits, with an exponent of any size."""

    count: int

    @property
    def bits(self) -> int:
        return self.count * 10 // 3 + 1

    def of_rational(self, number: fmpq) -> str:
        return self._spell(*self._round(number)) if number else "0"

    def of_ball(self, ball: arb) -> str | None:
        if ball.is_zero():
            return "0"
        if ball.rel_accuracy_bits() < 3 * self.count:
            return None
        exponent = ball.mid().man_exp()[1]
        with working_precision(ctx.prec + exponent.bit_length() + 16):
            shift = (exponent / arb.const_log10() * arb.const_log2()).mid().floor().unique_fmpz()
            scaled = ball / arb(10) ** shift
            low, high = self._round(scaled.lower().fmpq()), self._round(scaled.upper().fmpq())
        return self._spell(low[0], low[1] + shift) if low == high else None

    def _round(self, number: fmpq) -> tuple[fmpz, int]:
        """The digits as an integer, and the power of ten of the first."""
        power = math.floor((number.p.bit_length() - number.q.bit_length() - 1) * math.log10(2)) - 1
        while abs(number) >= fmpq(10) ** (power + 1):
            power += 1
        digits = _nearest(number * fmpq(10) ** (self.count - 1 - power))
        return (digits // 10, power + 1) if abs(digits) == 10**self.count else (digits, power)

    def _spell(self, digits: fmpz, power: int) -> str:
        sign, text = "-" * (digits < 0), str(abs(digits))
        if -5 <= power < 0:
            return f"{sign}0.{'0' * int(-power - 1)}{text}"
        if 0 <= power < self.count:
            return f"{sign}{text[: int(power) + 1]}.{text[int(power) + 1 :]}".rstrip(".")
        return f"{sign}{text[0]}.{text[1:]}".rstrip(".") + f"e{'+' * (power > 0)}{power}"


def _nearest(number: fmpq) -> fmpz:
    """`fmpq.round` goes through `Fraction`, whose gcd takes quadratic time."""
    up, rest = divmod(2 * number.p + number.q, 2 * number.q)
    return up if rest else up - up % 2


class Sign:
    """-1, 0 or 1."""

    bits = 32

    def of_rational(self, number: fmpq) -> int:
        return (number > 0) - (number < 0)

    def of_ball(self, ball: arb) -> int | None:
        return 1 if ball > 0 else -1 if ball < 0 else None
