"""Integrals over the region where some linear inequalities hold."""

from collections.abc import Callable
from functools import partial

from dpexact.derive.calculus.draws import apart, assign, draw_of, holding, random_nodes
from dpexact.derive.calculus.expansion import expansion, termwise
from dpexact.derive.context import Context
from dpexact.derive.laws.domination import integrate_terms
from dpexact.kernel import atoms
from dpexact.kernel.facts import ANY, NEG, NIL, NONNEG, NONZERO, POS, fact_of
from dpexact.kernel.normal import factor_list, linear_in, normal, polynomial_in
from dpexact.model.algebra import add, factors, mul
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import ONE, ZERO, Term

Bound = Term | None  # None is an end of the whole line
Bounds = tuple[list[Term], list[Term]]  # lower and upper ones
Between = Callable[[Term, Bound, Bound], Term]  # the integral of a term between two


def edges(term: Term, draw: Term) -> list[Term]:
    return [t for t in random_nodes(term) if t.op in ("indicator", "abs") and holding(draw)(t)]


def flattened(term: Term, draw: Term, context: Context) -> Term | None:
    """Bring one buried indicator or absolute value to the top; None if there is none."""
    for edge in reversed(edges(term, draw)):
        if not edge.free <= term.free:
            raise Undecided("there is no rule for a product of indicators over a symbolic range")
        others = mul(*[factor for factor in factors(term) if factor is not edge])
        if edge.op == "indicator" and edge not in edges(others, draw):
            continue
        if edge.op == "abs":
            x = edge.argument
            options = [(atoms.indicator(x, s, context), v) for s, v in ((NONNEG, x), (NEG, -x))]
        else:
            options = [(edge, ONE), (_opposite(edge, context), ZERO)]
        branches = [when * assign(term, {edge: value}) for when, value in options]
        return context.settle(add(*branches))
    return None


def _opposite(edge: Term, context: Context) -> Term:
    if edge.event.op != "rel" or edge.event.sign == "=":
        return 1 - edge
    gap, signs = fact_of(edge.event)
    return atoms.indicator(gap, ANY ^ signs, context)


def prepared(term: Term, draw: Term, context: Context) -> Term | None:
    """The integral, unless the term is already a product of indicators and smooth factors."""
    context.use("regions")
    found = expansion(term, holding(draw), lambda base: not edges(base, draw))
    if found != {term: ONE}:
        return integrate_terms(found, draw, context)
    flat = termwise(flattened, term, draw, context)
    return None if flat is None else termwise(context.integrate, flat, draw)


def over_region(term: Term, x: Term, ends: Bounds, between: Between, context: Context) -> Term:
    """Integrate over a continuous x, whose indicators give it lower and upper bounds."""
    context.use("euler_integrals")
    draw = draw_of(x)
    if any(f.op != "indicator" and edges(f, draw) for f in factors(term)):
        return context.integrate(term, draw)
    smooth, conditions = apart(term, lambda factor: factor.op == "indicator")
    lows, highs = list(ends[0]), list(ends[1])
    for condition in factors(conditions):
        if condition.event.op != "rel":
            raise Undecided("a continuous variable is asked to lie in an abstract set")
        gap, signs = fact_of(condition.event)
        if signs == NIL and _has_finitely_many_roots(gap, x, context):
            return ZERO
        line = linear_in(gap, x, context)
        if line is None or signs == NIL or not context.decide(line.slope, NONZERO):
            return _by_factor_signs(term, condition, draw, context)
        (lows if context.decide(line.slope, POS) else highs).append(normal(line.root, context))
    return _bounded(smooth, (lows, highs), between, context)


def _has_finitely_many_roots(gap: Term, x: Term, context: Context) -> bool:
    parts = polynomial_in(gap, x, context) or []
    if any(context.holds(part, NONZERO) for part in parts):
        return True
    return any(not part.names and context.decide(part, NONZERO) for part in parts)


def _by_factor_signs(term: Term, condition: Term, draw: Term, context: Context) -> Term:
    """f g > 0 when both are positive or both are negative; where f is 0 needs its own case."""
    gap, signs = fact_of(condition.event)
    found = factor_list(gap, context)[1]
    if len(found) == 1 and found[0][1] == 1 or not found:
        raise Undecided(f"there is no rule for the region given by {mention(condition.event)}")
    first = found[0][0]
    rest = gap / first ** found[0][1]
    options = [atoms.indicator(first, NIL, context)] if signs & NIL else []
    for side, sign in ((POS, 1), (NEG, (-1) ** abs(found[0][1]))):
        on_side = atoms.indicator(first, side, context)
        options.append(on_side * atoms.indicator(sign * rest, signs, context))
    return termwise(context.integrate, assign(term, {condition: add(*options)}), draw)


def _bounded(smooth: Term, ends: Bounds, between: Between, context: Context) -> Term:
    """Keep the greatest lower and the least upper bound, in each order that they can have."""
    for bounds, side in zip(ends, (1, -1), strict=True):
        if len(bounds) > 1:
            gap, total = side * (bounds[0] - bounds[1]), ZERO
            for when, kept in _orders(gap, bounds, context):
                left = [kept, *bounds[2:]]
                pair = (left, ends[1]) if side > 0 else (ends[0], left)
                piece = partial(_bounded, smooth, pair, between, context)
                total = total + (piece() if when is ONE else when * termwise(piece))
            return total
    low, high = (bounds[0] if bounds else None for bounds in ends)
    filled = ONE if low is None or high is None else _guard(high - low, context)
    if filled is ZERO or filled is ONE:
        return filled if filled is ZERO else between(smooth, low, high)
    return filled * termwise(between, smooth, low, high)


def _guard(gap: Term, context: Context) -> Term:
    """The indicator of gap >= 0, where it does not matter what happens at 0."""
    if context.holds(gap, NONNEG) or context.holds(-gap, NONNEG):
        return ONE if context.holds(gap, NONNEG) else ZERO
    if gap.names:
        return atoms.indicator(gap, NONNEG, context)
    return ONE if context.decide(gap, NONNEG) else ZERO


def _orders(gap: Term, bounds: list[Term], context: Context) -> list[tuple[Term, Term]]:
    first = _guard(gap, context)
    if first.op == "num":
        return [(ONE, bounds[first is ZERO])]
    return [(first, bounds[0]), (atoms.indicator(gap, NEG, context), bounds[1])]
