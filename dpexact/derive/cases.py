"""Case splits: over the parameters, and along the range of a sum or a product."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from math import ceil, floor
from typing import TypeVar

from dpexact.derive import products, sums
from dpexact.derive.expansion import termwise
from dpexact.kernel.budget import spend
from dpexact.kernel.defined import is_defined
from dpexact.kernel.facts import (
    ANY,
    NEG,
    NIL,
    NONNEG,
    NONZERO,
    POS,
    Fact,
    Split,
    fact_of,
    flipped,
    is_integer,
)
from dpexact.kernel.normal import expanded, is_zero, linear_in
from dpexact.kernel.ranges import MAX_SHIFT, bound, subscripts
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, div, int_of, mul, neg, split_constant, sub, value_of, vector
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import mention
from dpexact.model.terms import INFINITY, ONE, ZERO, Term, walk

T = TypeVar("T")
Body = Callable[[Term, Scope], Term]  # the term at an index, derived in a scope
MAX_DEPTH = 24
MAX_WRITTEN_OUT = 20_000


def by_cases(
    compute: Callable[[Scope], T], scope: Scope, path: tuple[Fact, ...] = ()
) -> Iterator[tuple[tuple[Fact, ...], Scope, T | Undefined]]:
    """Run `compute`, again in each case that it asks for. The cases cover the scope."""
    try:
        result: T | Undefined = compute(scope)
    except Undefined as error:
        result = error
    except Split as split:
        spend(200)
        for signs in (split.signs, ANY ^ split.signs):
            case = scope.assume(split.term, signs)
            if case is scope or len(path) >= MAX_DEPTH:
                raise unsettled(split) from None
            if case is not None:
                yield from by_cases(compute, case, (*path, (split.term, signs)))
        return
    yield path, scope, result


def unsettled(split: Split) -> Undecided:
    return Undecided(f"it depends on the sign of {mention(split.term)}")


def open_indicators(term: Term) -> list[Fact]:
    """The conditions on which a term's indicators and absolute values turn, innermost first."""
    found = []
    for node in walk(term, lambda t: t.op not in ("E", "draw", "given")):
        if node.op == "indicator" and node.args[0].op == "rel":
            found.append(fact_of(node.args[0]))
        elif node.op == "abs":
            found.append((node.args[0], NONNEG))
    return [fact for fact in reversed(found) if fact[0].free <= term.free]


def over_range(op: str, body: Body, low: Term, high: Term, scope: Scope) -> Term:
    """The sum, the product or the vector (`each`) of a body over low..high."""
    low = expanded(low, scope)
    if high is INFINITY:
        return _symbolic(op, body, low, high, scope)
    high = expanded(high, scope)
    count = int_of(add(high, neg(low), 1))
    if count is None:
        if scope.holds(sub(high, low), NEG):
            return _joined(op, [])
        if scope.at_most(low, high):
            return _symbolic(op, body, low, high, scope)
        return _perhaps_empty(op, body, low, high, scope)
    if count > MAX_WRITTEN_OUT:
        return _symbolic(op, body, low, high, scope)
    if count > MAX_SHIFT and (result := _without_writing_out(op, body, low, high, scope)):
        return result
    return _joined(op, [body(add(low, i), scope) for i in range(count)])


def _without_writing_out(op: str, body: Body, low: Term, high: Term, scope: Scope) -> Term | None:
    """A long range in one piece: if it closes, is random, or is a vector given by a formula."""
    try:
        result = _symbolic(op, body, low, high, scope)
    except Undecided:
        return None
    if op == "each":
        return None if result.names or subscripts(result) else result
    return result if result.names or all(node.op != op for node in walk(result)) else None


def _joined(op: str, parts: list[Term]) -> Term:
    if op == "each":
        return vector(
            item for part in parts for item in (part.args if part.op == "vec" else [part])
        )
    return add(*parts) if op == "sum" else mul(*parts)


def _perhaps_empty(op: str, body: Body, low: Term, high: Term, scope: Scope) -> Term:
    """The form found for a range that is not empty serves, if it is right for the empty one too."""
    gap = sub(high, low)
    filled, empty = scope.assume(gap, NONNEG), scope.assume(gap, NEG)
    if filled is None:
        return _joined(op, [])
    try:
        result = _symbolic(op, body, low, high, filled)
    except Undefined:
        raise Split(gap, NONNEG) from None
    except Split as split:
        raise split if is_defined(split.term, scope) else Split(gap, NONNEG) from None
    if empty is None or _is_nothing(op, result, empty):
        return result
    raise Split(gap, NONNEG)


def _is_nothing(op: str, result: Term, scope: Scope) -> bool:
    if op == "each":
        runs = [item.args[2:] if item.op == "each" else (ONE, ONE) for item in result.args]
        return all(is_zero(add(high, neg(low), 1), scope) for low, high in runs)
    return is_defined(result, scope) and is_zero(sub(result, _joined(op, [])), scope)


def _symbolic(op: str, body: Body, low: Term, high: Term, scope: Scope) -> Term:
    spend(100)
    index = scope.index()
    inner = scope.between(index, low, high)
    try:
        term = body(index, inner)
        if op == "each":
            if term.op == "vec":
                raise Undecided("a vector of symbolic length has vectors as its parts")
            return vector([bound("each", term, index, low, high)])
        cut_at_indicators(term, index, scope, inner)
        close = sums.summation if op == "sum" else products.product
        if high is INFINITY:
            return close(term, index, low, high, scope, inner)
        # Finitely many terms that have values have a total, whatever fails in the search for it.
        return termwise(close, term, index, low, high, scope, inner)
    except Split as split:
        if index not in split.term.free:
            raise
        cuts = _cuts(split.term, split.signs, index, scope)
        if not cuts or not _is_inside(cuts, low, high, scope):
            raise unsettled(split) from None
    ends = [*[add(cut, -1) for cut in cuts], high]
    pieces = zip([low, *cuts], ends, strict=True)
    return _joined(op, [over_range(op, body, start, end, scope) for start, end in pieces])


def cut_at_indicators(term: Term, index: Term, scope: Scope, inner: Scope) -> None:
    """Ask for a split wherever a condition in a term changes along the range."""
    for condition in open_indicators(term):
        if _cuts(*condition, index, scope):
            inner.decide(*condition)


def _is_inside(cuts: list[Term], low: Term, high: Term, scope: Scope) -> bool:
    if not scope.decide(sub(cuts[0], low), NONNEG):
        return False
    if len(cuts) == 1 and cuts[0] in (low, ZERO if high is INFINITY else add(high, 1)):
        return cuts[0] is not low and high is INFINITY
    return high is INFINITY or scope.decide(add(high, 1, neg(cuts[-1])), NONNEG)


def _cuts(term: Term, signs: int, index: Term, scope: Scope) -> list[Term]:
    """The indices at which a condition that is linear in the index starts or stops holding."""
    line = None if term.names or index not in term.free else linear_in(term, index, scope)
    if line is None or (slope := value_of(expanded(line[1], scope))) is None:
        return []
    constant, rest = split_constant(expanded(neg(div(*line)), scope))
    if not is_integer(rest):
        return []
    at, after = add(rest, ceil(constant)), add(rest, floor(constant) + 1)
    signs = signs if slope > 0 else flipped(signs)
    if signs in (NIL, NONZERO):
        return [at, after] if at is not after else [at]
    return [after] if signs in (POS, ANY ^ POS) else [at]
