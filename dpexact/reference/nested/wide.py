"""Arrays of positive floats that cannot overflow and that count their own rounding errors."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from flint import arb

UNIT = 2.0**-53


@dataclass(slots=True)
class Wide:
    """mantissa * 2^exponent, each entry within `roundings` factors 1 +- 2^-53 of its true value.

    Nothing is ever subtracted, so a product adds the counts and a sum keeps the largest.
    The methods are those of NumPy's arrays, so that one recursion serves both.
    """

    mantissa: np.ndarray
    exponent: np.ndarray
    roundings: int

    @staticmethod
    def scaled(floats: np.ndarray, exponent: np.ndarray, roundings: int) -> Wide:
        mantissa, shift = np.frexp(floats)
        return Wide(mantissa, exponent + shift, roundings)

    @staticmethod
    def from_balls(balls: Sequence[arb]) -> Wide:
        """One rounding: a radius of 2^-64 falls within the margin that `ball` leaves."""
        if min(ball.rel_accuracy_bits() for ball in balls) < 64:
            raise ArithmeticError("a ball is too wide to be held as a float")
        mantissas, exponents = zip(*(_leading_bits(ball) for ball in balls), strict=True)
        return Wide.scaled(np.array(mantissas), np.array(exponents, dtype=np.int64), 1)

    def ball(self, index: int) -> arb:
        error = arb(0, 1.01 * UNIT * self.roundings)  # over (1 - u)^-r - 1, as r u < 1/200
        return arb(float(self.mantissa[index])) * arb(2) ** int(self.exponent[index]) * (1 + error)

    @property
    def shape(self) -> tuple[int, ...]:
        return self.mantissa.shape

    def reshape(self, *shape: int) -> Wide:
        return Wide(self.mantissa.reshape(shape), self.exponent.reshape(shape), self.roundings)

    def copy(self) -> Wide:
        return Wide(self.mantissa.copy(), self.exponent.copy(), self.roundings)

    def __getitem__(self, index: Any) -> Wide:
        return Wide(self.mantissa[index], self.exponent[index], self.roundings)

    def __setitem__(self, index: Any, other: Wide) -> None:
        self.mantissa[index], self.exponent[index] = other.mantissa, other.exponent
        self.roundings = max(self.roundings, other.roundings)

    def __mul__(self, other: Wide | np.ndarray) -> Wide:
        """The product with another array of this kind, or with small positive integers."""
        if not isinstance(other, Wide):
            return Wide.scaled(self.mantissa * other, self.exponent, self.roundings + 1)
        roundings = self.roundings + other.roundings + 1
        return Wide.scaled(
            self.mantissa * other.mantissa, self.exponent + other.exponent, roundings
        )

    def __truediv__(self, divisor: int) -> Wide:
        return Wide.scaled(self.mantissa / divisor, self.exponent, self.roundings + 1)

    def aligned(self, axis: int) -> tuple[np.ndarray, np.ndarray]:
        """Plain floats, and the exponent that they share along an axis."""
        top = self.exponent.max(axis, keepdims=True)
        return self.mantissa * _powers_of_two(self.exponent - top), top.squeeze(axis)

    def sum(self, axis: int) -> Wide:
        """Add by halves: a rounding for each level, and one for the terms too small to hold."""
        floats, top = self.aligned(axis)
        floats = floats.swapaxes(axis, 0)
        levels = (len(floats) - 1).bit_length()
        while (half := len(floats) // 2) > 0:
            floats[:half] += floats[-half:]
            floats = floats[:-half]
        return Wide.scaled(floats.swapaxes(axis, 0).squeeze(axis), top, self.roundings + levels + 1)

    def run_sums(self, starts: np.ndarray) -> Wide:
        """The sum of each run of a flat array, as `np.add.reduceat` gives it.

        In runs of up to 2^15 the leading 32 bits add exactly, and the rest errs by under 2^-55.
        """
        lengths = np.diff(starts, append=len(self.mantissa))
        top = np.maximum.reduceat(self.exponent, starts)
        floats = self.mantissa * _powers_of_two(self.exponent - top.repeat(lengths))
        leading = (floats + 2.0**20) - 2.0**20
        sums = np.add.reduceat(leading, starts) + np.add.reduceat(floats - leading, starts)
        return Wide.scaled(sums, top, self.roundings + 2)


def _leading_bits(ball: arb) -> tuple[float, int]:
    mantissa, exponent = map(int, ball.mid().man_exp())
    length = mantissa.bit_length()
    return mantissa / (1 << length), exponent + length


def _powers_of_two(exponents: np.ndarray) -> np.ndarray:
    """2^e for e <= 0, and 0 below the normal floats, written straight into the exponent field."""
    return (np.maximum(exponents + 1023, 0) << 52).view(np.float64)
