"""What is known about the masses that one measure gives to sets and to half-lines."""

from collections.abc import Iterator
from itertools import combinations, permutations

from dpexact.kernel import ranges
from dpexact.kernel.facts import NONNEG, POS, Fact
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, factors, mul, sub
from dpexact.model.terms import ONE, ZERO, Term

MAX_VENN_SETS = 3


def abstract_sets(atom: Term) -> frozenset[Term] | None:
    """{A, B} for the mass of A & B."""
    if atom.op != "against":
        return None
    events = [part.args[0] if part.op == "indicator" else part for part in factors(atom.args[0])]
    if all(event.op == "in" and event.args[0] is atom.args[1] for event in events):
        return frozenset(event.args[1] for event in events)
    return None


def mass_of_meet(measure: Term, sets: frozenset[Term], point: Term) -> Term:
    body = mul(*[Term("indicator", Term("in", point, member)) for member in sets])
    return ranges.bound("against", body, point, measure) if sets else ONE


def venn_facts(atoms: list[Term]) -> Iterator[Fact]:
    """No cell of a Venn diagram has a negative mass."""
    measures: dict[tuple[Term, Term], frozenset[Term]] = {}
    for atom in atoms:
        if sets := abstract_sets(atom):
            key = atom.args[2], atom.args[1]
            measures[key] = measures.get(key, frozenset()) | sets
    for (measure, point), sets in measures.items():
        if 1 < len(sets) <= MAX_VENN_SETS:
            for inside in subsets(sets):
                terms = [
                    mul((-1) ** len(more), mass_of_meet(measure, inside | more, point))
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
    for measure in dict.fromkeys(atom.args[2] for atom, _, _ in marks):
        own = [mark for mark in marks if mark[0].args[2] is measure]
        lines = [(atom, t) for atom, t, sign in own if sign == ">="]
        points = [(atom, t) for atom, t, sign in own if sign == "="]
        if any(
            not scope.holds(mul(sub(s[1], t[1]), sub(s[1], t[1])), POS)
            for s, t in combinations(points, 2)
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
                    if (s is None or scope.holds(sub(x, s), POS))
                    and (t is None or scope.at_most(x, t))
                ]
                yield sub(sub(above, below), add(*passed)), NONNEG


def _threshold(atom: Term) -> tuple[Term, str] | None:
    """(t, ">=") for the mass of y <= t, and (t, "=") for the mass at t."""
    if atom.op != "against" or atom.args[0].op != "indicator" or atom.args[0].args[0].op != "rel":
        return None
    (sign, gap, _), y = atom.args[0].args[0].args, atom.args[1]
    t = add(gap, y) if sign == ">=" else sub(y, gap)
    return (t, sign) if sign != ">" and y not in t.free else None
