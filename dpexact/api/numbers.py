"""Numbers as exact rationals. A float is the shortest decimal that gives it back: 0.1 is 1/10."""

from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import sympy

from dpexact.model.algebra import MAX_BITS
from dpexact.model.errors import InputError
from dpexact.model.terms import INFINITY, Term, num
from dpexact.report.symbols import shortest_decimal

_LARGEST = sympy.Float(2) ** MAX_BITS
_TOO_LONG = f"written exactly it has over {MAX_BITS:,} bits; use a symbol in its place"


def of_python(value: Any) -> Term:
    """A number of Python's or of NumPy's, whose floats print at their own precision."""
    if isinstance(value, Rational):
        return num(Fraction(int(value.numerator), int(value.denominator)))
    if value != value:
        raise InputError("nan is not a number")
    if abs(value) == float("inf"):
        return INFINITY if value > 0 else Term("neg", INFINITY)
    if not hasattr(value, "as_integer_ratio"):
        raise InputError("this kind of number is not read; give an int, a float or a Fraction")
    decimal = Decimal(str(value))
    if abs(decimal.adjusted()) > MAX_BITS // 4:
        raise InputError(_TOO_LONG)
    return num(Fraction(decimal))


def of_sympy(value: Any) -> Term:
    if not value.is_zero and not 1 / _LARGEST < abs(value) < _LARGEST:
        raise InputError(_TOO_LONG)
    return of_python(Decimal(shortest_decimal(value)))
