"""Counts, one outcome at a time."""

import math
from collections.abc import Iterator
from math import comb

from dpexact.derive.calculus.draws import apart, assign, part_at, parts_of, random_nodes
from dpexact.derive.calculus.expansion import termwise
from dpexact.derive.context import Context
from dpexact.kernel import vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import NIL, fact_of, is_comparison, is_integer
from dpexact.kernel.normal import expanded, linear_in
from dpexact.model.algebra import add, factorial, mul, natural_of, power
from dpexact.model.laws import values_of
from dpexact.model.terms import ZERO, Term, num, walk

MAX_LISTED = 5000  # outcomes


def is_listed(draw: Term) -> bool:
    """Whether a draw has a fixed, finite list of outcomes."""
    values = values_of(draw) if draw.op == "draw" else None
    if values not in ("category", "counts") or not vectors.is_concrete(draw.law.chances):
        return False
    return values == "category" or natural_of(draw.law.trials) is not None


def observed_value(factor: Term, leaf: Term, context: Context) -> Term | None:
    """v, if a factor is the indicator of leaf = v for a whole number v."""
    if not is_comparison(factor) or factor.event.sign != "=":
        return None
    line = linear_in(fact_of(factor.event)[0], leaf, context)
    if line is None or line.slope.op != "num" or line.constant.names:
        return None
    value = expanded(line.root, context)
    return value if is_integer(value) else None


def probability(trials: Term, cells: list[tuple[Term, Term]]) -> Term:
    return mul(factorial(trials), *[cell(chance, count) for chance, count in cells])


def cell(chance: Term, count: Term) -> Term:
    return chance**count / factorial(count)


def outcome_count(term: Term, draw: Term) -> int:
    used = [t for t in random_nodes(term) if t.op == "part" and t.draw is draw]
    cells = min(len(used) + 1, len(draw.law.chances.args))
    if any(part.position.op != "num" for part in used):
        return MAX_LISTED + 1
    return comb(min(draw.law.trials.whole, MAX_LISTED) + cells - 1, cells - 1)


def _compositions(total: int, cells: int) -> Iterator[tuple[int, ...]]:
    if cells == 1:
        yield (total,)
        return
    for first in range(total + 1):
        for rest in _compositions(total - first, cells - 1):
            yield first, *rest


def by_listing(term: Term, draw: Term, context: Context) -> Term:
    parts, trials = parts_of(draw, term), draw.law.trials.whole
    chances = [draw.law.chances.args[part.position.whole - 1] for part in parts]
    if len(parts) < len(draw.law.chances.args):
        chances.append(1 - add(*chances))
    terms = []
    for counts in _compositions(trials, len(chances)):
        spend(100 + trials * trials / 10_000)
        ways = math.factorial(trials) // math.prod(map(math.factorial, counts))
        chance = mul(ways, *map(power, chances, counts))
        if chance is not ZERO:
            terms.append(
                chance * at_outcome(term, dict(zip(parts, map(num, counts), strict=False)), context)
            )
    return add(*terms)


def weighted_outcomes(
    draw: Term, term: Term, context: Context
) -> list[tuple[Term, dict[Term, Term]]]:
    """The outcomes that a listed draw can have, each after its chance; none if they are many."""
    chances = draw.law.chances.args
    if values_of(draw) == "category":
        found = [(chance, {draw: num(i)}) for i, chance in enumerate(chances, 1)]
    else:
        trials = draw.law.trials
        parts = [part_at(draw, i) for i in range(1, len(chances) + 1)]
        used = {t for t in walk(term) if t.op == "part" and t.draw is draw}
        if (
            not used <= set(parts)
            or comb(min(trials.whole, 40) + len(parts) - 1, len(parts) - 1) > 40
        ):
            return []
        found = []
        for counts in _compositions(trials.whole, len(parts)):
            cells = list(zip(chances, map(num, counts), strict=True))
            values = dict(zip(parts, map(num, counts), strict=True))
            found.append((probability(trials, cells), values))
    return [(chance, values) for chance, values in found if not context.decide(chance, NIL)]


def at_outcome(term: Term, outcome: dict[Term, Term], context: Context) -> Term:
    """A term at one outcome. Where its indicators are 0, the rest need not be defined."""
    rest, tests = apart(term, lambda factor: factor.op == "indicator")
    tests = context.settle(assign(tests, outcome))
    if tests is ZERO:
        return ZERO
    return tests * termwise(lambda: context.settle(assign(rest, outcome)))
