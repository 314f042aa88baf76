"""What is known about the masses that one measure gives to sets and to half-lines."""

from collections.abc import Iterator
from itertools import combinations, product
from typing import Any

from dpexact.kernel import ranges
from dpexact.kernel.facts import NONNEG, POS, Fact, is_comparison
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, factors, mul
from dpexact.model.terms import ONE, ZERO, Term

MAX_VENN_SETS = 3


def abstract_sets(atom: Term) -> frozenset[Term] | None:
    """{A, B} for the mass of A & B."""
    if atom.op != "against":
        return None
    events = [part.event if part.op == "indicator" else part for part in factors(atom.body)]
    if all(event.op == "in" and event.point is atom.variable for event in events):
        return frozenset(event.region for event in events)
    return None


def mass_of_meet(measure: Term, sets: frozenset[Term], point: Term) -> Term:
    body = mul(*[Term("indicator", Term("in", point, member)) for member in sets])
    return ranges.bound("against", body, point, measure) if sets else ONE


def venn_facts(atoms: list[Term]) -> Iterator[Fact]:
    """No cell of a Venn diagram has a negative mass."""
    measures: dict[tuple[Term, Term], frozenset[Term]] = {}
    for atom in atoms:
        if sets := abstract_sets(atom):
            key = atom.measure, atom.variable
            measures[key] = measures.get(key, frozenset()) | sets
    for (measure, point), sets in measures.items():
        if 1 < len(sets) <= MAX_VENN_SETS:
            for inside in subsets(sets):
                larger = [(len(more), inside | more) for more in subsets(sets - inside)]
                yield add(*[(-1) ** n * mass_of_meet(measure, s, point) for n, s in larger]), NONNEG


def subsets(sets: frozenset[Term]) -> list[frozenset[Term]]:
    members = sorted(sets, key=lambda member: member.order)
    sizes = range(len(members) + 1)
    return [frozenset(chosen) for size in sizes for chosen in combinations(members, size)]


def line_facts(atoms: list[Term], scope: Scope) -> Iterator[Fact]:
    """F(y <= t) grows with t, by at least the point masses that it passes."""
    marks = [(atom, *mark) for atom in atoms if (mark := _threshold(atom))]
    for measure in dict.fromkeys(atom.measure for atom, _, _ in marks):
        of_measure = [mark for mark in marks if mark[0].measure is measure]
        ends: list[tuple[Term, Any]] = [(atom, t) for atom, t, sign in of_measure if sign == ">="]
        points = [(atom, t) for atom, t, sign in of_measure if sign == "="]
        if not all(scope.holds((s - t) ** 2, POS) for (_, s), (_, t) in combinations(points, 2)):
            points = []
        starts, stops = [(ZERO, None), *ends], [*ends, (ONE, None)]  # None is an end of the line
        for (below, s), (above, t) in product(starts, stops):
            if below is not above and (s is None or t is None or scope.at_most(s, t)):
                after = [(mass, x) for mass, x in points if s is None or scope.holds(x - s, POS)]
                passed = [mass for mass, x in after if t is None or scope.at_most(x, t)]
                yield above - below - add(*passed), NONNEG


def _threshold(atom: Term) -> tuple[Term, str] | None:
    """(t, ">=") for the mass of y <= t, and (t, "=") for the mass at t."""
    if atom.op != "against" or not is_comparison(atom.body):
        return None
    (sign, gap, _), y = atom.body.event.args, atom.variable
    t = gap + y if sign == ">=" else y - gap
    return (t, sign) if sign != ">" and y not in t.free else None
