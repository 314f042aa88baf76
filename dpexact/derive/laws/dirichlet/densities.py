"""The density of a Dirichlet vector, and of sums of its parts."""

from dpexact.derive.calculus.draws import apart, holding, is_in_support, is_value_of, parts_of
from dpexact.derive.calculus.parts import entry, folded, part_by_part
from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet.groups import group_of, is_group, linear_form, segments_of
from dpexact.derive.laws.dirichlet.normaliser import normaliser
from dpexact.derive.laws.dirichlet.shares import concrete_shapes, split
from dpexact.derive.laws.domination import changed_variables
from dpexact.kernel import vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.defined import demand_defined
from dpexact.kernel.facts import NIL, NONZERO, POS
from dpexact.kernel.normal import is_zero
from dpexact.model.algebra import add, factors, gamma, mul, sub, vector
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, ZERO, Term, num


def at_observed_groups(term: Term, draw: Term, context: Context) -> Term:
    """The density of some disjoint groups at their values, times the rest's mean given them."""
    rest, likelihoods = apart(term, lambda factor: factor.op == "density_at")
    parts_of(draw, rest)
    groups = [_observed_group(likelihood, draw, context) for likelihood in factors(likelihoods)]
    shapes = draw.law.shapes
    taken = [p for positions, _, _ in groups for p in positions]
    if len(set(taken)) < len(taken):
        raise Undecided("it conditions on sums of parts that overlap")
    sizes = [add(*[entry(shapes, num(p), context) for p in group[0]]) for group in groups]
    values = [value for _, value, _ in groups]
    spare, left = folded("sum", shapes, context) - add(*sizes), 1 - add(*values)
    is_observed = all(
        is_value_of(likelihood.value, likelihood.target) for likelihood in factors(likelihoods)
    )
    if not is_zero(spare, context):
        sizes, values = [*sizes, spare], [*values, left]
    elif not is_observed and not context.decide(left, NIL):
        return ZERO
    if len(sizes) < 2 or not all(context.decide(shape, POS) for shape in sizes):
        raise Undecided("a constant has no density")
    if not is_observed:
        if not is_in_support(
            values, any(likelihood.is_condition for likelihood in factors(likelihoods)), context
        ):
            return ZERO
        for shape, value in zip(sizes, values, strict=True):
            demand_defined(Term("pow", value, shape - 1), context)
    weight = _of_groups(sizes, values, context)
    changes: dict[Term, Term] = {}
    draws: list[Term] = []
    blocks = [(positions, value) for positions, value, _ in groups]
    if holding(draw)(rest):
        free = [p for p in range(1, len(concrete_shapes(draw)) + 1) if p not in taken]
        for positions, value in [*blocks, (free, left)]:
            change, new = split(draw, positions, value, context)
            changes, draws = changes | change, draws + new
    return mul(
        weight, *[group[2] for group in groups], changed_variables(rest, changes, draws, context)
    )


def density_of_whole(likelihoods: Term, draw: Term, context: Context) -> Term:
    """The density of a vector of symbolic length, all of whose parts are observed."""
    likelihood, j, inner = context.enter(likelihoods)
    shapes, (target, value, _) = draw.law.shapes, likelihood.args
    span = ONE, vectors.length(shapes)
    if target is not Term("part", draw, j) or likelihoods.ends != span or value.names:
        raise Undecided("this needs a vector of a fixed length")
    point = vector([Term("each", value, j, *span)])
    if not is_value_of(value, target) and (
        not inner.holds(value, POS)
        or not context.decide(sub(folded("sum", point, context), 1), NIL)
    ):
        raise Undecided("the point may not lie inside the simplex")
    if not context.decide(span[1] - 1, POS):
        raise Undecided("a constant has no density")
    return density(shapes, point, context)


def density(shapes: Term, point: Term, context: Context) -> Term:
    context.use("definition")
    powers = part_by_part(lambda _, x, a: x ** (a - 1), [point, shapes], context)
    return folded("prod", powers, context) / normaliser(
        shapes, context, "a shape of 0 has no density"
    )


def _observed_group(likelihood: Term, draw: Term, context: Context) -> tuple[list[int], Term, Term]:
    """The positions of a observed group, its value, and the Jacobian."""
    target, value, _ = likelihood.args
    if not is_group(target, draw, context) and len(factors(target)) != 2:
        raise Undecided("there is no rule for the density of this function of a Dirichlet vector")
    form = linear_form(target, draw, context)
    segments = segments_of([form or []], draw, context)
    scale, group = group_of(form or [], segments) or (ZERO, frozenset())
    spans = [segments.span(segment) for segment in sorted(group)]
    if scale.names or not spans or any(end.op != "num" for span in spans for end in span):
        raise Undecided("there is no rule for the density of this function of a Dirichlet vector")
    if not context.decide(scale, NONZERO):
        raise Undecided("a constant has no density")
    spend(sum(high.whole - low.whole for low, high in spans))
    positions = [p for low, high in spans for p in range(low.whole, high.whole + 1)]
    return positions, value / scale, context.settle(Term("abs", scale)) ** -1


def _of_groups(shapes: list[Term], point: list[Term], context: Context) -> Term:
    context.use("definition", *["splitting"] * (len(shapes) > 2))
    kernel = mul(*[x ** (a - 1) for a, x in zip(shapes, point, strict=True)])
    return gamma(add(*shapes)) * kernel / mul(*map(gamma, shapes))
