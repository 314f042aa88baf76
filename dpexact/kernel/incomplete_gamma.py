"""The regularised lower incomplete Gamma function. Arb's own loses its digits at large shapes."""

from flint import arb, ctx

from dpexact.kernel.budget import spend

_LARGE_SHAPE = 100
_MOST_TERMS = 10**6


def regularized_gamma(a: arb, x: arb) -> arb:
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
