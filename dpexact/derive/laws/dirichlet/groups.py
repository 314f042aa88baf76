"""Linear forms in a Dirichlet vector. A group is a sum of parts."""

from dpexact.derive.calculus.draws import holding
from dpexact.derive.calculus.expansion import expansion, polynomial_degree
from dpexact.derive.calculus.parts import entry, numbers_of
from dpexact.derive.calculus.segments import Segments, Span
from dpexact.derive.context import Context
from dpexact.kernel import vectors
from dpexact.kernel.facts import NONNEG, POS
from dpexact.kernel.normal import is_zero
from dpexact.model.algebra import add, multiples_in
from dpexact.model.errors import Undecided
from dpexact.model.laws import values_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Term, num

LinearForm = list[tuple[Span, Term]]  # each span of parts, with its coefficient
Group = frozenset[int]  # of segments


def moment_rule(draw: Term) -> str:
    """With two parts, the moments are Euler's integral itself."""
    return "euler_integrals" if vectors.length(draw.law.shapes) is num(2) else "moments"


def linear_form(term: Term, draw: Term, context: Context) -> LinearForm | None:
    """A term as a combination of spans of parts; a constant is a multiple of them all."""
    form = []
    for monomial, coefficient in expansion(term, holding(draw)).items():
        span = _span(monomial, draw, context)
        if span is None:
            return None
        form.append((span, coefficient))
    return form


def _span(term: Term, draw: Term, context: Context) -> Span | None:
    if term is ONE:
        return ONE, vectors.length(draw.law.shapes)
    if term.op == "part":
        return None if term.position.names else (term.position, term.position)
    if term.op != "sum" or term.body.op != "part" or term.high is INFINITY:
        return None
    shift = term.body.position - term.variable
    low, high = term.low + shift, term.high + shift
    usable = term.variable not in shift.free and not (low.names or high.names)
    return (low, high) if usable and context.decide(high - low + 1, NONNEG) else None


def is_group(term: Term, draw: Term, context: Context) -> bool:
    """Whether a term is a multiple of a sum of parts."""
    if term.op == "part":
        return not term.position.names
    if term.op not in ("add", "sum") or polynomial_degree(term, holding(draw)) != 1:
        return False

    def check() -> bool:
        scales = {c for c, unit in multiples_in(term) if unit.op == "part"}
        form = linear_form(term, draw, context) if len(scales) <= 2 else None
        return form is not None and group_of(form, segments_of([form], draw, context)) is not None

    return context.remembered(("group", term, draw), check)


def segments_of(forms: list[LinearForm], draw: Term, context: Context) -> Segments:
    size = vectors.length(draw.law.shapes)
    spans = [span for form in forms for span, _ in form]
    if any(not context.at_most(ONE, low) or not context.at_most(high, size) for low, high in spans):
        raise Undecided("an index may be outside its vector")
    return Segments([(ONE, size), *spans], context)


def weights_of(form: LinearForm, segments: Segments) -> list[Term]:
    weights: list[list[Term]] = [[] for _ in range(len(segments))]
    for span, coefficient in form:
        for segment in segments.covered(span):
            weights[segment].append(coefficient)
    return [each[0] if len(each) == 1 else add(*each) for each in weights]


def group_of(form: LinearForm, segments: Segments) -> tuple[Term, Group] | None:
    """(c, group) if the form is c times the sum of a group."""
    context, weights = segments.context, weights_of(form, segments)
    members = [i for i, weight in enumerate(weights) if not is_zero(weight, context)]
    scale = weights[members[0]] if members else ZERO
    if any(weights[i] is not scale and not is_zero(weights[i] - scale, context) for i in members):
        return None
    return scale, frozenset(members)


def total_shape(draw: Term, span: Span, context: Context) -> Term:
    """The sum of the shapes in a span."""
    shapes = draw.law.shapes
    if all(end.op == "num" for end in span) and vectors.is_concrete(shapes):
        return vectors.total_between(shapes, span[0].whole, span[1].whole)
    return context.over_range("sum", lambda p, inner: entry(shapes, p, inner), *span)


def in_monomials(term: Term, draw: Term, context: Context) -> dict[Term, Term]:
    """Multiply out a term, but keep the groups, which a Dirichlet vector takes whole."""
    has_groups = values_of(draw) == "shares"
    return expansion(term, holding(draw), lambda base: has_groups and is_group(base, draw, context))


def are_positive(shapes: Term, context: Context) -> bool:
    return all(inner.holds(shape, POS) for shape, inner in numbers_of(shapes, context))


def is_spread(shapes: Term, context: Context) -> bool:
    """Whether there are two parts at least, and all are positive."""
    return context.at_most(num(2), vectors.length(shapes)) and are_positive(shapes, context)


def shapes_of(draw: Term, segments: Segments) -> list[Term]:
    return [total_shape(draw, segments.span(i), segments.context) for i in range(len(segments))]
