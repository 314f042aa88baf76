"""Changes of variables that split a Dirichlet vector, or gather Gamma variables into one."""

from __future__ import annotations

from dpexact.derive import dirichlet, evaluate, events, expectation, tails
from dpexact.derive.expansion import termwise
from dpexact.derive.normaliser import normaliser
from dpexact.derive.outcomes import (
    apart,
    assign,
    draws_of,
    holding,
    is_in_support,
    is_own,
    new_draw,
    random_nodes,
)
from dpexact.derive.rules import use
from dpexact.kernel import vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.defined import demand_defined
from dpexact.kernel.facts import NIL, NONNEG, NONZERO, POS
from dpexact.kernel.normal import is_zero, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, div, factors, gamma, mul, power, sub, vector
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, ZERO, Term, num


def concrete_shapes(draw: Term) -> tuple[Term, ...]:
    shapes = dirichlet.shapes_of(draw)
    if not vectors.is_concrete(shapes):
        raise Undecided("this needs a vector of a fixed length")
    return shapes.args


def parts_of(draw: Term, term: Term) -> list[Term]:
    found = [t for t in random_nodes(term) if t.op == "part" and t.args[0] is draw]
    if any(part.args[1].op != "num" for part in found):
        raise Undecided("this needs parts at fixed positions")
    return sorted(found, key=lambda part: part.args[1].args[0])


def split(draw: Term, positions: list[int], total: Term) -> tuple[dict[Term, Term], list[Term]]:
    """Some parts as their total times a new Dirichlet vector; and that vector, if there is one."""
    parts = [Term("part", draw, num(p)) for p in positions]
    if len(parts) <= 1:
        return dict.fromkeys(parts, total), []
    use("splitting")
    shapes = concrete_shapes(draw)
    shares = new_draw("V", "Dirichlet", vector(shapes[p - 1] for p in positions))
    return {x: mul(total, Term("part", shares, num(i))) for i, x in enumerate(parts, 1)}, [shares]


def integrated(term: Term, values: dict[Term, Term], draws: list[Term], scope: Scope) -> Term:
    """Put in a change of variables, and integrate over the new ones."""
    term = evaluate.settle(assign(term, values), scope)
    if (
        len(draws) > 1
        and not tails.has_all_moments(term)
        and not expectation.has_one_sign(term, scope)
    ):  # else a 0 from one hides that the next diverges
        termwise(lambda: _in_turn(expectation.majorant(normal(term, scope), scope), draws, scope))
    return _in_turn(term, draws, scope)


def _in_turn(term: Term, draws: list[Term], scope: Scope) -> Term:
    for draw in draws:
        term = expectation.integrate(term, draw, scope)
    return term


def with_a_pair_merged(term: Term, draw: Term, scope: Scope) -> Term:
    """Write two parts as S B and S (1 - B), where S is a part of a shorter vector."""
    shapes = dirichlet.shapes_of(draw)
    used = [part.args[1].args[0] for part in parts_of(draw, term)]
    use("splitting")
    own = [evaluate.entry(shapes, num(p), scope) for p in used]
    whole = events.folded("sum", shapes, scope)
    others = [] if vectors.length(shapes) is num(len(used)) else [sub(whole, add(*own))]
    if len(used) == 1:
        shorter = new_draw("B", "Dirichlet", vector(own + others))
        return integrated(
            term, {Term("part", draw, num(used[0])): Term("part", shorter, ONE)}, [shorter], scope
        )
    for position, shape in zip(used[:2], own, strict=False):
        if not scope.decide(shape, POS):  # shapes are not negative, so this one is 0
            return integrated(term, {Term("part", draw, num(position)): ZERO}, [draw], scope)
    shorter = new_draw("S", "Dirichlet", vector([add(*own[:2]), *own[2:], *others]))
    pair = new_draw("B", "Dirichlet", vector(own[:2]))
    total, share = Term("part", shorter, ONE), Term("part", pair, ONE)
    new = [mul(total, share), mul(total, sub(1, share))]
    new += [Term("part", shorter, num(i)) for i in range(2, len(used))]
    values = {Term("part", draw, num(p)): value for p, value in zip(used, new, strict=True)}
    return integrated(term, values, [pair, shorter], scope)


