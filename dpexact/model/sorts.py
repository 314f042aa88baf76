"""What sort of thing a term stands for."""

from typing import Literal

from dpexact.model.laws import is_process, is_vector, values_of
from dpexact.model.terms import EVENTS, Term

# A point is a draw from an abstract measure: it lies in sets and ties with others, and may be
# used as a number, since all measures live on the real line.
Sort = Literal["number", "point", "vector", "measure", "set", "event", "law"]

_ARITHMETIC = frozenset({"add", "mul", "neg", "div", "pow"})
_SETS = frozenset({"meet", "union", "complement", "points", "interval"})
_OF_SYMBOL: dict[str, Sort] = {
    "measure": "measure",
    "nonatomic": "measure",
    "set": "set",
    "point": "point",
}


def sort_of(term: Term) -> Sort:
    op, args = term.op, term.args
    if op == "sym":
        return _OF_SYMBOL.get(args[0].kind, "number")
    if op in _ARITHMETIC:
        return _sort_of_arithmetic(term)
    if op in ("named", "given", "sum", "E"):
        inner = sort_of(args[0])
        return "number" if inner == "point" and op in ("sum", "E") else inner
    if op == "draw":
        if args[1].op == "law":
            return "vector" if is_vector(term) else "measure" if is_process(term) else "number"
        return "vector" if simplex_base(args[1]) else "point"
    if op == "law":
        return "law" if is_vector(term) or is_process(term) else "measure"
    if op in ("vec", "each"):
        return "vector"
    if op in _SETS:
        return "set"
    return "event" if op in EVENTS else "measure" if op == "delta" else "number"


def simplex_base(measure: Term) -> Term | None:
    """The Dirichlet law under a process whose atoms are vectors, however deep it lies."""
    if measure.op == "named":
        return simplex_base(measure.args[0])
    if measure.op == "draw" and is_process(measure):
        base = measure.law.measure
        return base if base.op == "law" and values_of(base) == "shares" else simplex_base(base)
    return None


def _sort_of_arithmetic(term: Term) -> Sort:
    """A vector or a measure among the operands makes the whole one. Shared nodes count once."""
    visited, stack = {term}, [term]
    while stack:
        node = stack.pop()
        if node.op in _ARITHMETIC or node.op == "named":
            below = set(node.args[:1] if node.op == "named" else node.args) - visited
            visited |= below
            stack += below
        elif (sort := sort_of(node)) in ("vector", "measure"):
            return sort
    return "number"
