"""A real number that can be enclosed as tightly as its rounding needs."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import total_ordering
from numbers import Integral
from operator import getitem
from typing import TYPE_CHECKING, Any, TypeVar

from flint import arb, fmpq

from dpexact.kernel.precision import working_precision
from dpexact.model.errors import InputError, Undecided
from dpexact.reference.deadline import check_deadline, timed
from dpexact.reference.numerals import exact_number, is_number
from dpexact.reference.rounding import FLOAT32, FLOAT64, Binary, Digits, Format, Sign

if TYPE_CHECKING:
    from mpmath import mpf
    from sympy import Expr

T = TypeVar("T")
PackedBall = tuple[tuple[int, int], tuple[int, int]]  # centre and radius, as (mantissa, exponent)

MOST_DIGITS = 100_000
GUARD_BITS = 32
MOST_EXTRA_BITS = 1 << 16
SMALL_RATIONAL_BITS = 1100
SMALL_FORM_LENGTH = 200


def _unknown() -> None:
    return None


@dataclass(frozen=True, slots=True)
class Call:
    """How an answer was made. It is unpickled as that answer, since closures cannot be pickled."""

    function: Callable[..., Any]
    arguments: tuple[Any, ...]

    def __reduce__(self) -> tuple[Any, ...]:
        return self.function, self.arguments


@total_ordering
class Value:
    """A certified real number. Work is done when a rounding is asked for.

    `enclose` returns a ball around the number that shrinks as the working precision grows.
    No ball settles a zero or a tie, so `rational` returns the number itself where it is known
    to be rational. `symbolic` returns any other closed form. Both may return None.
    """

    __slots__ = ("_best", "enclose", "origin", "rational", "symbolic")

    def __init__(
        self,
        enclose: Callable[[], arb],
        rational: Callable[[], fmpq | None] = _unknown,
        symbolic: Callable[[], Expr | None] = _unknown,
    ) -> None:
        self.enclose = enclose
        self.rational = rational
        self.symbolic = symbolic
        self._best: tuple[int, arb] = (0, None)
        self.origin: Call | None = None

    def __reduce__(self) -> tuple[Any, ...] | str:
        """The call that made it, with the best ball so far, so that no work is done twice."""
        if self.origin is None:
            raise TypeError("only a value of the catalogue can be pickled; send value.digits(n)")
        bits, ball = self._best
        known = (bits, packed(ball)) if bits and ball.is_finite() else None
        return self.origin.function, self.origin.arguments, known

    def __setstate__(self, known: tuple[int, PackedBall]) -> None:
        self._best = known[0], unpacked(known[1])

    def __deepcopy__(self, _: Any) -> Value:
        return self

    @staticmethod
    def of(number: Any) -> Value:
        """An int, float, Fraction, fmpq or numeral, read exactly."""
        return _Rational(exact_number(number, "the number"))

    @property
    def float64(self) -> float:
        return self.rounded(FLOAT64)

    @property
    def float32(self) -> float:
        """The nearest float32, rounded once from the true value and held in a Python float."""
        return self.rounded(FLOAT32)

    def digits(self, count: int = 30) -> str:
        """The nearest decimal of `count` significant digits; trailing zeros are kept."""
        if not isinstance(count, Integral) or not 1 <= count <= MOST_DIGITS:
            raise InputError(f"digits is {count}; give a whole number from 1 to {MOST_DIGITS:,}")
        return self.rounded(Digits(int(count)))

    @property
    def mpf(self) -> mpf:
        """The nearest mpmath number at mpmath's present precision."""
        import mpmath

        return mpmath.mpf(self.rounded(Binary(mpmath.mp.prec)))

    @property
    def exact(self) -> Expr | None:
        """A SymPy expression for the value, if there is a small one."""
        number = self.rational()
        if number is not None:
            return to_sympy(number) if number.height_bits() <= SMALL_RATIONAL_BITS else None
        form = self.symbolic()
        return form if form is not None and len(str(form)) <= SMALL_FORM_LENGTH else None

    @property
    def exact_text(self) -> str | None:
        """`exact` as text; a rational does not need SymPy."""
        number = self.rational()
        if number is not None:
            return str(number) if number.height_bits() <= SMALL_RATIONAL_BITS else None
        form = self.exact
        return None if form is None else str(form)

    def rounded(self, target: Format[T]) -> T:
        """Double the precision until the whole ball rounds to one result."""
        start = bits = max(target.bits, FLOAT64.bits) + GUARD_BITS
        with timed():
            while bits <= 2 * start + MOST_EXTRA_BITS:
                result = self._attempt(target, bits)
                if result is not None:
                    return result
                if bits == 2 * start and (number := self.rational()) is not None:
                    return target.of_rational(number)
                check_deadline()
                bits *= 2
        raise Undecided(
            f"{bits // 2:,} bits do not settle the rounding; the value cancels further than that, "
            "or is exactly zero or a tie in a form that is not recognised"
        )

    def _attempt(self, target: Format[T], bits: int) -> T | None:
        with working_precision(max(bits, self._best[0])):
            if self._best[0] < bits:
                self._best = bits, self.enclose()
            ball = self._best[1]
            return target.of_ball(ball) if ball.is_finite() else None

    def compare(self, other: Any) -> int:
        """The sign of self - other, for the true values."""
        other = as_value(other)
        if isinstance(self, _Infinite) or isinstance(other, _Infinite):
            left, right = (getattr(side, "sign", 0) for side in (self, other))
            return (left > right) - (left < right)
        return 0 if other is self else combine(lambda a, b: a - b, self, other).rounded(Sign())

    def __eq__(self, other: object) -> bool:
        return self.compare(other) == 0 if _is_comparable(other) else NotImplemented

    def __lt__(self, other: Any) -> bool:
        return self.compare(other) < 0 if _is_comparable(other) else NotImplemented

    def __bool__(self) -> bool:
        return self != 0

    def __float__(self) -> float:
        return self.float64

    def __int__(self) -> int:
        number = self.rational()
        if number is None or number.q != 1:
            raise TypeError("the value is not known to be a whole number; use float(value)")
        return int(number.p)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        return numpy.array(self.float32 if dtype == numpy.float32 else self.float64, dtype)

    def __repr__(self) -> str:
        return f"Value({self.digits(20)})"


