"""Moves on sums, products and integrals."""

from itertools import product

from dpexact.derive.calculus.draws import apart
from dpexact.explain.forms import algebraic, distributed, plain_indices
from dpexact.explain.places import Place, Rewrite, holds_any, is_innermost, names_of, rewritten
from dpexact.explain.reasons import REASONS, Reason
from dpexact.kernel import vectors
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    build,
    factors,
    gamma,
    mul,
    put,
    summands,
    vector,
)
from dpexact.model.arrange import arranged
from dpexact.model.positions import linear
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Term, fresh, num, rebound, renewed
from dpexact.model.text import text
from dpexact.verify.tidy import size

MAX_PARTS = 12  # that a formula lists one by one


def by_common_factor(term: Term, place: Place) -> Rewrite | None:
    """Take out what does not move with the variable."""
    if (
        term.op not in ("sum", "integral", "simplex", "surface")
        or place.is_averaged
        or not is_innermost(term)
    ):
        return None
    body = algebraic(term.body)
    if term.op == "sum" and holds_any(body, ("indicator",)) and holds_any(body, ("prod",)):
        found = place.inside(term).closed(body)
        body = algebraic(found.value) if found else body
    if term.op in ("sum", "integral"):
        outside, inside = apart(body, lambda factor: term.variable in factor.free)
    else:
        outside, inside = apart(body, lambda factor: term.args[1].name in factor.names)
    if outside.op == "num" or inside is ONE or sort_of(term) != "number":
        return None
    value = outside * Term(term.op, inside, *term.args[1:])
    return rewritten(value, term, place, Reason("simplify, and take out the common factor"))


def by_vandermonde(term: Term, place: Place) -> Rewrite | None:
    parts = factors(algebraic(term.body)) if term.op == "sum" else ()
    starts = [part.argument for part in parts if part.op == "rising"]
    if len(parts) != 3 or len(starts) != 2 or not holds_any(term, ("binomial",)):
        return None
    value = Term("rising", add(*map(algebraic, starts)), term.high)
    return rewritten(value, term, place, REASONS["vandermonde"])


def by_telescoping(term: Term, place: Place) -> Rewrite | None:
    """Write each term through the totals up to it and up to the one before."""
    if term.op not in ("sum", "prod") or place.is_averaged or "(telescoped)" in place.unfolded:
        return None
    found = place.closed(term) if term.variable in term.body.free and is_innermost(term) else None
    if not found or term.op == "sum" and "telescoping" not in found.rules:
        return None
    if holds_any(found.value, ("prod", "rising", "gamma") if term.op == "prod" else ("sum",)):
        return None
    j, earlier = term.variable, rebound(term, renewed(term.variable))
    partial = place.inside(term).closed(Term(term.op, earlier.body, earlier.variable, term.low, j))
    if partial is None or size(partial.value) > 2 * size(term.body) + 10:
        return None
    parts = summands if term.op == "sum" else factors
    now = build(
        "add" if term.op == "sum" else "mul",
        *[x for x in parts(algebraic(partial.value)) if j in x.free],
    )
    before = plain_indices(put(now, {j: j - 1}))
    body = (
        arranged(now - before) if term.op == "sum" else Term("div", arranged(now), arranged(before))
    )
    reason = Reason(f"each term is a {'difference' if term.op == 'sum' else 'ratio'} of neighbours")
    return Rewrite(
        Term(term.op, body, *term.args[1:]), reason, names=("(telescoped)", *names_of(body))
    )


def by_tail(term: Term, place: Place) -> Rewrite | None:
    """Two sums of the same terms, one less the other."""
    parts = summands(algebraic(term)) if term.op == "add" else ()
    for short, long in product([x for x in parts if x.op == "sum"], [-x for x in parts]):
        same = long.op == "sum" and text(rebound(long, short.variable).body) == text(short.body)
        if same and long.low is short.low and long.high is INFINITY:
            tail = Term("sum", long.body, long.variable, arranged(short.high + 1), INFINITY)
            value = algebraic(term) - short + long - tail
            return rewritten(value, term, place, Reason("the common terms cancel"))
    return None


def by_stretching(term: Term, place: Place) -> Rewrite | None:
    """An integral over (0, s), whose integrand has a power of s - x, as one over (0, 1)."""
    if term.op != "integral" or not is_innermost(term) or term.low is not ZERO:
        return None
    x, s = term.variable, algebraic(term.high)
    powers = [base_and_exponent(factor) for factor in factors(algebraic(term.body))]
    if s.op in ("num", "oo") or not any(base is s - x for base, _ in powers):
        return None
    t = fresh("t")
    stretched = {x: s * t, s - x: s * (1 - t)}
    body = distributed(
        mul(s, *[stretched.get(base, put(base, {x: s * t})) ** n for base, n in powers])
    )
    outside, inside = apart(body, lambda factor: t in factor.free)
    reason = Reason(f"stretch the interval to (0, 1), by the factor {text(term.high)}")
    return rewritten(outside * Term("integral", inside, t, ZERO, ONE), term, place, reason)


def by_projection(term: Term, place: Place) -> Rewrite | None:
    if term.op != "surface":
        return None
    parts = vectors.length(place.context(term).evaluate(term.args[1].law.shapes))
    value = Term("mul", Term("sqrt", parts), Term("simplex", *term.args))
    return Rewrite(value, Reason("the surface is sqrt(m) times its shadow, for m coordinates"))


def by_dirichlet_integral(term: Term, place: Place) -> Rewrite | None:
    """The formula as it stands, with nothing simplified."""
    if term.op != "simplex" or not is_innermost(term):
        return None
    context, point = place.context(term), term.args[1]
    count, j = vectors.length(context.evaluate(point.law.shapes)), fresh("j", "integer")
    is_listed = count.op == "num" and count.whole <= MAX_PARTS
    shapes = {num(i + 1): ONE for i in range(count.whole)} if is_listed else {j: ONE}
    for factor in factors(algebraic(term.body)):
        is_run = factor.op == "prod"
        for inner in factors(algebraic(rebound(factor, j).body)) if is_run else [factor]:
            x, exponent = base_and_exponent(inner)
            if x.op != "part" or linear(x.position) not in shapes:
                return None
            shapes[linear(x.position)] += exponent
    items = vector(shapes.values() if j not in shapes else [Term("each", shapes[j], j, ONE, count)])
    gammas = [
        Term("prod", gamma(x.body), *x.args[1:]) if x.op == "each" else gamma(x) for x in items.args
    ]
    total = add(*[Term("sum", *x.args) if x.op == "each" else x for x in items.args])
    top = (
        Term("mul", *map(place.desk.spelled, gammas))
        if len(gammas) > 1
        else place.desk.spelled(gammas[0])
    )
    return Rewrite(Term("div", top, place.desk.spelled(gamma(total))), REASONS["normaliser"])
