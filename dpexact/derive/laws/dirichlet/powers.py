"""The binomial theorem, for symbolic powers of sums of Dirichlet parts."""

from dpexact.derive.calculus.draws import apart, assign, draws_of, holding, part_at, random_nodes
from dpexact.derive.calculus.expansion import expansion, termwise
from dpexact.derive.calculus.segments import Run
from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet.groups import (
    LinearForm,
    is_group,
    linear_form,
    segments_of,
    weights_of,
)
from dpexact.derive.laws.dirichlet.intervals import beta_integral
from dpexact.kernel import vectors
from dpexact.kernel.facts import NONNEG, NONPOS, POS, Split, is_integer
from dpexact.kernel.normal import factor_list, normal, product_of
from dpexact.model.algebra import add, base_and_exponent, factorial, factors, mul, natural_of, put
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import ONE, ZERO, Term, fresh


def integrate(term: Term, draw: Term, context: Context) -> Term:
    """Expand one whole power of a sum that is in the way."""
    parts = factors(term)
    sums = [f for f in parts if _is_whole_power_of_sum(f, draw, context)]
    if (uniform := _of_distribution_function(term, draw, context)) is not None:
        return uniform
    if (len(draws_of(term)) == 1 or not sums) and vectors.is_pair(draw.law.shapes):
        x, other = part_at(draw, 1), part_at(draw, 2)
        if plain := beta_integral(assign(term, {other: 1 - x}), x, ZERO, ONE, context):
            return plain
    if not sums:
        raise Undecided(f"there is no rule for the mean of {mention(term)}")

    def rank(factor: Term) -> tuple[bool, bool]:
        base, n = base_and_exponent(factor)
        return is_group(base, draw, context), n.op != "num"

    base, n = base_and_exponent(chosen := min(sums, key=rank))
    rest = mul(*[factor for factor in parts if factor is not chosen])
    left, right = _halves(base, draw, context)
    context.use("binomial_theorem")

    def at(s: Term, inner: Context) -> Term:
        return inner.integrate(rest * mul(_ways(s, n - s), left**s, right ** (n - s)), draw)

    return termwise(context.over_range, "sum", at, ZERO, n)


def _of_distribution_function(term: Term, draw: Term, context: Context) -> Term | None:
    """E[w(X) I_X(a, b)^k], for X ~ Beta(a, b): X put into its own distribution function is uniform.

    A weight w = X^i (1 - X)^j tilts the law to Beta(a + i, b + j), whose distribution function
    differs from I_X(a, b) by elementary terms.
    """
    weight, share = apart(term, lambda factor: base_and_exponent(factor)[0].op == "betainc")
    base, k = base_and_exponent(share)
    shapes, x = draw.law.shapes, Term("part", draw, ONE)
    if base.op != "betainc" or not natural_of(k) or not vectors.is_pair(shapes):
        return None
    orders = dict(map(base_and_exponent, factors(weight)))
    a, b = shapes.args[0] + orders.pop(x, ZERO), shapes.args[1] + orders.pop(1 - x, ZERO)
    if orders or holding(draw)(a + b) or not (context.holds(a, POS) and context.holds(b, POS)):
        return None
    for cdf in (Term("betainc", x, a, b), Term("betainc", 1 - x, b, a)):
        excess = normal(base - cdf, context)
        if excess is ZERO or k is ONE and all(t.op != "betainc" for t in random_nodes(excess)):
            return context.integrate(weight * (1 / (k + 1) + excess), draw)
    return None


def _ways(s: Term, r: Term) -> Term:
    return factorial(s + r) / (factorial(s) * factorial(r))


def _is_whole_power_of_sum(factor: Term, draw: Term, context: Context) -> bool:
    base, exponent = base_and_exponent(factor)
    whole = is_integer(exponent) and not holding(draw)(exponent) and context.holds(exponent, NONNEG)
    return whole and base.op == "add" and _halves(base, draw, context)[1] is not ZERO


def _halves(base: Term, draw: Term, context: Context) -> tuple[Term, Term]:
    """A sum as two terms, positive ones where that can be arranged."""
    found = expansion(base, holding(draw))
    monomial = max(found, key=lambda m: (m is not ONE, m.order))
    slope = normal(found[monomial], context)
    form = linear_form(base, draw, context)
    if form is not None and (ONE not in found or any(context.holds(c, NONPOS) for _, c in form)):
        return _by_segments(form, draw, context)
    others = add(*[c * m for m, c in found.items() if m is not monomial])
    return slope * monomial, normal(others, context) if len(found) == 2 else others