def pinned(term: Term, draw: Term, scope: Scope) -> Term:
    """The density of some disjoint groups at their values, times the rest's mean given them."""
    rest, pins = apart(term, lambda factor: factor.op == "pin")
    parts_of(draw, rest)
    groups = [_pinned_group(pin, draw, scope) for pin in factors(pins)]
    shapes = dirichlet.shapes_of(draw)
    taken = [p for positions, _, _ in groups for p in positions]
    if len(set(taken)) < len(taken):
        raise Undecided("it conditions on sums of parts that overlap")
    sizes = [add(*[evaluate.entry(shapes, num(p), scope) for p in group[0]]) for group in groups]
    values = [value for _, value, _ in groups]
    spare, left = sub(events.folded("sum", shapes, scope), add(*sizes)), sub(1, add(*values))
    own = all(is_own(pin.args[1], pin.args[0]) for pin in factors(pins))
    if not is_zero(spare, scope):
        sizes, values = [*sizes, spare], [*values, left]
    elif not own and not scope.decide(left, NIL):
        return ZERO
    if len(sizes) < 2 or not all(scope.decide(shape, POS) for shape in sizes):
        raise Undecided("a constant has no density")
    if not own:
        if not is_in_support(values, any(pin.args[2] for pin in factors(pins)), scope):
            return ZERO
        for shape, value in zip(sizes, values, strict=True):
            demand_defined(Term("pow", value, sub(shape, 1)), scope)
    density = _density(sizes, values)
    changes: dict[Term, Term] = {}
    draws: list[Term] = []
    blocks = [(positions, value) for positions, value, _ in groups]
    if holding(draw)(rest):
        free = [p for p in range(1, len(concrete_shapes(draw)) + 1) if p not in taken]
        for positions, value in [*blocks, (free, left)]:
            change, new = split(draw, positions, value)
            changes, draws = changes | change, draws + new
    return mul(density, *[group[2] for group in groups], integrated(rest, changes, draws, scope))


def density_of_whole(pins: Term, draw: Term, scope: Scope) -> Term:
    """The density of a vector of symbolic length, all of whose parts are pinned."""
    pin, j, inner = scope.enter(pins)
    shapes, (target, value, _) = dirichlet.shapes_of(draw), pin.args
    span = ONE, vectors.length(shapes)
    if target is not Term("part", draw, j) or pins.args[2:] != span or value.names:
        raise Undecided("this needs a vector of a fixed length")
    point = vector([Term("each", value, j, *span)])
    if not is_own(value, target) and (
        not inner.holds(value, POS)
        or not scope.decide(sub(events.folded("sum", point, scope), 1), NIL)
    ):
        raise Undecided("the point may not lie inside the simplex")
    if not scope.decide(sub(span[1], 1), POS):
        raise Undecided("a constant has no density")
    use("definition")
    powers = evaluate.part_by_part(lambda _, x, a: power(x, sub(a, 1)), [point, shapes], scope)
    return div(
        events.folded("prod", powers, scope),
        normaliser(shapes, scope, "a shape of 0 has no density"),
    )


def _pinned_group(pin: Term, draw: Term, scope: Scope) -> tuple[list[int], Term, Term]:
    """The positions of a pinned group, its value, and the Jacobian."""
    target, value, _ = pin.args
    if not dirichlet.is_group(target, draw, scope) and len(factors(target)) != 2:
        raise Undecided("there is no rule for the density of this function of a Dirichlet vector")
    form = dirichlet.linear_form(target, draw, scope)
    segments = dirichlet.segments_of([form or []], draw, scope)
    scale, group = dirichlet.group_of(form or [], segments) or (ZERO, frozenset())
    spans = [segments.span(segment) for segment in sorted(group)]
    if scale.names or not spans or any(end.op != "num" for span in spans for end in span):
        raise Undecided("there is no rule for the density of this function of a Dirichlet vector")
    if not scope.decide(scale, NONZERO):
        raise Undecided("a constant has no density")
    spend(sum(high.args[0] - low.args[0] for low, high in spans))
    positions = [p for low, high in spans for p in range(low.args[0], high.args[0] + 1)]
    return positions, div(value, scale), power(evaluate.settle(Term("abs", scale), scope), -1)


