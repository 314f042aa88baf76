"""Means that follow from exchangeability: f has the mean of its average over all orders."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import combinations, permutations

from dpexact.derive.calculus.draws import are_different, assign, draws_of, random_nodes
from dpexact.derive.context import Context
from dpexact.derive.laws.dirichlet.groups import are_positive
from dpexact.kernel import vectors
from dpexact.kernel.facts import NONNEG, POS
from dpexact.kernel.normal import normal
from dpexact.model.algebra import add
from dpexact.model.laws import values_of
from dpexact.model.terms import ONE, Term

MAX_EXCHANGED = 5
_PLAIN = frozenset({"add", "mul", "pow", "log", "abs", "indicator", "rel", "part", "draw"})


def constant_average(term: Term, context: Context) -> Term | None:
    """E[term], when the term has a mean and its average over the orders is not random."""
    if not _is_plain(term, context) or not (context.holds(term, NONNEG) or context.is_small(term)):
        return None
    for group in _exchangeable(term):
        if 1 < len(group) <= MAX_EXCHANGED and (ordered := _in_order(group, context)):
            copies = [assign(term, dict(zip(group, p, strict=True))) for p in permutations(group)]
            total = normal(add(*[ordered.settle(copy) for copy in copies]), ordered)
            if not total.names:
                context.use("euler_integrals", "null_sets")  # an exchange is a change of variables
                return total / len(copies)
    return None


def _is_plain(term: Term, context: Context) -> bool:
    """Whether a term is a function of known parts of independent vectors that have densities."""
    nodes = random_nodes(term)
    if not all(t.op in _PLAIN and (t.op != "part" or t.position.op == "num") for t in nodes):
        return False
    return are_different(term) and all(_has_a_density(draw, context) for draw in draws_of(term))


def _has_a_density(draw: Term, context: Context) -> bool:
    if values_of(draw) != "shares" or draw.law.names:
        return False
    shapes = draw.law.shapes
    is_listed = vectors.is_concrete(shapes) and len(shapes.args) > 1
    return is_listed and are_positive(shapes, context)


def _exchangeable(term: Term) -> Iterator[list[Term]]:
    """Vectors with one law, and parts of one vector with one shape."""
    groups = defaultdict(list)
    for node in random_nodes(term):
        if node.op == "draw":
            groups[node.law, None].append(node)
        elif node.op == "part":
            draw, position = node.args
            groups[draw, draw.law.shapes.args[position.number - 1]].append(node)
    yield from groups.values()


def _in_order(group: list[Term], context: Context) -> Context | None:
    """Ties have probability 0, so a symmetric function is known from one strict order."""
    numbers = [Term("part", t, ONE) if t.op == "draw" else t for t in group]
    ordered: Context | None = context
    for larger, smaller in combinations(numbers, 2):
        ordered = ordered and ordered.assume(larger - smaller, POS)
    return ordered
