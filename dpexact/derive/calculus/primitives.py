"""Integrals of a polynomial in y, times a power, a logarithm or an exponential of y."""

from dpexact.derive.calculus.draws import holding
from dpexact.derive.context import Context
from dpexact.kernel.facts import NIL, POS
from dpexact.kernel.normal import linear_in, normal
from dpexact.model.algebra import base_and_exponent, factors, natural_of
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import EULER_E, ONE, ZERO, Term, num


def elementary_integral(monomial: Term, y: Term, ends: list[Term], context: Context) -> Term:
    scale, exponent, tilt, logs = read_monomial(monomial, y, context)
    if tilt is not ZERO and not context.decide(tilt, NIL):
        if logs or natural_of(exponent) is None:
            raise Undecided("there is no elementary integral")
        values = [_with_exponential(exponent.whole, tilt, end) for end in ends]
    else:
        values = [_with_logs(exponent + 1, logs, end, context) for end in ends]
    return scale * (values[1] - values[0])


def _with_exponential(n: int, t: Term, y: Term) -> Term:
    """The primitive of y^n exp(t y), by parts."""
    rest = -n * _with_exponential(n - 1, t, y) if n else ZERO
    return (y**n * EULER_E ** (t * y) + rest) / t


def _with_logs(s: Term, k: int, y: Term, context: Context) -> Term:
    """The primitive of y^(s - 1) log(y)^k, by parts."""
    if y is ZERO:
        if not context.decide(s, POS):
            raise Undecided("a primitive has no limit at 0")
        return ZERO
    log = Term("log", y)
    if context.decide(s, NIL):
        return log ** (k + 1) / num(k + 1)
    rest = k * _with_logs(s, k - 1, y, context) if k else ZERO
    return (y**s * log**k - rest) / s


def read_monomial(monomial: Term, x: Term, context: Context) -> tuple[Term, Term, Term, int]:
    """(c, p, t, k) for the monomial c x^p exp(t x) log(x)^k."""
    scale, exponent, tilt, logs = ONE, ZERO, ZERO, 0
    for factor in factors(monomial):
        base, n = base_and_exponent(factor)
        if base is x and not holding(x)(n):
            exponent = n
        elif base is Term("log", x) and natural_of(n):
            logs = n.whole
        else:
            is_exponential = not holding(x)(base) and context.holds(base, POS)
            if not (is_exponential and (line := linear_in(n, x, context))):
                raise Undecided(f"there is no rule for the mean of {mention(factor)}")
            scale = scale * base**line.constant
            tilt = tilt + line.slope * normal(Term("log", base), context)
    return scale, exponent, tilt, logs
