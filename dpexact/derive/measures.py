"""Integrals against measures.

Against an abstract or a random measure, an integral is a combination of atoms
against(monomial, y, measure), in which intervals are written through the half-lines y <= t.
"""

from __future__ import annotations

from dataclasses import replace
from math import ceil, inf
from typing import TYPE_CHECKING, Any

from dpexact.derive import cases, evaluate, expectation, tails
from dpexact.derive.expansion import expansion, pulled, termwise
from dpexact.derive.outcomes import apart, new_draw, scaled
from dpexact.kernel.bounds import is_small
from dpexact.kernel.facts import NIL, NONNEG, POS, Split, event_of, fact_of
from dpexact.kernel.normal import linear_in, normal
from dpexact.kernel.ranges import bound
from dpexact.kernel.scope import Scope
from dpexact.kernel.supports import measure_support
from dpexact.model.algebra import (
    add,
    div,
    factors,
    mul,
    neg,
    put,
    sub,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Name, Term, fresh, substitute, walk

if TYPE_CHECKING:
    from dpexact.derive.evaluate import Evaluator

_CONTINUOUS = ("Beta", "Gamma", "Normal", "Uniform", "Pareto")


def mass(run: Evaluator, term: Term) -> Term:
    y = fresh("y", "point")
    return against(
        run, Term("against", Term("indicator", Term("in", y, term.args[1])), y, term.args[0])
    )


def mean(run: Evaluator, term: Term) -> Term:
    y = fresh("y", "point")
    return against(run, Term("against", y, y, term.args[0]))


def against(run: Evaluator, term: Term) -> Term:
    body, variable, source = term.args
    while source.op == "named":
        source = source.args[0]
    if source.op == "E" and not body.names:  # the mean of a random measure
        termwise(_check_fubini, run, term, source)
        return run(Term("E", Term("against", body, variable, source.args[0]), *source.args[1:]))
    measure = run(source)
    y = point_in(measure, run.scope)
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
    return integral(function, y, measure, run.scope)


def _check_fubini(run: Evaluator, term: Term, source: Term) -> None:
    """For E[m] to be a measure that integrates f, the integral of 1 + |f| by |m| needs a mean."""
    scope, size = run.scope, _variation(run(source.args[0]), run.scope)
    y = point_in(size, scope)
    function = run(substitute(term.args[0], {term.args[1]: y}))
    parts = total(size, scope), Term("against", function, y, size)
    if not all(map(tails.has_all_moments, parts)):
        larger = add(1, evaluate.settle(Term("abs", function), scope))
        run(Term("E", integral(larger, y, size, scope), *source.args[1:]))


def _variation(measure: Term, scope: Scope) -> Term:
    """A measure with no negative weight that is at least |measure|."""
    if measure.op == "sum":
        body, index, inner = scope.enter(measure)
        return Term("sum", _variation(body, inner), index, *measure.args[2:])
    if measure.op not in ("add", "mul"):
        return measure
    parts = expansion(measure, lambda t: sort_of(t) == "measure").items()
    return add(*[mul(expectation.majorant(w, scope), _variation(m, scope)) for m, w in parts])


def at_drawn_points(case: Term, run: Evaluator) -> Term:
    """An indicator with the points of the integrals around it drawn from their measures.

    A case that is null at each fixed point need not be null at a random measure's own atoms.
    """
    if all(case.names.isdisjoint(measure.names) for _, measure in run.points):
        return case
    for y, measure in reversed(run.points):
        if y in case.free:
            case = add(*[put(case, {y: x}) for x in _drawn_points(measure, run.scope)])
    return evaluate.settle(case, run.scope)


def _drawn_points(measure: Term, scope: Scope) -> list[Term]:
    """A draw from each component of a measure."""
    if measure.op in ("add", "mul"):
        parts = [part for part in measure.args if sort_of(part) == "measure"]
        return [x for part in parts for x in _drawn_points(part, scope)]
    if measure.op == "delta":
        return [measure.args[0]]
    if measure.op == "sum":
        raise Undecided("a function may be undefined at an atom of its measure")
    draw = Term("draw", Name("y", is_auxiliary=True), measure)
    return [evaluate.settle(draw, scope) if measure.op == "law" else draw]


def point_in(measure: Term, scope: Scope) -> Term:
    """A new symbol for a point of a measure's support."""
    domain: dict[str, Any] = {}
    for side, end in zip(("low", "high"), measure_support(measure, scope), strict=True):
        if end and end.value.op == "num":
            domain |= {side: end.value.args[0], f"{side}_open": end.open}
    return fresh("y", "point", **domain)


def average(function: Term, y: Term, measure: Term) -> Term:
    """The integral against a probability measure, left whole."""
    outside, inside = apart(function, lambda factor: y in factor.free)
    return outside if inside is ONE else mul(outside, bound("against", inside, y, measure))


def is_opaque(measure: Term) -> bool:
    return measure.op in ("sym", "draw", "given")


def total(measure: Term, scope: Scope) -> Term:
    return normal(integral(ONE, fresh("y", "point"), measure, scope), scope)


def integral(function: Term, y: Term, measure: Term, scope: Scope) -> Term:
    op, args = measure.op, measure.args
    if measure is ZERO:
        return ZERO
    if op == "add":
        return _against_mixture(function, y, measure, scope)
    if op == "mul":
        weight, inner = apart(measure, lambda factor: sort_of(factor) == "measure")
        return scaled(weight, lambda: integral(function, y, inner, scope), scope)
    if op == "sum":
        if args[3] is INFINITY and not scope.holds(function, NONNEG):  # it must converge absolutely
            size = expectation.majorant(function, scope)
            termwise(integral, size, y, measure, scope)
        return expectation.sum_of(measure, ONE, lambda m, s: integral(function, y, m, s), scope)
    if op == "delta":
        return evaluate.settle(put(function, {y: args[0]}), scope)
    if op != "law" and not is_opaque(measure):
        raise Undecided("there is no rule for an integral against this measure")
    if y not in function.free:
        return function
    if op == "law" and not _has_abstract_sets(function, y):
        return _against_law(function, y, measure, scope)
    if is_nonatomic(measure, scope):
        function = _without_ties(function, y, scope)
    found = expansion(function, lambda node: y in node.free)
    return add(*[mul(c, termwise(_of_monomial, m, y, measure, scope)) for m, c in found.items()])


def _against_mixture(function: Term, y: Term, measure: Term, scope: Scope) -> Term:
    try:
        return add(*[integral(function, y, part, scope) for part in measure.args])
    except Undefined as error:
        weights = expansion(measure, lambda t: sort_of(t) == "measure").values()
        if all(scope.holds(weight, NONNEG) for weight in weights):
            raise
        raise Undecided(f"{error}, unless its measures cancel") from None


def _has_abstract_sets(function: Term, y: Term) -> bool:
    return any(t.op == "in" and y in t.free for t in walk(function))


def _against_law(function: Term, y: Term, law: Term, scope: Scope) -> Term:
    if any(t.op in ("E", "draw", "given") and y in t.free for t in walk(function)):
        raise Undecided("a variable of integration is a parameter of a random variable")
    if is_nonatomic(law, scope):
        function = _without_ties(function, y, scope)
    if law.args[0] == "Simplex":
        return _against_simplex(function, y, law, scope)
    draw = Term("draw", Name("y", is_auxiliary=True), law)
    variable = evaluate.settle(draw, scope)
    whole = variable.args[0] if variable.op == "part" else variable
    function = evaluate.settle(put(function, {y: variable}), scope)
    if function.names == {draw.args[0]} and not tails.has_all_moments(variable):
        return expectation.expect(function, scope)  # which tells when a sum diverges
    return expectation.integrate(function, whole, scope) if whole.op == "draw" else function


def _against_simplex(function: Term, y: Term, law: Term, scope: Scope) -> Term:
    point = new_draw("y", "Dirichlet", law.args[1])
    coordinates = [t for t in walk(function) if t.op == "coordinate" and t.args[0] is y]
    function = put(function, {t: Term("part", point, t.args[1]) for t in coordinates})
    if y in function.free:
        raise Undecided("the points of this measure are vectors, and are used as numbers")
    return expectation.integrate(evaluate.settle(function, scope), point, scope)


def is_nonatomic(measure: Term, scope: Scope) -> bool:
    if measure.op == "sym":
        return bool(measure.args[0].kind == "nonatomic")
    if measure.op in ("add", "mul"):
        return all(is_nonatomic(m, scope) for m in measure.args if sort_of(m) == "measure")
    if measure.op != "law" or measure.args[0] not in _CONTINUOUS:
        return False
    return measure.args[0] != "Beta" or all(scope.holds(a, POS) for a in measure.args[1:])


def _edge(node: Term, y: Term, scope: Scope) -> tuple[Term, int, int] | None:
    """(t, side, signs) if a node is the indicator that side (y - t) has one of these signs."""
    if node.op != "indicator" or node.args[0].op != "rel" or y not in node.free:
        return None
    gap, signs = fact_of(node.args[0])
    line = linear_in(gap, y, scope)
    if line is None or line[1].op != "num":
        return None
    return normal(neg(div(*line)), scope), 1 if line[1].args[0] > 0 else -1, signs


def _without_ties(function: Term, y: Term, scope: Scope) -> Term:
    """Off a null set, y is at none of countably many points."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if y not in node.free or node.op in ("against", "integral", "sym"):
            return node
        if node not in done:
            edge = _edge(node, y, scope)
            args = [visit(arg) if type(arg) is Term else arg for arg in node.args]
            done[node] = ZERO if edge and edge[2] == NIL else Term(node.op, *args)
        return done[node]

    simpler = visit(function)
    return function if simpler is function else evaluate.settle(simpler, scope)


def _of_monomial(monomial: Term, y: Term, measure: Term, scope: Scope) -> Term:
    if monomial is ONE:
        return ONE
    if found := pulled(monomial, lambda base: base.op == "sum" and base.args[3] is not INFINITY):
        return expectation.sum_of(*found, lambda f, s: integral(f, y, measure, s), scope)
    if tests := _buried_tests(monomial, y):  # f = [A] f(1) + (1 - [A]) f(0)
        weights = {ONE: tests[0], ZERO: sub(1, tests[0])}
        split = termwise(
            lambda: add(*[mul(w, put(monomial, {tests[0]: v})) for v, w in weights.items()])
        )
        return termwise(integral, termwise(evaluate.settle, split, scope), y, measure, scope)
    if measure.op == "law" and not _has_abstract_sets(monomial, y):
        return _against_law(monomial, y, measure, scope)
    edges = {factor: edge for factor in factors(monomial) if (edge := _edge(factor, y, scope))}
    rest = mul(*[factor for factor in factors(monomial) if factor not in edges])
    for t, _, signs in edges.values():
        if signs == NIL:
            at_t = termwise(lambda t=t: evaluate.settle(put(monomial, {y: t}), scope))
            return mul(at_t, _atom_at(t, y, measure))
    try:
        _check_finite(rest, y, measure, scope)
    except tails.Undeclared:
        if len({side for t, side, _ in edges.values() if not tails.varies(t, y)}) < 2:
            raise
        return average(monomial, y, measure)  # finite on its interval, if not on the half-lines
    if any(t.names for t, _, _ in edges.values()):
        return average(monomial, y, measure)
    return _over_interval(rest, list(edges.values()), y, measure, scope)


def _buried_tests(monomial: Term, y: Term) -> list[Term]:
    """The indicators of y that stand inside powers and the like."""
    inside = (
        t
        for f in factors(monomial)
        if f.op != "indicator"
        for t in walk(f, lambda t: t.op in ("add", "mul", "pow", "log", "abs"))
    )
    return [t for t in inside if t.op == "indicator" and y in t.free]


def _atom_at(t: Term, y: Term, measure: Term) -> Term:
    return average(Term("indicator", event_of(sub(y, t), NIL)), y, measure)


def _over_interval(
    rest: Term, edges: list[tuple[Term, int, int]], y: Term, measure: Term, scope: Scope
) -> Term:
    tightest: dict[int, tuple[Term, bool]] = {}  # side -> the end, and whether it is closed
    for t, side, signs in edges:
        if side in tightest:
            gap = mul(side, sub(t, tightest[side][0]))
            if not scope.decide(gap, NONNEG if signs == POS else POS):
                continue
        tightest[side] = t, signs != POS
    if len(tightest) == 2:
        both_closed = tightest[1][1] and tightest[-1][1]
        if not scope.decide(sub(tightest[-1][0], tightest[1][0]), NONNEG if both_closed else POS):
            return ZERO

    def up_to(t: Term, closed: bool) -> Term:
        below = average(mul(rest, Term("indicator", event_of(sub(t, y), NONNEG))), y, measure)
        if closed or is_nonatomic(measure, scope):
            return below
        return sub(below, mul(evaluate.settle(put(rest, {y: t}), scope), _atom_at(t, y, measure)))

    top = up_to(*tightest[-1]) if -1 in tightest else average(rest, y, measure)
    return sub(top, up_to(tightest[1][0], not tightest[1][1])) if 1 in tightest else top


def _check_finite(monomial: Term, y: Term, measure: Term, scope: Scope) -> None:
    """An atom must stand for a finite number."""
    order = tails.degree(monomial, y, scope)
    if order is not None and order <= 0:
        return
    if measure.op == "sym":
        if order is None:
            raise Undecided("an integral against an abstract measure may be infinite")
        if order > tails.moments_of(measure):
            raise tails.Undeclared({measure: inf if order == inf else ceil(order)})
        return
    source = measure.args[0] if measure.op == "given" else measure
    if order is not None and measure.op != "law" and tails.has_all_moments_pathwise(source):
        return
    under = measure if measure.op == "law" else source.args[1].args[1]
    _, growing = apart(monomial, lambda f: f.op != "indicator" and not is_small(f, scope))
    size = growing if scope.holds(growing, NONNEG) else expectation.majorant(growing, scope)
    try:
        integral(size, y, under, scope)
    except Undefined:
        raise Undecided("an integral against a random measure may be infinite") from None
