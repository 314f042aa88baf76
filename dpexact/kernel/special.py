"""Gamma and its relatives, each shifted by whole steps to one representative."""

from __future__ import annotations

from collections.abc import Callable
from fractions import Fraction
from itertools import accumulate
from math import factorial, floor
from typing import TYPE_CHECKING

from flint import fmpq, fmpz

from dpexact.kernel import normal as form
from dpexact.kernel.budget import reserve, spend
from dpexact.kernel.facts import NIL, NONNEG, NONPOS, POS, event_of, is_integer
from dpexact.kernel.polynomials import from_flint, gcd_work, to_flint
from dpexact.model.algebra import (
    add,
    div,
    gamma,
    int_of,
    mul,
    natural_of,
    neg,
    power,
    split_constant,
    sub,
    value_of,
)
from dpexact.model.errors import Undefined
from dpexact.model.terms import EULER_E, HALF, ONE, PI, ZERO, Rational, Term, num

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope

EXACT = 20_000  # Gamma of a smaller number is shifted all the way down
STRIDE = 1024  # the longest shift of any other argument
MAX_SHAPE = 3000  # of an incomplete beta function that is written out


def rising(a: Term, n: int) -> Term:
    """Gamma(a + n)/Gamma(a) as a product, for any whole n."""
    if n < 0:
        return power(rising(add(a, n), -n), -1)
    if (value := value_of(a)) is not None:
        return num(from_flint(rising_number(to_flint(value), n)))
    spend(10 * n)
    return mul(*[add(a, i) for i in range(n)])


def rising_number(a: fmpq, n: int) -> fmpq:
    reserve(n)
    bits = n * (int(a.height_bits()) + n.bit_length())
    spend(n + bits / 50 + gcd_work(bits) * (a.q != 1))
    return fmpq(_progression(a.p, a.q, n), a.q**n)