def _density(shapes: list[Term], point: list[Term]) -> Term:
    use("definition", *["splitting"] * (len(shapes) > 2))
    kernel = mul(*[power(x, sub(a, 1)) for a, x in zip(shapes, point, strict=True)])
    return div(mul(gamma(add(*shapes)), kernel), mul(*map(gamma, shapes)))


def gathered(term: Term, draw: Term, scope: Scope) -> Term | None:
    """Write Gamma variables that are added under a power or a logarithm as T X[j]/rate[j]."""
    for node in random_nodes(term):
        hard = (
            node.op in ("log", "indicator", "abs", "pin")
            or node.op == "pow"
            and not tails.has_all_moments(node)
        )
        inside = node.args[0] if hard else ONE
        gammas = [
            d for d in draws_of(inside) if d.args[1].op == "law" and d.args[1].args[0] == "Gamma"
        ]
        if draw.args[0] in {d.args[0] for d in gammas} and inside.op != "prod":
            runs = [t for t in random_nodes(inside) if t.op == "sum" and t.args[0] in gammas]
            if runs:
                return _gathered_run(term, runs[0], scope)
            if len(gammas) > 1 and all(d.free <= term.free for d in gammas):
                return _gathered_draws(term, sorted(gammas, key=lambda d: d.order), scope)
    return None


def _gathered_draws(term: Term, gammas: list[Term], scope: Scope) -> Term | None:
    others = [d for d in draws_of(term) if d not in gammas]
    names = {d.args[0] for d in gammas}
    if any(d.args[1].names & names for d in (*others, *gammas)):
        return None
    family = [d for d in (*others, *gammas) if d.args[0] in names]
    for i, first in enumerate(family):
        for second in family[:i]:
            if first.args[0] is second.args[0]:
                gap = sub(first.args[2], second.args[2]) if len(first.args) > 2 else ZERO
                if not gap.free <= term.free or scope.decide(gap, NIL):
                    return None
    use("gamma_shares")
    shapes = [d.args[1].args[1] for d in gammas]
    total, shares = (
        new_draw("T", "Gamma", add(*shapes), ONE),
        new_draw("X", "Dirichlet", vector(shapes)),
    )
    parts = [Term("part", shares, num(i)) for i in range(1, len(gammas))]
    pairs = zip(gammas, [*parts, sub(1, add(*parts))], strict=True)
    values = {d: div(mul(total, part), d.args[1].args[2]) for d, part in pairs}
    return evaluate.settle(assign(term, values), scope)


def _gathered_run(term: Term, run: Term, scope: Scope) -> Term | None:
    member, index, low, high = run.args
    name, law = member.args[:2]
    if member.args[2:] != (index,) or not scope.at_most(low, high) or low.names or high.names:
        return None
    if any(name in d.args[1].names for d in draws_of(term)):
        return None
    use("gamma_shares")
    shapes = evaluate.settle(vector([Term("each", law.args[1], index, low, high)]), scope)
    total = new_draw("T", "Gamma", events.folded("sum", shapes, scope), ONE)
    shares = new_draw("X", "Dirichlet", shapes)

    def as_share(node: Term, inner: Scope) -> Term | None:
        if node.op != "draw" or node.args[0] is not name:
            return None
        at = node.args[2]
        if not (inner.decide(sub(at, low), NONNEG) and inner.decide(sub(high, at), NONNEG)):
            return None
        return div(mul(total, Term("part", shares, add(sub(at, low), 1))), node.args[1].args[2])

    return evaluate.settle(term, scope, as_share)
