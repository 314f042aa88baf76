"""Random variables declared from Python, and finding them again in the engine's answers."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from dpexact.api.vectors import guarded
from dpexact.language.vectors import length
from dpexact.model.algebra import sub
from dpexact.model.positions import linear
from dpexact.model.terms import ONE, ZERO, Name, Term, substitute, walk
from dpexact.report.symbols import SympySymbol


@dataclass(frozen=True, eq=False)
class Variable(Name):
    """A name that knows its law as declared. A family's law may mention its `index`."""

    law: Term = ZERO
    index: Term | None = None
    variants: dict[Term, Variable] = field(default_factory=dict, repr=False)

    def __deepcopy__(self, _: Any) -> Variable:
        return self

    def at(self, *index: Term) -> Term:
        """The variable, or the family's member at an index."""
        if self.index is None:
            return Term("draw", self, self.law)
        position = linear(index[0])
        return Term("draw", self, substitute(self.law, {self.index: position}), position)

    def moved(self, values: Mapping[Term, Term]) -> Variable:
        """With other parameters it is another variable, and the same one every time."""
        law = moved(self.law, {key: value for key, value in values.items() if key != self.index})
        if law is self.law:
            return self
        parts = tuple((name, *[moved(end, values) for end in ends]) for name, *ends in self.parts)
        return self.variants.setdefault(law, Variable(self.text, parts, law=law, index=self.index))


def moved(term: Term, values: Mapping[Term, Term]) -> Term:
    """The term with other values for its parameters, in its variables' laws too."""

    def remake(op: str, *args: Any) -> Term:
        if op == "draw" and isinstance(args[0], Variable):
            return Term(op, args[0].moved(values), *args[1:])
        return Term(op, *args)

    return substitute(term, values, remake)


def restored(term: Term) -> Term:
    """A term whose random variables are written as the user declared them."""
    done: dict[Term, Term] = {}

    def visit(node: Any) -> Any:
        if type(node) is not Term or not node.names:
            return node
        if node not in done:
            done[node] = restore(node.op, *node.args)
        return done[node]

    def restore(op: str, first: Any, *rest: Any) -> Term:
        if op == "draw" and isinstance(first, Variable):
            return first.at(*map(visit, rest[1:]))
        if op == "part":
            return _part(visit(first), visit(rest[0]))
        return Term(op, visit(first), *map(visit, rest))

    return visit(term)


def _part(draw: Term, position: Term) -> Term:
    """The engine holds a Beta or Binomial variable as the first of two parts."""
    name, *parameters = draw.args[1].args
    if name in ("Dirichlet", "Multinomial"):
        if not _is_guarded(position):
            position = guarded(linear(position), length(parameters[-1]))
        return Term("part", draw, position)
    if name == "Categorical":
        return Term("indicator", Term("rel", "=", draw, position))
    return draw if position is ONE else sub(parameters[0] if name == "Binomial" else 1, draw)


def _is_guarded(position: Term) -> bool:
    """Whether a symbolic position has a range check, or a binder that keeps it in range."""
    if any(not isinstance(symbol.args[0], SympySymbol) for symbol in position.free):
        return True
    return bool(position.free) and any(node.op == "within" for node in walk(position))
