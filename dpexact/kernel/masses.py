"""What is known about the masses that one measure gives to sets and to half-lines."""

from collections.abc import Iterator
from itertools import combinations, permutations

from dpexact.kernel import ranges
from dpexact.kernel.facts import NONNEG, POS, Fact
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
                terms = [
                    ((-1) ** len(more)) * mass_of_meet(measure, inside | more, point)
                    for more in subsets(sets - inside)
                ]
                yield add(*terms), NONNEG


def subsets(sets: frozenset[Term]) -> list[frozenset[Term]]:
    members = sorted(sets, key=lambda member: member.order)
    sizes = range(len(members) + 1)
    return [frozenset(chosen) for size in sizes for chosen in combinations(members, size)]


def line_facts(atoms: list[Term], scope: Scope) -> Iterator[Fact]:
    """F(y <= t) grows with t, by at least the point masses that it passes."""
    marks = [(atom, *mark) for atom in atoms if (mark := _threshold(atom))]
    for measure in dict.fromkeys(atom.measure for atom, _, _ in marks):
        of_measure = [mark for mark in marks if mark[0].measure is measure]
        lines = [(atom, t) for atom, t, sign in of_measure if sign == ">="]
        points = [(atom, t) for atom, t, sign in of_measure if sign == "="]
        if any(
            not scope.holds((s[1] - t[1]) * (s[1] - t[1]), POS) for s, t in combinations(points, 2)
        ):
            points = []
        ends: list[tuple[Term, Term | None]] = [*lines]
        pairs = [*permutations(ends, 2), *[((ZERO, None), end) for end in ends]]
        for (below, s), (above, t) in [
            *pairs,
            *[(end, (ONE, None)) for end in [*ends, (ZERO, None)]],
        ]:
            if s is None or t is None or scope.at_most(s, t):
                passed = [
                    mass
                    for mass, x in points
                    if (s is None or scope.holds(x - s, POS)) and (t is None or scope.at_most(x, t))
                ]
                yield above - below - add(*passed), NONNEG


def _threshold(atom: Term) -> tuple[Term, str] | None:
    """(t, ">=") for the mass of y <= t, and (t, "=") for the mass at t."""
    if atom.op != "against" or atom.body.op != "indicator" or atom.body.event.op != "rel":
        return None
    (sign, gap, _), y = atom.body.event.args, atom.variable
    t = gap + y if sign == ">=" else y - gap
    return (t, sign) if sign != ">" and y not in t.free else None
