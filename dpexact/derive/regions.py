"""Integrals over the region where some linear inequalities hold."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from dpexact.derive import dirichlet, evaluate, expectation, primitives, shares
from dpexact.derive.expansion import expansion, termwise
from dpexact.derive.outcomes import apart, assign, holding, new_draw, random_nodes, scaled
from dpexact.derive.rules import use
from dpexact.kernel import atoms, vectors
from dpexact.kernel.defined import demand
from dpexact.kernel.facts import NEG, NIL, NONNEG, NONZERO, POS, fact_of
from dpexact.kernel.normal import factor_list, linear_in, normal, polynomial_in
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import (
    add,
    base_and_exponent,
    div,
    factors,
    gamma,
    mul,
    natural_of,
    neg,
    power,
    sub,
    value_of,
    vector,
)
from dpexact.model.errors import Undecided
from dpexact.model.mentions import mention
from dpexact.model.terms import ONE, ZERO, Term, num

# The integral of a term between two bounds; a bound of None is an end of the whole line.
Between = Callable[[Term, Term | None, Term | None], Term]


def edges(term: Term, draw: Term) -> list[Term]:
    return [t for t in random_nodes(term) if t.op in ("indicator", "abs") and holding(draw)(t)]


def has_edges(term: Term, draw: Term) -> bool:
    return bool(edges(term, draw))


def flattened(term: Term, draw: Term, scope: Scope) -> Term | None:
    """Bring one buried indicator or absolute value to the top; None if there is none."""
    for edge in reversed(edges(term, draw)):
        if not edge.free <= term.free:
            raise Undecided("there is no rule for a product of indicators over a symbolic range")
        others = mul(*[factor for factor in factors(term) if factor is not edge])
        if edge.op == "indicator" and edge not in edges(others, draw):
            continue
        if edge.op == "abs":
            x = edge.args[0]
            options = [(atoms.indicator(x, s, scope), v) for s, v in ((NONNEG, x), (NEG, neg(x)))]
        else:
            options = [(edge, ONE), (_opposite(edge, scope), ZERO)]
        branches = [mul(when, assign(term, {edge: value})) for when, value in options]
        return evaluate.settle(add(*branches), scope)
    return None


def _opposite(edge: Term, scope: Scope) -> Term:
    if edge.args[0].op != "rel" or edge.args[0].args[0] == "=":
        return sub(1, edge)
    gap, signs = fact_of(edge.args[0])
    return atoms.indicator(gap, NEG if signs == NONNEG else NEG | NIL, scope)


def prepared(term: Term, draw: Term, scope: Scope) -> Term | None:
    """The integral, unless the term is already a product of indicators and smooth factors."""
    use("regions")
    found = expansion(term, holding(draw), lambda base: not has_edges(base, draw))
    if found != {term: ONE}:
        return expectation.integrate_terms(found, draw, scope)
    flat = termwise(flattened, term, draw, scope)
    return None if flat is None else termwise(expectation.integrate, flat, draw, scope)


def integrate(term: Term, draw: Term, scope: Scope) -> Term:
    """For a Dirichlet vector."""
    if (result := prepared(term, draw, scope)) is not None:
        return result
    shapes = dirichlet.shapes_of(draw)
    if not vectors.is_concrete(shapes) or len(shapes.args) != 2:
        return shares.with_a_pair_merged(term, draw, scope)
    x, other = Term("part", draw, ONE), Term("part", draw, num(2))
    for shape, value in zip(shapes.args, (ZERO, ONE), strict=True):
        if not scope.decide(shape, POS):
            return shares.integrated(term, {x: value, other: sub(1, value)}, [], scope)
    term = evaluate.settle(assign(term, {other: sub(1, x)}), scope)
    rest, term = apart(term, holding(draw))
    between = partial(_beta_between, x, scope=scope)
    return scaled(rest, lambda: over_region(term, x, draw, ([ZERO], [ONE]), between, scope), scope)


def over_region(
    term: Term,
    x: Term,
    draw: Term,
    ends: tuple[list[Term], list[Term]],
    between: Between,
    scope: Scope,
) -> Term:
    """Integrate over a continuous x, whose indicators give it lower and upper bounds."""
    use("euler_integrals")
    if any(f.op != "indicator" and has_edges(f, draw) for f in factors(term)):
        return expectation.integrate(term, draw, scope)
    smooth, conditions = apart(term, lambda factor: factor.op == "indicator")
    lows, highs = list(ends[0]), list(ends[1])
    for condition in factors(conditions):
        if condition.args[0].op != "rel":
            raise Undecided("a continuous variable is asked to lie in an abstract set")
        gap, signs = fact_of(condition.args[0])
        if signs == NIL and _has_finitely_many_roots(gap, x, scope):
            return ZERO
        line = linear_in(gap, x, scope)
        if line is None or signs == NIL or not scope.decide(line[1], NONZERO):
            return _by_factor_signs(term, condition, draw, scope)
        (lows if scope.decide(line[1], POS) else highs).append(normal(neg(div(*line)), scope))
    return _bounded(smooth, lows, highs, between, scope)


def _has_finitely_many_roots(gap: Term, x: Term, scope: Scope) -> bool:
    parts = polynomial_in(gap, x, scope) or []
    return any(scope.holds(part, NONZERO) for part in parts) or any(
        not part.names and scope.decide(part, NONZERO) for part in parts
    )


def _by_factor_signs(term: Term, condition: Term, draw: Term, scope: Scope) -> Term:
    """f g > 0 when both are positive or both are negative; where f is 0 needs its own case."""
    gap, signs = fact_of(condition.args[0])
    found = factor_list(gap, scope)[1]
    if len(found) == 1 and found[0][1] == 1 or not found:
        raise Undecided(f"there is no rule for the region given by {mention(condition.args[0])}")
    first = found[0][0]
    rest = div(gap, power(first, found[0][1]))
    options = [atoms.indicator(first, NIL, scope)] if signs & NIL else []
    for side, sign in ((POS, 1), (NEG, (-1) ** abs(found[0][1]))):
        options.append(
            mul(atoms.indicator(first, side, scope), atoms.indicator(mul(sign, rest), signs, scope))
        )
    split = assign(term, {condition: add(*options)})
    return termwise(expectation.integrate, split, draw, scope)


def _bounded(
    smooth: Term, lows: list[Term], highs: list[Term], between: Between, scope: Scope
) -> Term:
    """Keep the greatest lower and the least upper bound, in each order that they can have."""
    for bounds, side in ((lows, 1), (highs, -1)):
        if len(bounds) > 1:
            gap, total = mul(side, sub(bounds[0], bounds[1])), ZERO
            for signs, kept in _orders(gap, bounds, scope):
                narrowed = [kept, *bounds[2:]]
                pair = (narrowed, highs) if side > 0 else (lows, narrowed)
                piece = partial(_bounded, smooth, *pair, between, scope)
                total = add(total, piece() if signs is ONE else mul(signs, termwise(piece)))
            return total
    low, high = (bounds[0] if bounds else None for bounds in (lows, highs))
    filled = ONE if low is None or high is None else _guard(sub(high, low), scope)
    if filled is ZERO or filled is ONE:
        return filled if filled is ZERO else between(smooth, low, high)
    return mul(filled, termwise(between, smooth, low, high))


def _guard(gap: Term, scope: Scope) -> Term:
    """The indicator of gap >= 0, where it does not matter what happens at 0."""
    if scope.holds(gap, NONNEG) or scope.holds(neg(gap), NONNEG):
        return ONE if scope.holds(gap, NONNEG) else ZERO
    return atoms.indicator(gap, NONNEG, scope) if gap.names else num(int(scope.decide(gap, NONNEG)))


def _orders(gap: Term, bounds: list[Term], scope: Scope) -> list[tuple[Term, Term]]:
    first = _guard(gap, scope)
    if first.op == "num":
        return [(ONE, bounds[first is ZERO])]
    return [(first, bounds[0]), (atoms.indicator(gap, NEG, scope), bounds[1])]


def _beta_between(x: Term, smooth: Term, low: Term | None, high: Term | None, scope: Scope) -> Term:
    assert low and high
    if low is ZERO and high is ONE:
        return expectation.integrate(smooth, x.args[0], scope)
    found = expansion(normal(smooth, scope), holding(x.args[0]), lambda base: base is sub(1, x))
    if low is ZERO and scope.holds(high, POS):
        _demand_no_pole_at_zero(found, x, scope)
    return add(*[mul(c, _partial_mean(m, x, low, high, scope)) for m, c in found.items()])


def _demand_no_pole_at_zero(terms: dict[Term, Term], x: Term, scope: Scope) -> None:
    """In a combination of x^p for different numbers p, the least p decides convergence at 0."""
    orders = {value_of(base_and_exponent(m)[1]): c for m, c in terms.items() if m is not ONE}
    if None not in orders and all(m is ONE or base_and_exponent(m)[0] is x for m in terms):
        least = min(filter(None, orders), default=0)
        if least < 0 and scope.holds(orders[least], NONZERO):
            shape = add(dirichlet.shapes_of(x.args[0]).args[0], least)
            demand(shape, POS, scope, "an expectation or an integral diverges")


def _partial_mean(monomial: Term, x: Term, low: Term, high: Term, scope: Scope) -> Term:
    """E[monomial; low < x < high]."""
    draw, exponents = x.args[0], dict(map(base_and_exponent, factors(monomial)))
    a, b = dirichlet.shapes_of(draw).args
    p, q = add(a, exponents.pop(x, ZERO)), add(b, exponents.pop(sub(1, x), ZERO))
    if not exponents and not holding(draw)(add(p, q)) and all(scope.decide(s, POS) for s in (p, q)):
        share = sub(_distribution(high, p, q, scope), _distribution(low, p, q, scope))
        return mul(expectation.integrate(monomial, draw, scope), share)
    if (plain := primitives.beta_integral(monomial, x, low, high, scope)) is not None:
        return plain
    if low.names or high.names:
        raise Undecided(f"there is no rule for a partial mean of {mention(monomial)}")
    # Stretch the interval to [0, 1]; powers of the distances to its ends make Euler's integral.
    unit, width = new_draw("t", "Dirichlet", vector([ONE, ONE])), sub(high, low)
    weighed = mul(monomial, power(x, sub(a, 1)), power(sub(1, x), sub(b, 1)))
    stretched = normal(assign(weighed, {x: add(low, mul(width, Term("part", unit, ONE)))}), scope)
    scale = div(mul(width, gamma(add(a, b))), mul(gamma(a), gamma(b)))
    return mul(scale, termwise(expectation.integrate, stretched, unit, scope))


def _distribution(x: Term, a: Term, b: Term, scope: Scope) -> Term:
    """I_x(a, b). A random x may leave [0, 1] where its indicator is 0, and must stay defined."""
    whole = [0 < (natural_of(normal(shape, scope)) or 0) <= 200 for shape in (a, b)]
    above, below = scope.holds(x, NONNEG), scope.holds(sub(1, x), NONNEG)
    if x.names and not (all(whole) or above and below or whole[1] and above):
        raise Undecided("a probability has no closed form unless some shapes are whole numbers")
    share = Term("betainc", x, a, b)
    return normal(share, scope) if any(whole) or x in (ZERO, ONE) else share