class _Rational(Value):
    __slots__ = ("number",)

    def __init__(self, number: fmpq) -> None:
        self.number = number

    def __reduce__(self) -> tuple[Any, ...]:
        return _Rational, (self.number,)

    def enclose(self) -> arb:  # type: ignore[override]
        return arb(self.number)

    def rational(self) -> fmpq:  # type: ignore[override]
        return self.number

    def rounded(self, target: Format[T]) -> T:
        return target.of_rational(self.number)


class _Infinite(Value):
    __slots__ = ("sign",)

    def __init__(self, sign: int) -> None:
        super().__init__(lambda: arb(sign * math.inf), symbolic=self._symbol)
        self.sign = sign

    def __reduce__(self) -> str:
        return "INFINITY" if self.sign > 0 else "MINUS_INFINITY"

    def _symbol(self) -> Expr:
        import sympy

        return self.sign * sympy.oo

    def rounded(self, target: Format[T]) -> Any:
        infinity = self.sign * math.inf
        return str(infinity) if isinstance(target, Digits) else infinity


ZERO, ONE = Value.of(0), Value.of(1)
INFINITY, MINUS_INFINITY = _Infinite(1), _Infinite(-1)


def packed(ball: arb) -> PackedBall:
    return ball.mid().man_exp(), ball.rad().man_exp()


def unpacked(ball: PackedBall) -> arb:
    return arb(*ball)


def made_by(answer: T, call: Call) -> T:
    """The answer, with each value in it told how it was made."""
    if isinstance(answer, Values):
        for at, item in enumerate(answer):
            if type(item) is not _Rational:
                made_by(item, Call(getitem, (call, at)))
    elif isinstance(answer, Value):
        answer.origin = call
    return answer


def _is_comparable(other: object) -> bool:
    return isinstance(other, Value) or (is_number(other) and other == other)


def as_value(number: Any) -> Value:
    if isinstance(number, Value):
        return number
    if number in (math.inf, -math.inf):
        return INFINITY if number > 0 else MINUS_INFINITY
    return Value.of(number)


def to_sympy(number: fmpq) -> Expr:
    import sympy

    return sympy.Rational(int(number.p), int(number.q))


def combine(formula: Callable[..., Any], *values: Value) -> Value:
    """Apply a formula of +, -, * and / alike to the values' balls and to their exact forms."""

    def apply(parts: Iterable[Any]) -> Any:
        known = []
        for part in parts:
            if part is None:
                return None
            known.append(part)
        return formula(*known)

    return Value(
        lambda: formula(*(value.enclose() for value in values)),
        lambda: apply(value.rational() for value in values),
        lambda: apply(value.exact for value in values),
    )


def logarithm(value: Value, enclose: Callable[[], arb] | None = None) -> Value:
    """log(value) for a finite value; `enclose` may give a better ball than the plain one."""
    if isinstance(value, _Rational) and not value.number:
        return MINUS_INFINITY

    def symbolic() -> Expr | None:
        form = value.exact
        if form is None:
            return None
        import sympy

        return sympy.log(form)

    log = Value(
        enclose or (lambda: value.enclose().log()),
        lambda: fmpq(0) if value.rational() == 1 else None,
        symbolic,
    )
    return made_by(log, Call(logarithm, (value,)))


class Values(Sequence[Any]):
    """A vector, matrix or batch of values. NumPy reads it as an array of float64."""

    def __init__(self, items: Iterable[Value | Values]) -> None:
        self._items = list(items)

    def __len__(self) -> int:
        return len(self._items)

    def __iter__(self) -> Iterator[Any]:
        return iter(self._items)

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return Values(self._items[index])
        if not isinstance(index, tuple):
            return self._items[index]
        first, rest = self[index[0]], index[1:]
        if not rest:
            return first
        return Values(row[rest] for row in first) if isinstance(index[0], slice) else first[rest]

    def map(self, read: Callable[[Value], Any]) -> list[Any]:
        """Nested lists of `read(value)`."""
        return [item.map(read) if isinstance(item, Values) else read(item) for item in self._items]

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *(getattr(self[0], "shape", ()) if self else ()))

    @property
    def float64(self) -> Any:
        return self.__array__()

    @property
    def float32(self) -> Any:
        return self.__array__("float32")

    def digits(self, count: int = 30) -> list[Any]:
        return self.map(lambda value: value.digits(count))

    @property
    def mpf(self) -> list[Any]:
        return self.map(lambda value: value.mpf)

    @property
    def exact(self) -> list[Any]:
        return self.map(lambda value: value.exact)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        import numpy

        target = FLOAT32 if numpy.dtype(dtype) == numpy.float32 else FLOAT64
        return numpy.array(self.map(lambda value: value.rounded(target)), dtype)

    def __repr__(self) -> str:
        return f"Values({self._items[:6]!r}{f' and {len(self) - 6} more' * (len(self) > 6)})"
