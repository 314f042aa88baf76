"""A mean as an integral or a sum, by the definition of a law."""

from typing import Any

from dpexact.derive.calculus.draws import draws_of
from dpexact.derive.laws.law import Distribution, is_from, law_of
from dpexact.explain.forms import algebraic
from dpexact.explain.places import Place, Rewrite, is_mean, variables_in
from dpexact.explain.reasons import Reason
from dpexact.kernel import vectors
from dpexact.model.algebra import factors, mul, put, vector
from dpexact.model.arrange import arranged
from dpexact.model.laws import is_discrete, is_vector, values_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Name, Term, fresh, substitute, unnamed
from dpexact.verify.tidy import as_derived


def through_density(term: Term, place: Place) -> Rewrite | None:
    """The mean over one variable as an integral or a sum, by the definition of its law."""
    if not is_mean(term) or term.conditions:
        return None
    draws = variables_in(term.body)
    draw, context = draws[-1] if draws else ZERO, place.context(term)
    if (
        not draws
        or not draw.free <= term.free
        or not is_from(draw, Distribution)
        or len(term.body.names) > 1
    ):
        return None
    law = law_of(context.evaluate(draw.law))
    body = unnamed(term.body)
    if values_of(draw) == "shares":
        value = _over_simplex(body, draw, law.shapes, term, place)
    elif not is_vector(draw):
        value = _over_line(body, draw, law, term, place)
    else:
        return None
    words = f"{'sum against the mass' if is_discrete(draw) else 'integrate against the density'}"
    return Rewrite(value, Reason(f"{words} of {draw.name.text}"))


def _over_line(body: Term, draw: Term, law: Distribution, like: Term, place: Place) -> Term:
    context, is_count = place.context(like), is_discrete(draw)
    x = fresh("k", "integer") if is_count else fresh("x")
    low, high = law.support(context)
    ends = [low.value if low else Term("neg", INFINITY), high.value if high else INFINITY]
    function = algebraic(substitute(body, {draw: x}))
    for factor in factors(function) if not is_count else ():  # x < t makes t an end
        if factor.op == "indicator" and factor.event.op == "rel" and factor.event.left is x:
            end, is_upper = factor.event.right, factor.event.sign[0] == "<"
            if not end.names and x not in end.free and factor.event.sign[0] in "<>":
                ends[is_upper], function = end, function / factor
    density = as_derived(law.density(x, context), context)
    summand = place.desk.spelled(function * density)
    return Term("sum" if is_count else "integral", summand, x, *map(arranged, ends))


def _over_simplex(body: Term, draw: Term, shapes: Term, like: Term, place: Place) -> Term:
    """The density is prod x[j]^(a[j] - 1), over its own integral."""
    desk, context = place.desk, place.context(like)
    if vectors.is_concrete(shapes) and len(shapes.args) <= 3:
        parts: list[tuple[Any, ...]] = [(desk.name("x y z t s w"),) for _ in shapes.args]
    else:
        parts = [(desk.name("x y z t"), ONE, vectors.length(shapes))]
    desk.taken -= {part[0] for part in parts}  # they are bound
    ones = vector([Term("each", ONE, fresh("j", "integer"), ONE, vectors.length(shapes))])
    point = Term("draw", Name("x", tuple(parts)), Term("law", "Dirichlet", ones))
    kernel = multiplied(vectors.mapped(shapes, lambda a, at: Term("part", point, at) ** (a - 1)))
    function = context.evaluate(body)
    function = put(function, dict.fromkeys(draws_of(function), point))
    integrals = [Term("simplex", desk.spelled(x), point) for x in (function * kernel, kernel)]
    return Term("div", *integrals)


def multiplied(items: Term) -> Term:
    return mul(*[Term("prod", *x.args) if x.op == "each" else x for x in items.args])
