"""Certified digits for the answers that SymPy cannot evaluate.

mpmath's incomplete functions give up at large shapes, and `evalf` loses a sum that cancels by more
than 100 digits.
"""

from fractions import Fraction
from typing import Any

import sympy
from mpmath.libmp import from_man_exp

from dpexact.kernel.balls import ball, is_constant
from dpexact.kernel.precision import working_precision
from dpexact.model.terms import Term, num
from dpexact.reference.rounding import Binary
from dpexact.reference.value import Value

_MOST_CANCELLED_BITS = 200
_SPARE_DIGITS = 100  # of an argument that is not rational


def certified(term: Term, bits: int) -> Any:
    """A constant, correctly rounded."""
    rounded = Value(lambda: ball(term)).rounded(Binary(bits))
    return sympy.Float(from_man_exp(*rounded), precision=bits)


def cancels(term: Term) -> bool:
    """Whether a term is a constant that loses more digits than SymPy will make up for."""
    if not is_constant(term):
        return False
    with working_precision(_MOST_CANCELLED_BITS + 53):
        value = ball(term)
        return bool(value.is_finite() and value.rel_accuracy_bits() < 53)


def _rationals(args: Any, bits: int) -> list[Term] | None:
    values = [x if x.is_Rational else x.evalf(bits // 3 + _SPARE_DIGITS) for x in args]
    if not all(x.is_Rational or x.is_Float for x in values):
        return None
    return [num(Fraction(x.p, x.q)) for x in map(sympy.Rational, values)]


class betainc_regularized(sympy.betainc_regularized):
    """SymPy's function, equal to it and printed as it is, with certified digits."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sympy.betainc_regularized) and self.args == other.args

    __hash__ = sympy.betainc_regularized.__hash__

    def _eval_evalf(self, bits: int) -> Any:
        if exact := _rationals(self.args, bits):
            a, b, low, x = (term.number for term in exact)
            if a > 0 and b > 0 and 0 == low < x < 1:
                return certified(Term("betainc", num(x), num(a), num(b)), bits)
        return super()._eval_evalf(bits)


class lowergamma(sympy.lowergamma):
    """SymPy's function, equal to it and printed as it is, with certified digits."""

    def __eq__(self, other: object) -> bool:
        return isinstance(other, sympy.lowergamma) and self.args == other.args

    __hash__ = sympy.lowergamma.__hash__

    def _eval_evalf(self, bits: int) -> Any:
        exact = _rationals(self.args, bits)
        if exact and all(term.number > 0 for term in exact):
            return certified(Term("mul", Term("gammainc", *exact), Term("gamma", exact[0])), bits)
        return super()._eval_evalf(bits)
