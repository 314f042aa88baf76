"""Nodes built only from operands of the right sorts and lengths."""

from collections.abc import Sequence

from dpexact.language.grammar import Node
from dpexact.language.sizes import rational
from dpexact.language.vectors import require_same_length
from dpexact.model.sorts import Sort, bare, length, sort
from dpexact.model.terms import ONE, Term

VALUES: tuple[Sort, ...] = ("number", "vector", "measure")
_SORT_FIXES = {
    ("event", "number"): "use P[...] for its probability, or indicator(...)",
    ("measure", "number"): "apply it to a set, as in F(A), or take mean(F)",
    ("set", "number"): "measure it, as in F(A)",
    ("vector", "number"): "take one part of it",
    ("number", "event"): "compare it with something, and part events with commas",
    ("number", "set"): "write an interval (a, b] or a finite set {a}; commas part events",
    ("number", "measure"): "use a law such as Normal(0, 1), a declared measure or delta(x)",
}


def require(term: Term, node: Node, *sorts: Sort) -> Term:
    found = sort(term)
    if found in sorts:
        return term
    fix = _SORT_FIXES.get((found, sorts[0]), f"write {_a(sorts[0])}")
    if bare(term).op == "beta" and sorts[0] == "measure":
        fix = "Beta(a, b) is a law only after `~` and inside DP(...), so write it there"
    if found == "law":
        fix = f"draw a variable from it, as in `V ~ {node}`, and use that"
    raise node.error(f"`{node}` is {_a(found)}, where {_a(sorts[0])} is due; {fix}")


def _a(noun: str) -> str:
    return f"an {noun}" if noun == "event" else f"a {noun}"


def conjunction(events: Sequence[Term]) -> Term:
    return events[0] if len(events) == 1 else Term("and", *events)


def conjuncts(event: Term) -> Sequence[Term]:
    event = bare(event)
    return event.args if event.op == "and" else [event]


def alike(left: Term, right: Term, node: Node) -> tuple[Term, Term]:
    """Two sides of one sort and length. A number matches a vector of one part."""
    if {sort(left), sort(right)} == {"number", "vector"} and length(left) is length(right) is ONE:
        left, right = (x if sort(x) == "vector" else Term("vec", x) for x in (left, right))
    if sort(left) != sort(right):
        sides = f"{_a(sort(left))} with {_a(sort(right))}"
        raise node.error(f"`{node}` compares {sides}; make both sides of one sort")
    require_same_length(length(left), length(right), node)
    return left, right


def comparison(sign: str, left: Term, right: Term, node: Node) -> Term:
    left, right = alike(left, right, node)
    if sign not in ("=", "!=") and sort(left) != "number":
        raise node.error(f"`{sign}` compares numbers, not {sort(left)}s; compare one at a time")
    return Term("rel", sign, left, right)


def product_of(factors: list[Term], node: Node) -> Term:
    return factors[0] if len(factors) == 1 else arithmetic("mul", factors, node)


def arithmetic(op: str, operands: list[Term], node: Node) -> Term:
    sorts = [sort(operand) for operand in operands]
    measures = sorts.count("measure")
    if measures and op == "add" and measures < len(sorts):
        raise node.error(f"`{node}` adds a measure to something else; a point mass is delta(x)")
    if measures and op != "add" and (measures > 1 or "vector" in sorts):
        raise node.error(f"`{node}` scales a measure by more than a number; apply it to a set")
    lengths = [length(operand) for operand in operands if sort(operand) == "vector"]
    for other in lengths[1:]:
        require_same_length(lengths[0], other, node)
    return Term(op, *operands)


def checked_index(term: Term, node: Node, whole: bool) -> Term:
    if term.names:
        fix = "sum over its values with indicator(...)"
        raise node.error(f"`{node}` is random, and an index or a range cannot be; {fix}")
    if whole and not _may_be_whole(term):
        fix = "use whole numbers and parameters declared `natural`"
        raise node.error(f"`{node}` need not be an integer, as an index or a range must; {fix}")
    return term


def _may_be_whole(term: Term) -> bool:
    value = rational(term)
    if value is not None:
        return value.denominator == 1
    return all(symbol.args[0].kind == "integer" for symbol in term.free)
