"""Masses, means and integrals against a measure, as they are typed."""

from dataclasses import replace

from dpexact.derive.calculus import cases
from dpexact.derive.calculus.draws import draw_from
from dpexact.derive.calculus.expansion import components_of, termwise
from dpexact.derive.context import Context, Evaluator
from dpexact.derive.laws import tails
from dpexact.derive.laws.domination import majorant
from dpexact.derive.laws.measures import average, integral, is_opaque, point_in, total
from dpexact.kernel.facts import Split
from dpexact.model.algebra import add, put
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Term, fresh, substitute


def mass(run: Evaluator, term: Term) -> Term:
    y = fresh("y", "point")
    return against(
        run, Term("against", Term("indicator", Term("in", y, term.region)), y, term.measure)
    )


def mean(run: Evaluator, term: Term) -> Term:
    y = fresh("y", "point")
    return against(run, Term("against", y, y, term.measure))


def against(run: Evaluator, term: Term) -> Term:
    body, variable, source = term.args
    while source.op == "named":
        source = source.meaning
    if source.op == "E" and not body.names:  # the mean of a random measure
        termwise(_check_fubini, run, term, source)
        return run(Term("E", Term("against", body, variable, source.body), *source.conditions))
    measure = run(source)
    y = point_in(measure, run.context)
    try:
        function = replace(run, points=(*run.points, (y, measure)))(substitute(body, {variable: y}))
    except Split as split:
        raise cases.unsettled(split) if y in split.term.free else split from None
    except Undefined as error:
        if measure.op not in ("add", "mul", "sum", "num"):  # no weight can be 0
            raise
        raise Undecided(f"in a function that is integrated, {error}") from None
    if not run.checked and is_opaque(measure) and measure.names:
        return average(function, y, measure)
    return integral(function, y, measure, run.context)


def _check_fubini(run: Evaluator, term: Term, source: Term) -> None:
    """For E[m] to be a measure that integrates f, the integral of 1 + |f| by |m| needs a mean."""
    context, size = run.context, _variation(run(source.body), run.context)
    y = point_in(size, context)
    function = run(substitute(term.body, {term.variable: y}))
    parts = total(size, context), Term("against", function, y, size)
    if not all(map(tails.has_all_moments, parts)):
        larger = 1 + context.settle(Term("abs", function))
        run(Term("E", integral(larger, y, size, context), *source.conditions))


def _variation(measure: Term, context: Context) -> Term:
    """A measure with no negative weight that is at least |measure|."""
    if measure.op == "sum":
        body, index, inner = context.enter(measure)
        return Term("sum", _variation(body, inner), index, *measure.ends)
    if measure.op not in ("add", "mul"):
        return measure
    parts = components_of(measure).items()
    return add(*[majorant(w, context) * _variation(m, context) for m, w in parts])


def at_drawn_points(case: Term, run: Evaluator) -> Term:
    """An indicator with the points of the integrals around it drawn from their measures.

    A case that is null at each fixed point need not be null at a random measure's own atoms.
    """
    if all(case.names.isdisjoint(measure.names) for _, measure in run.points):
        return case
    for y, measure in reversed(run.points):
        if y in case.free:
            case = add(*[put(case, {y: x}) for x in _drawn_points(measure, run.context)])
    return run.context.settle(case)


def _drawn_points(measure: Term, context: Context) -> list[Term]:
    """A draw from each component of a measure."""
    if measure.op in ("add", "mul"):
        parts = [part for part in measure.args if sort_of(part) == "measure"]
        return [x for part in parts for x in _drawn_points(part, context)]
    if measure.op == "delta":
        return [measure.argument]
    if measure.op == "sum":
        raise Undecided("a function may be undefined at an atom of its measure")
    draw = draw_from(measure)
    return [context.settle(draw) if measure.op == "law" else draw]
