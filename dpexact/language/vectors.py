"""Sorts, lengths and elements, worked out once for each term."""

from dpexact.language.grammar import Node
from dpexact.language.sizes import remembered
from dpexact.model import algebra
from dpexact.model.positions import count, gap, surely_ordered
from dpexact.model.sorts import Sort, sort_of
from dpexact.model.terms import INFINITY, ONE, ZERO, Term, fresh, num, substitute
from dpexact.model.text import text

ARITHMETIC = ("add", "mul", "neg", "div", "pow")


@remembered
def sort(term: Term) -> Sort:
    """`sort_of`, with points as numbers, in constant time for a node whose operands are known."""
    if term.op == "named":
        return sort(term.args[0])
    if term.op in ARITHMETIC:
        return next((found for found in map(sort, term.args) if found != "number"), "number")
    found = sort_of(term)
    return "number" if found == "point" else found


def bare(term: Term) -> Term:
    """The term without the names that it goes by."""
    while term.op == "named":
        term = term.args[0]
    return term


def length(term: Term) -> Term:
    """The number of parts of a vector; a number has one."""
    if sort(term) != "vector":
        return ONE
    if term.op == "each":
        return count(*term.args[2:])
    if term.op == "vec":
        return _total_length(term)
    return length(next(arg for arg in term.children if sort(arg) == "vector"))


@remembered
def _total_length(vector: Term) -> Term:
    lengths = [length(item) for item in vector.args]
    return INFINITY if INFINITY in lengths else algebra.add(*lengths)


def require_same_length(left: Term, right: Term, node: Node) -> None:
    if left is not right:
        sizes = " and ".join(text(size, arrange=True) for size in (left, right))
        raise node.error(f"the lengths in `{node}` are {sizes}; make them equal")


def element(vector: Term, position: Term) -> Term:
    """The part at a position from 1, which lies within the vector."""
    if sort(vector) != "vector":
        return vector
    op, args = vector.op, vector.args
    if op == "named":
        return element(args[0], position)
    if op == "each":
        shift = gap(ONE, args[2])
        return substitute(args[0], {args[1]: shifted(position, shift)})
    if op == "vec":
        return _spliced_element(vector, position)
    if op in ARITHMETIC:
        return Term(op, *[element(arg, position) for arg in args])
    return Term(op, element(args[0], position), *args[1:])  # an expectation or a sum


def elements(vector: Term) -> list[Term]:
    """Every part of a vector whose length is a number."""
    if bare(vector).op == "vec":
        return [part for item in bare(vector).args for part in elements(item)]
    return [element(vector, num(position + 1)) for position in range(length(vector).args[0])]


def shifted(index: Term, shift: Term) -> Term:
    if index.op == shift.op == "num":
        return algebra.add(index, shift)
    return index if shift is ZERO else Term("add", index, shift)


@remembered
def _is_flat(vector: Term) -> bool:
    return all(sort(item) == "number" for item in vector.args)


def _spliced_element(vector: Term, position: Term) -> Term:
    """Where the position does not settle the item, each item is weighted by an indicator."""
    if position.op == "num" and _is_flat(vector):
        return vector.args[position.args[0] - 1]
    if len(vector.args) == 1:
        return element(vector.args[0], position)
    choices, before = [], ZERO
    for item in vector.args:
        first, last = algebra.add(before, 1), algebra.add(before, length(item))
        if surely_ordered(first, position) and surely_ordered(position, last):
            return element(item, shifted(position, algebra.neg(before)))
        choices += _choices(item, position, before)
        before = last
    return Term("add", *choices)


def _choices(item: Term, position: Term, before: Term) -> list[Term]:
    def chosen(offset: Term) -> Term:
        here = Term("indicator", Term("rel", "=", position, shifted(offset, before)))
        return Term("mul", here, element(item, offset))

    if sort(item) != "vector":
        return [chosen(ONE)]
    index = fresh("i", "integer")
    return [Term("sum", chosen(index), index, ONE, length(item))]
