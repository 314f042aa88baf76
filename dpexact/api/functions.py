"""SymPy's constants and functions of numbers, each as the term that means the same."""

from collections.abc import Callable
from functools import partial

import sympy

from dpexact.kernel.facts import is_integer
from dpexact.model.algebra import natural_of
from dpexact.model.errors import InputError
from dpexact.model.terms import EULER_E, INFINITY, MINUS_ONE, ONE, PI, ZERO, Term, num

_add, _mul, _div, _neg, _pow = (partial(Term, op) for op in ("add", "mul", "div", "neg", "pow"))
_gamma, _log = partial(Term, "gamma"), partial(Term, "log")
_UNDEFINED = _div(ONE, ZERO)


def _polygamma(order: Term, x: Term) -> Term:
    if natural_of(order) is None:
        raise InputError("the order of polygamma must be one of the numbers 0, 1, 2, ...")
    return Term("polygamma", order, x)


def _zeta(s: Term, x: Term = ONE) -> Term:
    """zeta(s, x) = (-1)^s polygamma(s - 1, x)/(s - 1)!"""
    order = (natural_of(s) or 0) - 1
    if order < 1:
        raise InputError("zeta is read only at the whole numbers 2, 3, ...")
    signed = _mul(_pow(MINUS_ONE, s), Term("polygamma", num(order), x))
    return _div(signed, Term("factorial", num(order)))


def _harmonic(n: Term, order: Term = ONE) -> Term:
    if order is ONE:
        return _add(Term("polygamma", ZERO, _add(n, ONE)), Term("euler"))
    return _add(_zeta(order), _neg(_zeta(order, _add(n, ONE))))


def _rising(a: Term, n: Term) -> Term:
    return Term("rising", a, n) if is_integer(n) else _div(_gamma(_add(a, n)), _gamma(a))


def _regularised(a: Term, b: Term, low: Term, high: Term) -> Term:
    upper = Term("betainc", high, a, b)
    return upper if low is ZERO else _add(upper, _neg(Term("betainc", low, a, b)))


def _lower_gamma(a: Term, x: Term) -> Term:
    return _mul(Term("gammainc", a, x), _gamma(a))


OF_NUMBERS: dict[type, Callable[..., Term]] = {
    type(sympy.pi): lambda: PI,
    type(sympy.E): lambda: EULER_E,
    type(sympy.EulerGamma): lambda: Term("euler"),
    type(sympy.oo): lambda: INFINITY,
    type(-sympy.oo): lambda: _neg(INFINITY),
    type(sympy.nan): lambda: _UNDEFINED,
    type(sympy.zoo): lambda: _UNDEFINED,
    sympy.gamma: _gamma,
    sympy.loggamma: lambda x: _log(_gamma(x)),
    sympy.beta: partial(Term, "beta"),
    sympy.polygamma: _polygamma,
    sympy.digamma: partial(_polygamma, ZERO),
    sympy.trigamma: partial(_polygamma, ONE),
    sympy.zeta: _zeta,
    sympy.harmonic: _harmonic,
    sympy.rf: _rising,
    sympy.ff: lambda x, n: _rising(_add(x, _neg(n), ONE), n),
    sympy.binomial: partial(Term, "binomial"),
    sympy.factorial: partial(Term, "factorial"),
    sympy.log: lambda x, base=None: _log(x) if base is None else _div(_log(x), _log(base)),
    sympy.exp: partial(Term, "exp"),
    sympy.Abs: partial(Term, "abs"),
    sympy.Max: partial(Term, "max"),
    sympy.Min: partial(Term, "min"),
    sympy.KroneckerDelta: lambda i, j, *_: Term("indicator", Term("rel", "=", i, j)),
    sympy.betainc_regularized: _regularised,
    sympy.betainc: lambda a, b, *ends: _mul(_regularised(a, b, *ends), Term("beta", a, b)),
    sympy.lowergamma: _lower_gamma,
    sympy.uppergamma: lambda a, x: _add(_gamma(a), _neg(_lower_gamma(a, x))),
    # Values are real.
    sympy.re: lambda x: x,
    sympy.conjugate: lambda x: x,
    sympy.im: partial(_mul, ZERO),
}
