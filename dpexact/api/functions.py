"""SymPy's constants and functions of numbers, each as the term that means the same.

SymPy continues some functions past the poles and the ends of ours. There a term has no rule, so
that a question is undecided: to call it undefined would refute a true claim.
"""

from collections.abc import Callable
from functools import partial

import sympy

from dpexact.derive.probability.engine import new_context
from dpexact.kernel.facts import NONNEG, POS, event_of, is_integer
from dpexact.model.algebra import add, mul, natural_of, neg, sub
from dpexact.model.checked import apply
from dpexact.model.errors import InputError
from dpexact.model.terms import EULER_E, INFINITY, MINUS_ONE, ONE, PI, ZERO, Term, num, walk

_add, _mul, _div, _neg, _pow = (partial(Term, op) for op in ("add", "mul", "div", "neg", "pow"))
_gamma, _log = partial(Term, "gamma"), partial(Term, "log")
_polygamma = partial(apply, "polygamma")
_UNDEFINED = _div(ONE, ZERO)
_OTHERWISE = Term("rel", "=", ZERO, ZERO)


def _has_sign(term: Term, signs: int) -> Term:
    """The event that a term has one of these signs; `_OTHERWISE` if its symbols show that."""
    plain = all(node.op in ("num", "sym", "member", "add", "mul") for node in walk(term))
    evident = plain and not new_context().evident_signs(term) & ~signs
    return _OTHERWISE if evident else event_of(term, signs)


def _no_pole(x: Term) -> Term:
    """An event on which Gamma(x) is finite."""
    return _OTHERWISE if x.op == "num" and not is_integer(x) else _has_sign(x, POS)


def _where(formula: Term, conditions: list[Term], elsewhere: Term) -> Term:
    if not (open_ := [event for event in conditions if event is not _OTHERWISE]):
        return formula
    return Term("cases", formula, Term("and", *open_), elsewhere, _OTHERWISE)


def _no_rule(name: str, *args: Term) -> Term:
    return Term(f"sympy.{name}", *args)


def _zeta(s: Term, x: Term = ONE) -> Term:
    """zeta(s, x) = (-1)^s polygamma(s - 1, x)/(s - 1)!"""
    order = (natural_of(s) or 0) - 1
    if order < 1:
        raise InputError("zeta is read only at the whole numbers 2, 3, ...")
    signed = _mul(_pow(MINUS_ONE, s), _polygamma(num(order), x))
    return _div(signed, Term("factorial", num(order)))


def _harmonic(n: Term, order: Term = ONE) -> Term:
    if order is ONE:
        return _add(Term("polygamma", ZERO, _add(n, ONE)), Term("euler"))
    return _add(_zeta(order), _neg(_zeta(order, _add(n, ONE))))


def _rising(a: Term, n: Term) -> Term:
    """Gamma(a + n)/Gamma(a); for whole n a product, and rf(a, -k) = 1/((a - 1) ... (a - k))."""
    if is_integer(n):
        backward = _div(ONE, Term("rising", _add(a, n), _neg(n)))
        return _where(Term("rising", a, n), [_has_sign(n, NONNEG)], backward)
    return _where(_div(_gamma(_add(a, n)), _gamma(a)), [_no_pole(a)], _no_rule("rf", a, n))


def _binomial(n: Term, k: Term) -> Term:
    conditions = [] if is_integer(k) else [_no_pole(add(k, 1)), _no_pole(add(n, neg(k), 1))]
    return _where(Term("binomial", n, k), conditions, _no_rule("binomial", n, k))


def _beta(a: Term, b: Term) -> Term:
    """Where a shape is 0, SymPy has no value either."""
    finite = _no_pole(add(a, b))
    agree = [] if finite is _OTHERWISE else [Term("or", finite, Term("rel", "=", mul(a, b), ZERO))]
    return _where(Term("beta", a, b), agree, _no_rule("beta", a, b))


def _incomplete_beta(a: Term, b: Term, low: Term, high: Term, regularised: bool) -> Term:
    value = Term("betainc", high, a, b)
    if low is not ZERO:
        value = _add(value, _neg(Term("betainc", low, a, b)))
    inside = [_has_sign(gap, NONNEG) for end in (low, high) for gap in (end, sub(1, end))]
    return _where(
        value if regularised else _mul(value, Term("beta", a, b)),
        [_has_sign(a, POS), _has_sign(b, POS), *inside],
        _no_rule("betainc" + "_regularized" * regularised, a, b, low, high),
    )


def _incomplete_gamma(a: Term, x: Term, upper: bool) -> Term:
    lower = _mul(Term("gammainc", a, x), _gamma(a))
    return _where(
        _add(_gamma(a), _neg(lower)) if upper else lower,
        [_has_sign(a, POS), _has_sign(x, NONNEG)],
        _no_rule("uppergamma" if upper else "lowergamma", a, x),
    )


OF_NUMBERS: dict[type, Callable[..., Term]] = {
    type(sympy.pi): lambda: PI,
    type(sympy.E): lambda: EULER_E,
    type(sympy.EulerGamma): lambda: Term("euler"),
    type(sympy.oo): lambda: INFINITY,
    type(-sympy.oo): lambda: _neg(INFINITY),
    type(sympy.nan): lambda: _UNDEFINED,
    type(sympy.zoo): lambda: _UNDEFINED,
    sympy.gamma: _gamma,
    sympy.loggamma: lambda x: _where(_log(_gamma(x)), [_has_sign(x, POS)], _log(x)),  # or not real
    sympy.beta: _beta,
    sympy.polygamma: _polygamma,
    sympy.digamma: partial(_polygamma, ZERO),
    sympy.trigamma: partial(_polygamma, ONE),
    sympy.zeta: _zeta,
    sympy.harmonic: _harmonic,
    sympy.rf: _rising,
    sympy.ff: lambda x, n: _rising(_add(x, _mul(MINUS_ONE, n), ONE), n),
    sympy.binomial: _binomial,
    sympy.factorial: partial(apply, "factorial"),
    sympy.log: lambda x, base=None: _log(x) if base is None else _div(_log(x), _log(base)),
    sympy.exp: partial(apply, "exp"),
    sympy.Abs: partial(apply, "abs"),
    sympy.Max: partial(apply, "max"),
    sympy.Min: partial(apply, "min"),
    sympy.KroneckerDelta: lambda i, j, *_: Term("indicator", Term("rel", "=", i, j)),
    sympy.betainc_regularized: partial(_incomplete_beta, regularised=True),
    sympy.betainc: partial(_incomplete_beta, regularised=False),
    sympy.lowergamma: partial(_incomplete_gamma, upper=False),
    sympy.uppergamma: partial(_incomplete_gamma, upper=True),
    # Values are real.
    sympy.re: lambda x: x,
    sympy.conjugate: lambda x: x,
    sympy.im: partial(_mul, ZERO),
}
