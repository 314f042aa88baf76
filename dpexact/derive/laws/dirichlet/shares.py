"""Changes of variables that split a Dirichlet vector."""

from dpexact.derive.calculus.draws import new_draw, part_at, parts_of
from dpexact.derive.calculus.parts import entry, folded
from dpexact.derive.context import Context
from dpexact.derive.laws.domination import changed_variables
from dpexact.kernel import vectors
from dpexact.kernel.facts import POS
from dpexact.model.algebra import add, vector
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, ZERO, Term, num


def concrete_shapes(draw: Term) -> tuple[Term, ...]:
    shapes = draw.law.shapes
    if not vectors.is_concrete(shapes):
        raise Undecided("this needs a vector of a fixed length")
    return shapes.args


def split(
    draw: Term, positions: list[int], total: Term, context: Context
) -> tuple[dict[Term, Term], list[Term]]:
    """Some parts as their total times a new Dirichlet vector; and that vector, if there is one."""
    parts = [part_at(draw, p) for p in positions]
    if len(parts) <= 1:
        return dict.fromkeys(parts, total), []
    context.use("splitting")
    shapes = concrete_shapes(draw)
    shares = new_draw("V", "Dirichlet", vector(shapes[p - 1] for p in positions))
    return {x: total * part_at(shares, i) for i, x in enumerate(parts, 1)}, [shares]


def with_a_pair_merged(term: Term, draw: Term, context: Context) -> Term:
    """Write two parts as S B and S (1 - B), where S is a part of a shorter vector."""
    shapes = draw.law.shapes
    used = [part.position.whole for part in parts_of(draw, term)]
    context.use("splitting")
    used_shapes = [entry(shapes, num(p), context) for p in used]
    whole = folded("sum", shapes, context)
    others = [] if vectors.length(shapes) is num(len(used)) else [whole - add(*used_shapes)]
    if len(used) == 1:
        shorter = new_draw("B", "Dirichlet", vector(used_shapes + others))
        return changed_variables(
            term, {part_at(draw, used[0]): Term("part", shorter, ONE)}, [shorter], context
        )
    for position, shape in zip(used[:2], used_shapes, strict=False):
        if not context.decide(shape, POS):  # shapes are not negative, so this one is 0
            return changed_variables(term, {part_at(draw, position): ZERO}, [draw], context)
    shorter = new_draw("S", "Dirichlet", vector([add(*used_shapes[:2]), *used_shapes[2:], *others]))
    pair = new_draw("B", "Dirichlet", vector(used_shapes[:2]))
    total, share = Term("part", shorter, ONE), Term("part", pair, ONE)
    new = [total * share, total * (1 - share)]
    new += [part_at(shorter, i) for i in range(2, len(used))]
    values = {part_at(draw, p): value for p, value in zip(used, new, strict=True)}
    return changed_variables(term, values, [pair, shorter], context)