def _by_segments(form: LinearForm, draw: Term, context: Context) -> tuple[Term, Term]:
    segments = segments_of([form], draw, context)
    terms = []
    for i, weight in enumerate(weights_of(form, segments)):
        if (weight := normal(weight, context)) is not ZERO:
            (low, high), j = segments.span(i), fresh("j", "integer")
            if segments.is_single(i):
                terms.append(weight * Term("part", draw, low))
            elif low.op == "num" and high.op == "num":
                terms += [weight * part_at(draw, p) for p in range(low.whole, high.whole + 1)]
            else:
                terms.append(weight * Term("sum", Term("part", draw, j), j, low, high))
    return add(*terms[:1]), add(*terms[1:])


def _is_binomial(term: Term, context: Context) -> bool:
    """Whether a term is (A + B)^n, for a symbolic whole n and halves that are not negative."""
    base, n = base_and_exponent(term)
    if base.op != "add" or len(base.args) != 2 or n.op == "num" or n.names or not is_integer(n):
        return False
    return all(context.holds(x, NONNEG) for x in (n, *base.args))


def _one_term(base: Term, s: Term, r: Term, context: Context) -> Term:
    halves = [normal(half, context) for half in base.args]
    return mul(_ways(s, r), halves[0] ** s, halves[1] ** r)


def over_mixtures(term: Term, draw: Term, context: Context) -> Term | None:
    """The mean of whole powers of sums that mix several variables, such as (u X + (1 - u) Y)^n."""
    mixed = [f for f in factors(term) if holding(draw)(f) and len(draws_of(f)) > 1]
    binomials = [factor for factor in mixed if _is_binomial(factor, context)]
    if not binomials:
        return termwise(_over_a_product, term, draw, context)
    context.use("binomial_theorem")
    pairs = {f: (fresh("s", "integer", low=0), fresh("r", "integer", low=0)) for f in binomials}
    values = {f: _one_term(f.base, s, r, context) for f, (s, r) in pairs.items()}
    try:
        mean = context.expect(context.settle(assign(term, values)))
    except Undefined:
        return None
    except Split as split:
        if split.term.free <= term.free:
            raise
        return None
    for binomial, (s, r) in pairs.items():
        mean = _summed(normal(mean, context), s, r, binomial.exponent, context)
    return mean


def _summed(term: Term, s: Term, r: Term, n: Term, context: Context) -> Term:
    """The sum over s + r = n."""

    def at(k: Term, inner: Context) -> Term:
        return inner.settle(put(term, {s: k, r: n - k}))

    return context.over_range("sum", at, ZERO, n)


def _over_a_product(term: Term, draw: Term, context: Context) -> Term | None:
    """E[rest * prod (A_j + B_j)^(n_j)], with a binomial index s[j] for each j.

    It closes when the mean is a product over j of terms in s[j], times one that is free of s.
    """
    products = [f for f in factors(term) if f.op == "prod" and holding(draw)(f)]
    if len(products) != 1:
        return None
    body, j, inner = context.enter(products[0])
    if not _is_binomial(body, inner):
        return None
    context.use("binomial_theorem")
    s, r = (fresh(name, "integer", low=0, family=True) for name in "sr")
    one_term = _one_term(body.base, Term("member", s, j), Term("member", r, j), inner)
    run = context.settle(Term("prod", one_term, j, *products[0].ends))
    mean = context.expect(assign(term, {products[0]: run}))
    return _summed_by_cell(mean, s, r, Run(body.exponent, j, products[0].ends), context)


def _summed_by_cell(mean: Term, s: Term, r: Term, totals: Run, context: Context) -> Term:
    total, span = totals.at, totals.span
    coefficient, found = factor_list(mean, context)
    in_cells = [(f, e) for f, e in found if f.op == "prod" and f.ends == span and f.free & {s, r}]
    outside = product_of(coefficient, [pair for pair in found if pair not in in_cells])

    def remainder(node: Term, _: Context) -> Term | None:
        if node.op != "member" or node.family is not r:
            return None
        return total(node.index) - Term("member", s, node.index)

    outside = normal(context.settle(outside, remainder), context)

    def cell(j: Term, in_cell: Context) -> Term:
        body = mul(*[put(f.body, {f.variable: j}) ** e for f, e in in_cells])
        return _summed(body, Term("member", s, j), Term("member", r, j), total(j), in_cell)

    result = outside * context.over_range("prod", cell, *span)
    if result.free & {s, r}:
        raise Undecided("a product of binomial sums does not separate")
    return result