def _progression(first: fmpz, step: fmpz, n: int) -> fmpz:
    """The product of n terms, by halves."""
    if n <= 1:
        return first if n else fmpz(1)
    return _progression(first, step, n // 2) * _progression(first + n // 2 * step, step, n - n // 2)


def _representative(x: Term, scope: Scope) -> tuple[Term, int]:
    """(r, n) with x = r + n, where r is no pole if x is none."""
    x = form.expanded(x, scope)
    constant, rest = split_constant(x)
    if rest is ZERO and constant <= 0 and is_integer(x):
        raise Undefined("it meets a pole of the Gamma function")
    whole = floor(constant)
    if abs(whole) > (EXACT if rest is ZERO else STRIDE // 2):
        # The first large argument that is met serves its neighbours.
        anchors = scope.widest(ONE).remembered(("anchors", add(x, -whole)), list[int])
        if not any(abs(whole - anchor) <= STRIDE for anchor in anchors):
            anchors.append(whole)
        steps = whole - next(anchor for anchor in anchors if abs(whole - anchor) <= STRIDE)
        safe = steps <= 0 or scope.holds(add(x, -steps), POS)
        return (add(x, -steps), steps) if safe else (x, 0)
    lowest = (n for n in range(whole, 0, -1) if scope.holds(add(x, -n), POS))
    steps = whole if whole < 0 else next(lowest, 0)
    return add(x, -steps), steps


def _gamma(x: Term, scope: Scope) -> Term:
    start, steps = _representative(x, scope)
    if start is ONE and steps >= 0:
        spend(steps)
        return num(int(fmpz.fac_ui(steps)))
    return mul(power(PI, HALF) if start is HALF else gamma(start), rising(start, steps))


def _polygamma(order: Term, x: Term, scope: Scope) -> Term:
    """psi_n(x + 1) = psi_n(x) + (-1)^n n!/x^(n + 1)."""
    n = order.args[0]
    start, steps = _representative(x, scope)
    spend(abs(steps) * (1000 + abs(steps) * (n + 1) ** 2) // 50 + n + n * n // 2000)
    passed = add(*[power(add(start, i), -n - 1) for i in range(min(steps, 0), max(steps, 0))])
    scale = (-1) ** n * factorial(n) * (1 if steps > 0 else -1)
    return add(_polygamma_value(n, start), mul(scale, passed))


def _polygamma_value(n: int, x: Term) -> Term:
    if x is HALF and n == 0:
        return add(_polygamma_value(0, ONE), mul(-2, Term("log", num(2))))
    if x is HALF:
        return mul(2 ** (n + 1) - 1, _polygamma_value(n, ONE))
    if x is ONE and n == 0:
        return neg(Term("euler"))
    if x is ONE and n % 2:  # n! zeta(n + 1), by Euler's formula
        bernoulli = from_flint(abs(fmpq.bernoulli(n + 1)))
        return mul(bernoulli * Fraction(2**n, n + 1), power(PI, n + 1))
    return Term("polygamma", num(n), x)


def _rising(a: Term, n: Term, scope: Scope) -> Term:
    a, n = form.expanded(a, scope), form.expanded(n, scope)
    if (count := natural_of(n)) is not None and count <= EXACT:
        return rising(a, count)
    last = add(a, n, -1)
    if scope.holds(a, POS):
        return form.rewritten(div(gamma(add(a, n)), gamma(a)), scope)
    if a is ZERO:
        return form.rewritten(Term("indicator", event_of(n, NIL)), scope)
    if scope.holds(neg(last), POS):
        mirrored = div(gamma(sub(1, a)), gamma(neg(last)))
        return form.rewritten(mul(power(-1, n), mirrored), scope)
    if is_integer(a) and scope.holds(a, NONPOS) and scope.holds(last, NONNEG):
        return ZERO
    constant, rest = split_constant(n)
    if 0 < constant < STRIDE and is_integer(rest) and scope.holds(rest, NONNEG):
        return mul(Term("rising", a, rest), rising(add(a, rest), int(constant)))
    return Term("rising", a, n)


def _incomplete_beta(x: Term, a: Term, b: Term, scope: Scope) -> Term:
    x, a, b = form.normal(x, scope), form.expanded(a, scope), form.expanded(b, scope)
    rest = form.normal(sub(1, x), scope)
    if x is ZERO or x is ONE or x is HALF and a is b:
        return x
    if _is_small(b) and not (_is_small(a) and a.args[0] < b.args[0]):
        spend(b.args[0] * (100 if a.op == "num" else 10 * b.args[0]))
        weights = accumulate(
            range(1, b.args[0]), lambda w, i: mul(w, add(a, i - 1), Fraction(1, i)), initial=ONE
        )
        terms = [mul(weight, power(rest, i)) for i, weight in enumerate(weights)]
        return form.rewritten(mul(power(x, a), add(*terms)), scope)
    if _is_small(a) or (a.order, x.order) > (b.order, rest.order):
        return sub(1, _incomplete_beta(rest, b, a, scope))
    return _lowered_beta(x, a, b, scope)


def _is_small(shape: Term) -> bool:
    return 0 < (int_of(shape) or 0) <= MAX_SHAPE


def _lowered_beta(x: Term, a: Term, b: Term, scope: Scope) -> Term:
    """I(a + 1, b) = I(a, b) - t/a and I(a, b + 1) = I(a, b) + t/b, t = x^a (1 - x)^b/B(a, b)."""
    for shapes, sign in (((add(a, -1), b), -1), ((a, add(b, -1)), 1)):
        lowered = shapes[sign > 0]
        if 0 <= split_constant(lowered)[0] < 20 and scope.holds(lowered, POS):
            p, q = shapes
            kernel = mul(power(x, p), power(sub(1, x), q), gamma(add(p, q)))
            step = div(mul(sign, kernel), mul(gamma(p), gamma(q), lowered))
            return form.rewritten(add(Term("betainc", x, p, q), step), scope)
    return Term("betainc", x, a, b)


def _incomplete_gamma(a: Term, x: Term, scope: Scope) -> Term:
    """P(a + 1, x) = P(a, x) - x^a exp(-x)/Gamma(a + 1), and P(0, x) = 1."""
    x = form.normal(x, scope)
    if x is ZERO:
        return ZERO
    start, steps = _representative(a, scope)
    if start is ONE:
        start, steps = ZERO, steps + 1
    if not 0 <= steps <= STRIDE // 2:
        return Term("gammainc", form.expanded(a, scope), x)
    terms = [div(power(x, add(start, i)), gamma(add(start, i + 1))) for i in range(steps)]
    passed = form.rewritten(mul(power(EULER_E, neg(x)), add(*terms)), scope)
    return sub(ONE if start is ZERO else Term("gammainc", start, x), passed)


def falling(a: Term | Rational, n: int) -> Term:
    return rising(add(a, 1 - n), n)


RULES: dict[str, Callable[..., Term]] = {
    "gamma": _gamma,
    "polygamma": _polygamma,
    "rising": _rising,
    "betainc": _incomplete_beta,
    "gammainc": _incomplete_gamma,
}
