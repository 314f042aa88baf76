"""Vectors whose items are numbers, or runs `each(body, j, low, high)` of symbolic length."""

from __future__ import annotations

from collections.abc import Callable
from functools import lru_cache
from typing import TYPE_CHECKING

from dpexact.kernel.facts import NONNEG, POS
from dpexact.model.algebra import add, int_of, mul, neg, put, sub, vector
from dpexact.model.errors import Undefined
from dpexact.model.terms import INFINITY, ONE, Term, renewed

if TYPE_CHECKING:
    from dpexact.kernel.scope import Scope


@lru_cache(maxsize=256)
def is_concrete(items: Term) -> bool:
    return all(item.op != "each" for item in items.args)


def item_length(item: Term) -> Term:
    if item.op != "each":
        return ONE
    return INFINITY if item.args[3] is INFINITY else add(item.args[3], neg(item.args[2]), 1)


@lru_cache(maxsize=256)
def length(items: Term) -> Term:
    lengths = [item_length(item) for item in items.args]
    return INFINITY if INFINITY in lengths else add(*lengths)


def entry(items: Term, position: Term, scope: Scope) -> Term:
    """The number at a position, counted from 1."""
    if is_concrete(items) and (at := int_of(position)) is not None and 0 < at <= len(items.args):
        return items.args[at - 1]
    if scope.decide(position, POS):
        for item in items.args:
            size = item_length(item)
            if size is INFINITY or scope.decide(sub(size, position), NONNEG):
                if item.op != "each":
                    return item
                return put(item.args[0], {item.args[1]: add(item.args[2], position, -1)})
            position = sub(position, size)
    raise Undefined("an index is outside its vector")


def starts(items: Term) -> list[Term]:
    """The position of each item's first number, and the position after the last."""
    found = [ONE]
    for item in items.args:
        found.append(add(found[-1], item_length(item)))
    return found


def combined(op: str, items: Term) -> Term:
    """The sum or the product of a vector's numbers, as a term."""
    parts = [Term(op, *item.args) if item.op == "each" else item for item in items.args]
    return add(*parts) if op == "sum" else mul(*parts)


def mapped(items: Term, change: Callable[[Term, Term], Term]) -> Term:
    """The vector of change(number, position)."""
    found = []
    for item, start in zip(items.args, starts(items), strict=False):
        if item.op == "each":
            body, old, low, high = item.args
            index = renewed(old)
            value = change(put(body, {old: index}), add(start, index, neg(low)))
            found.append(Term("each", value, index, low, high))
        else:
            found.append(change(item, start))
    return vector(found)
