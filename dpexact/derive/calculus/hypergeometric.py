"""Classical sums, recognised by the ratio of their terms.

If t(s + 1)/t(s) = z prod (s + a)/((s + 1) prod (s + b)), the sum is t(0) F(a; b; z).
"""

from dpexact.derive.calculus.cases import is_defined_along
from dpexact.derive.calculus.gosper import MAX_FACTORS, is_rational, term_ratio
from dpexact.derive.context import Context
from dpexact.kernel.facts import NIL, NONNEG, POS
from dpexact.kernel.normal import expanded, factor_list, is_zero, linear_in, normal
from dpexact.model.algebra import gamma, put
from dpexact.model.terms import EULER_E, INFINITY, ONE, ZERO, Term, num

MAX_ZEROS = 5
Parameters = tuple[list[Term], list[Term], Term]  # each a, each b, and z


def _parameters(body: Term, ratio: Term, j: Term, low: Term, steps: Context) -> Parameters | None:
    """Read the ratio, and check that it carries each term to the next."""
    coefficient, found = factor_list(ratio, steps)
    if sum(abs(n) for factor, n in found if j in factor.free) > MAX_FACTORS:
        return None
    above, below, z, top, bottom = [], [], num(coefficient), num(coefficient), ONE
    for factor, n in found:
        top, bottom = (top * factor**n, bottom) if n > 0 else (top, bottom / factor**n)
        line = linear_in(factor, j, steps) if j in factor.free else None
        if line is None and j in factor.free:
            return None
        z = z * (line.slope if line else factor) ** n
        if line:
            above += [expanded(low - line.root, steps)] * n
            below += [expanded(low - line.root, steps)] * -n
    needed = [bottom**-1, z, *above, *below]
    if not all(is_defined_along(term, j, steps) for term in needed):
        return None
    if not is_zero(put(body, {j: j + 1}) * bottom - body * top, steps):
        return None
    _take(ONE, below, above)
    return above, below, z


def _take(value: Term, source: list[Term], other: list[Term]) -> None:
    """Remove a parameter from one list; if it is not there it has cancelled against the other."""
    source.remove(value) if value in source else other.append(value)


def _first_index(body: Term, index: Term, low: Term, context: Context) -> Term:
    """A term that is 0 has no ratio to the next, so a sum starts after its leading zeros."""
    for factor, n in factor_list(body, context)[1] * MAX_ZEROS:
        if n > 0 and is_rational(factor, index) and is_zero(put(factor, {index: low}), context):
            low = low + 1
    return low


def finite(
    body: Term, ratio: Term, index: Term, low: Term, high: Term, context: Context
) -> Term | None:
    low = _first_index(body, index, low, context.between(index, low, high))
    if not context.decide(high - low, NONNEG):
        return ZERO
    found = _parameters(body, ratio, index, low, context.between(index, low, high - 1))
    if found is None:
        return None
    above, below, z = found
    n, first = expanded(high - low, context), put(body, {index: low})
    _take(-n, above, below)
    if not above and not below:
        context.use("binomial_theorem")
        return first * (1 - z) ** n
    if above == [ONE] and below == [num(2)] and not context.decide(z, NIL):  # integrated once
        context.use("binomial_theorem")
        return first * (1 - (1 - z) ** (n + 1)) / (z * (n + 1))
    if len(above) == len(below) == 1 and is_zero(z - 1, context):  # Chu and Vandermonde
        context.use("binomial_theorem")
        return first * Term("rising", below[0] - above[0], n) / Term("rising", below[0], n)
    return None


def infinite(body: Term, index: Term, low: Term, context: Context) -> Term | None:
    inner = context.between(index, low, INFINITY)
    ratio = term_ratio(body := normal(body, inner), index, inner)
    if ratio is None or not is_rational(ratio, index):
        return None
    low = _first_index(body, index, low, inner)
    found = _parameters(body, ratio, index, low, context.between(index, low, INFINITY))
    if found is None or (value := _classical(*found, context)) is None:
        return None
    context.use("calculus")
    return put(body, {index: low}) * value


def _classical(above: list[Term], below: list[Term], z: Term, context: Context) -> Term | None:
    z = normal(z, context)
    if not above and not below:
        return EULER_E**z
    if above == [ONE] and below == [num(2)] and not context.decide(z, NIL):
        return (EULER_E**z - 1) / z
    if len(above) == 2 and len(below) == 1 and z is ONE:  # Gauss
        (a, b), c = above, below[0]
        if all(context.decide(x, POS) for x in (c - a - b, c, c - a, c - b)):
            return gamma(c) * gamma(c - a - b) / (gamma(c - a) * gamma(c - b))
    if len(above) != len(below) + 1 or not context.decide(1 - z, POS):
        return None
    if len(above) == 1 and context.decide(1 + z, POS):
        return (1 - z) ** -above[0]
    if above == [ONE, ONE] and below == [num(2)] and context.decide(1 + z, NONNEG):
        return ONE if context.decide(z, NIL) else Term("log", 1 - z) / -z
    return None
