"""Derived vectors, part by part."""

from collections.abc import Callable, Iterator

from dpexact.derive.context import Context, Evaluator
from dpexact.kernel import vectors
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NIL
from dpexact.kernel.ranges import joined
from dpexact.model.algebra import put
from dpexact.model.terms import ONE, Term


def entry(items: Term, position: Term, context: Context) -> Term:
    """The number at a position of a derived vector, counted from 1."""
    number = vectors.entry(items, position, context)
    return number if vectors.is_concrete(items) else context.settle(number)


def part_by_part(function: Callable[..., Term], values: list[Term], context: Context) -> Term:
    """The vector of function(context, *numbers). A number stands for every part."""
    lengths = [vectors.length(value) for value in values if value.op == "vec"]
    if not lengths:
        return function(context, *values)
    for other in lengths[1:]:
        if other is not lengths[0]:
            demand(other - lengths[0], NIL, context, "two vectors differ in length")

    def at(position: Term, inner: Context) -> Term:
        numbers = [entry(v, position, inner) if v.op == "vec" else v for v in values]
        return function(inner, *numbers)

    return context.over_range("each", at, ONE, lengths[0])


def apply(run: Evaluator, function: Callable[..., Term], values: list[Term]) -> Term:
    """Apply a function of numbers, part by part where some values are vectors."""
    if all(value.op != "vec" for value in values):
        return function(run, *values)
    return part_by_part(lambda inner, *xs: function(run.within(inner), *xs), values, run.context)


def closed_range(op: str, body: Term, index: Term, low: Term, high: Term, context: Context) -> Term:
    """`over_range`, for a body that is already derived."""
    return context.over_range(op, lambda j, inner: inner.settle(put(body, {index: j})), low, high)


def folded(op: str, items: Term, context: Context) -> Term:
    """The sum or the product of a vector's numbers."""

    def of(item: Term) -> Term:
        return closed_range(op, item.body, item.variable, *item.ends, context)

    return joined(op, [of(item) if item.op == "each" else item for item in items.args])


def numbers_of(value: Term, context: Context) -> Iterator[tuple[Term, Context]]:
    """A number, or each item of a vector or body of a run, with the context in which it stands."""
    for item in value.args if value.op == "vec" else [value]:
        yield context.enter(item)[::2] if item.op == "each" else (item, context)


def sum_of(run: Term, rest: Term, rule: Callable[[Term, Context], Term], context: Context) -> Term:
    body, variable, low, high = run.args

    def at(index: Term, inner: Context) -> Term:
        return rule(rest * inner.settle(put(body, {variable: index})), inner)

    return context.over_range("sum", at, low, high)


def coordinates(point: Term, shapes: Term) -> Term:
    """A point of the simplex as the vector of its parts."""
    return vectors.mapped(shapes, lambda _, at: Term("coordinate", point, at, shapes))
