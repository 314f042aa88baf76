"""The interval in which a symbol or a random variable lies, almost surely."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from dpexact.kernel.facts import NEG, NONNEG, POS, Split
from dpexact.kernel.vectors import entry, is_concrete, length
from dpexact.model.algebra import add, int_of, sub
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Name, Term, num, substitute, walk

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope


class End(NamedTuple):
    value: Term
    open: bool = False


Support = tuple[End | None, End | None]
UNIT: Support = End(ZERO), End(ONE)
LINE: Support = None, None


def support(atom: Term, scope: Scope) -> Support:
    op, args = atom.op, atom.args
    if op in ("sym", "member"):
        symbol = args[0] if op == "sym" else args[0].args[0]
        ends = (symbol.low, symbol.low_open), (symbol.high, symbol.high_open)
        low, high = (None if end is None else End(num(end), is_open) for end, is_open in ends)
        return low, high
    if op == "given":
        return (
            _held(support(args[0], scope))
            if args[0].op in ("part", "draw")
            else _of_function(args[0], scope)
        )
    if op == "part":
        return _of_part(args[0].args[1], args[1], scope)
    if op == "coordinate":
        return _of_part(Term("law", "Dirichlet", args[2]), args[1], scope)
    if op == "draw":
        return measure_support(args[1], scope)
    if op == "distinct":
        return End(ZERO), End(length(args[0]))
    if op in ("against", "E"):
        return _of_average(atom, scope)
    if op == "betainc":
        return End(ZERO, scope.holds(args[0], POS)), End(ONE, scope.holds(sub(1, args[0]), POS))
    if op == "gammainc":
        return End(ZERO, scope.holds(args[1], POS)), End(ONE, True)
    return UNIT if op == "indicator" else LINE


def _of_function(term: Term, scope: Scope) -> Support:
    low, high = (scope.without_outcomes().signs(gap) for gap in (term, sub(1, term)))
    return None if low & NEG else End(ZERO, low == POS), None if high & NEG else End(
        ONE, high == POS
    )


def _held(ends: Support) -> Support:
    """Ends that are themselves random say nothing about an observed value."""
    low, high = (None if end is None or end.value.names else end for end in ends)
    return low, high


def _of_part(law: Term, position: Term, scope: Scope) -> Support:
    if law.args[0] == "Multinomial":
        return End(ZERO), End(law.args[1])
    shapes = law.args[1]
    try:
        positive = scope.holds(entry(shapes, position, scope), POS)
    except (Split, Undefined, Undecided):
        positive = _all_positive(shapes, scope)
    return End(ZERO, positive), End(ONE, _has_another(shapes, position, scope))


def _all_positive(shapes: Term, scope: Scope) -> bool:
    for item in shapes.args:
        body, _, inner = scope.enter(item) if item.op == "each" else (item, None, scope)
        if not inner.holds(body, POS):
            return False
    return True


def _has_another(shapes: Term, position: Term, scope: Scope) -> bool:
    """Whether some other part is positive."""
    if is_concrete(shapes) and (at := int_of(position)) is not None:
        return any(scope.holds(a, POS) for i, a in enumerate(shapes.args, 1) if i != at)
    return is_spread(shapes, scope)


def is_spread(shapes: Term, scope: Scope) -> bool:
    """Whether there are two parts at least, and all are positive."""
    return scope.at_most(num(2), length(shapes)) and _all_positive(shapes, scope)


def measure_support(measure: Term, scope: Scope) -> Support:
    """Where a draw from a law or a measure lies."""
    if measure.op == "given":
        return _held(measure_support(measure.args[0], scope))
    if measure.op == "draw":
        return measure_support(measure.args[1].args[1], scope)
    if measure.op == "delta" and not measure.names:
        return End(measure.args[0]), End(measure.args[0])
    if measure.op in ("add", "mul"):
        parts = [measure_support(m, scope) for m in measure.args if sort_of(m) == "measure"]
        low, high = ([part[side] for part in parts] for side in (0, 1))
        return _outermost(low, -1), _outermost(high, 1)
    if measure.op != "law":
        return LINE
    name, *parameters = measure.args
    if name == "Beta":
        return End(ZERO, scope.holds(parameters[0], POS)), End(ONE, scope.holds(parameters[1], POS))
    if name == "Uniform":
        return End(parameters[0], True), End(parameters[1], True)
    if name == "Pareto":
        return End(ONE, True), None
    if name == "Categorical":
        return End(ONE), End(length(parameters[0]))
    if name in ("Bernoulli", "Binomial"):
        return End(ZERO), End(parameters[0] if name == "Binomial" else ONE)
    return (End(ZERO, True), None) if name == "Gamma" else LINE


def _outermost(ends: list[End | None], side: int) -> End | None:
    """The end of a mixture's support on one side, from those of its components."""
    numbers = [end for end in ends if end and end.value.op == "num"]
    if len(ends) == 1 or len(numbers) < len(ends):
        return ends[0] if len(ends) == 1 else None
    return max(numbers, key=lambda end: (side * end.value.args[0], not end.open), default=None)


def _of_average(atom: Term, scope: Scope) -> Support:
    """An average keeps the bounds 0 and 1 of what it averages."""
    body = atom.args[0]
    if atom.op == "against":
        body = substitute(
            body, {atom.args[1]: Term("draw", Name("y", is_auxiliary=True), atom.args[2])}
        )
    scope = scope.without_outcomes()
    if atom.op == "E" and any(node is INFINITY for node in walk(body)):
        return End(ZERO) if scope.holds(body, NONNEG) else None, None
    low = (
        End(ZERO)
        if scope.holds(body, NONNEG)
        else End(num(-1))
        if scope.holds(add(body, 1), NONNEG)
        else None
    )
    return low, End(ONE) if scope.holds(sub(1, body), NONNEG) else None
