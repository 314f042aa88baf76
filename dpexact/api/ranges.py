"""The ranges of a `Sum` or a `Product` to which SymPy gives another meaning than ours."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

from dpexact.derive.probability.engine import new_context
from dpexact.kernel.budget import budget
from dpexact.model.algebra import add, int_of
from dpexact.model.errors import InputError, Undecided
from dpexact.model.terms import INFINITY, Term, walk
from dpexact.verify.domains import narrowed, relevant


def require_forward(limits: Any, low: Term, high: Term, assumptions: Sequence[Term]) -> None:
    """SymPy negates a backward sum, inverts a backward product, and interpolates between ends."""
    symbol, first, last = limits
    for end, term in ((first, low), (last, high)):
        nodes = walk(term, lambda node: node.op in ("add", "mul"))
        if not end.is_integer and any(x.op == "num" and int_of(x) is None for x in nodes):
            raise InputError(f"the range of {symbol} ends at {end}; give whole numbers")
    if (last - first + 1).is_extended_negative or _assumed_backward(low, high, assumptions):
        raise InputError(
            f"the range of {symbol} runs backward, from {first} to {last}, which SymPy does not "
            "read as empty; write the lower end first"
        )


def _assumed_backward(low: Term, high: Term, assumptions: Sequence[Term]) -> bool:
    forward = Term("rel", "<=", low, add(high, 1))
    if high is INFINITY or forward.names or not (linked := relevant(forward, assumptions)):
        return False
    with suppress(Undecided), budget():
        scopes = narrowed(new_context(), linked)
        return bool(scopes) and not any(narrowed(scope, [forward]) for scope in scopes)
    return False
