"""The regularised incomplete Beta and Gamma functions."""

from fractions import Fraction
from itertools import accumulate

from flint import arb, ctx

from dpexact.kernel import normal as form
from dpexact.kernel.budget import spend
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NONNEG, POS
from dpexact.kernel.functions.gammas import STRIDE, representative
from dpexact.kernel.functions.record import LARGE, Function
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, gamma, int_of, mul, split_constant
from dpexact.model.terms import EULER_E, HALF, ONE, ZERO, Term

_LARGE_SHAPE = 100
_MOST_TERMS = 10**6
MAX_SHAPE = 3000  # of an incomplete beta function that is written out


def _incomplete_beta(x: Term, a: Term, b: Term, scope: Scope) -> Term:
    x, a, b = form.normal(x, scope), form.expanded(a, scope), form.expanded(b, scope)
    rest = form.normal(1 - x, scope)
    if x is ZERO or x is ONE or x is HALF and a is b:
        return x
    if _is_small(b) and not (_is_small(a) and a.number < b.number):
        spend(b.whole * (100 if a.op == "num" else 10 * b.whole))
        steps = range(1, b.whole)
        weights = accumulate(steps, lambda w, i: mul(w, a + (i - 1), Fraction(1, i)), initial=ONE)
        terms = [weight * rest**i for i, weight in enumerate(weights)]
        return form.rewritten(x**a * add(*terms), scope)
    if _is_small(a) or (a.order, x.order) > (b.order, rest.order):
        return 1 - _incomplete_beta(rest, b, a, scope)
    return _lowered_beta(x, a, b, scope)


def _is_small(shape: Term) -> bool:
    return 0 < (int_of(shape) or 0) <= MAX_SHAPE


def _lowered_beta(x: Term, a: Term, b: Term, scope: Scope) -> Term:
    """I(a + 1, b) = I(a, b) - t/a and I(a, b + 1) = I(a, b) + t/b, t = x^a (1 - x)^b/B(a, b)."""
    for shapes, sign in (((a - 1, b), -1), ((a, b - 1), 1)):
        lowered = shapes[sign > 0]
        if 0 <= split_constant(lowered)[0] < 20 and scope.holds(lowered, POS):
            p, q = shapes
            kernel = mul(x**p, (1 - x) ** q, gamma(p + q))
            step = sign * kernel / mul(gamma(p), gamma(q), lowered)
            return form.rewritten(Term("betainc", x, p, q) + step, scope)
    return Term("betainc", x, a, b)


def _incomplete_gamma(a: Term, x: Term, scope: Scope) -> Term:
    """P(a + 1, x) = P(a, x) - x^a exp(-x)/Gamma(a + 1), and P(0, x) = 1."""
    x = form.normal(x, scope)
    if x is ZERO:
        return ZERO
    start, steps = representative(a, scope)
    if start is ONE:
        start, steps = ZERO, steps + 1
    if not 0 <= steps <= STRIDE // 2:
        return Term("gammainc", form.expanded(a, scope), x)
    terms = [x ** (start + i) / gamma(start + (i + 1)) for i in range(steps)]
    passed = form.rewritten(EULER_E**-x * add(*terms), scope)
    return (ONE if start is ZERO else Term("gammainc", start, x)) - passed


def _demand_beta(x: Term, a: Term, b: Term, scope: Scope) -> None:
    for shape in (a, b):
        demand(shape, POS, scope, "a shape of the incomplete beta function is not positive")
    for end in (x, 1 - x):
        demand(end, NONNEG, scope, "the incomplete beta function is taken outside [0, 1]")


def _demand_gamma(a: Term, x: Term, scope: Scope) -> None:
    demand(a, POS, scope, "the shape of the incomplete gamma function is not positive")
    demand(x, NONNEG, scope, "the incomplete gamma function is taken below 0")


def _signs_of_mass(width: Term, scope: Scope) -> int:
    return POS if scope.holds(width, POS) else NONNEG


def beta_density(x: Term, a: Term, b: Term) -> Term:
    kernel = x ** (a - 1) * (1 - x) ** (b - 1)
    return kernel * gamma(a + b) / (gamma(a) * gamma(b))


def _gamma_ball(a: arb, x: arb) -> arb:
    """Arb's own function loses its digits at large shapes."""
    if not (a > _LARGE_SHAPE and x > 0):
        return x.gamma_lower(a, regularized=1)
    if not x < a:
        return 1 - x.gamma_upper(a, regularized=1)
    return (a * x.log() - x - (a + 1).lgamma()).exp() * _series(a, x)


def _series(a: arb, x: arb) -> arb:
    """The sum of x^k/((a + 1) ... (a + k)). For x < a, the tail is below a geometric one."""
    total = term = arb(1)
    negligible = arb(2) ** -ctx.prec
    for k in range(1, _MOST_TERMS):
        spend(3 + (ctx.prec / 1500) ** 2)
        term *= x / (a + k)
        total += term
        if term < negligible:
            break
    return total + arb(0, (term * x / (a + k - x)).upper())


BETAINC = Function(
    demand=_demand_beta,
    signs=lambda x, _a, _b, scope: _signs_of_mass(x, scope),
    bounds=lambda mass, x, _a, _b, scope: [(1 - mass, _signs_of_mass(1 - x, scope))],
    canonical=_incomplete_beta,
    partials=lambda x, a, b: [beta_density(x, a, b), None, None],
    ball=lambda x, a, b: x.beta_lower(a, b, regularized=1) if a + b < LARGE else arb.nan(),
    pace=20,
)
GAMMAINC = Function(
    demand=_demand_gamma,
    signs=lambda _, x, scope: _signs_of_mass(x, scope),
    bounds=lambda mass, *_: [(1 - mass, POS)],
    canonical=_incomplete_gamma,
    partials=lambda a, x: [None, x ** (a - 1) * EULER_E**-x / gamma(a)],
    ball=_gamma_ball,
    pace=30,
)
