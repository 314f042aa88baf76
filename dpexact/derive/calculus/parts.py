"""Derived vectors, part by part."""

from collections.abc import Callable

from dpexact.derive.context import Body, Context, Evaluator
from dpexact.kernel import vectors
from dpexact.kernel.conditions import demand
from dpexact.kernel.facts import NIL
from dpexact.model.algebra import add, mul, put, sub
from dpexact.model.terms import ONE, Term


def entry(items: Term, position: Term, context: Context) -> Term:
    """The number at a position of a derived vector, counted from 1."""
    number = vectors.entry(items, position, context)
    return number if vectors.is_concrete(items) else context.settle(number)


def part_by_part(function: Callable[..., Term], values: list[Term], context: Context) -> Term:
    """The vector of function(context, *numbers). A number stands for every part."""
    lengths = [vectors.length(value) for value in values if value.op == "vec"]
    for other in lengths[1:]:
        if other is not lengths[0]:
            demand(sub(other, lengths[0]), NIL, context, "two vectors differ in length")

    def at(position: Term, inner: Context) -> Term:
        numbers = [entry(v, position, inner) if v.op == "vec" else v for v in values]
        return function(inner, *numbers)

    return context.over_range("each", at, ONE, lengths[0])


def apply(run: Evaluator, function: Callable[..., Term], values: list[Term]) -> Term:
    """Apply a function of numbers, part by part where some values are vectors."""
    if all(value.op != "vec" for value in values):
        return function(run, *values)
    return part_by_part(lambda inner, *xs: function(run.within(inner), *xs), values, run.context)


def folded(op: str, items: Term, context: Context) -> Term:
    """The sum or the product of a vector's numbers."""
    parts = []
    for item in items.args:
        if item.op == "each":
            body, index, low, high = item.args
            item = context.over_range(op, _at(body, index), low, high)
        parts.append(item)
    return add(*parts) if op == "sum" else mul(*parts)


def _at(body: Term, variable: Term) -> Body:
    return lambda index, context: context.settle(put(body, {variable: index}))


def sum_of(run: Term, rest: Term, rule: Callable[[Term, Context], Term], context: Context) -> Term:
    body, variable, low, high = run.args

    def at(index: Term, inner: Context) -> Term:
        return rule(rest * inner.settle(put(body, {variable: index})), inner)

    return context.over_range("sum", at, low, high)


def coordinates(point: Term, shapes: Term) -> Term:
    """A point of the simplex as the vector of its parts."""
    return vectors.mapped(shapes, lambda _, at: Term("coordinate", point, at, shapes))
