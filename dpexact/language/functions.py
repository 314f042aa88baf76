"""The built-in functions, moments, sums, limits and integrals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from dpexact.language import patterns
from dpexact.language.grammar import Node
from dpexact.language.scope import Value
from dpexact.language.vectors import element, elements
from dpexact.model import checked, functions
from dpexact.model.errors import InputError
from dpexact.model.sorts import length, sort
from dpexact.model.terms import CONDITIONS_FROM, ONE, Term, fresh, num

if TYPE_CHECKING:
    from dpexact.language.formulas import Reader

MAX_LISTED = 10_000  # parts of a vector that max, min or independent takes one by one
_OPS = {name: op for op, function in functions.FUNCTIONS.items() for name in function.names.split()}
CONSTANTS = {name: Term(op) for name, op in _OPS.items() if not functions.FUNCTIONS[op].parameters}
SET_OPERATIONS = [name for name, op in _OPS.items() if op in ("union", "meet")]
STATEMENTS = {"same_law": "claim", "independent": "claim", "law": "show"}


@dataclass(frozen=True)
class Call:
    reader: Reader
    name: Node
    group: Node

    @property
    def node(self) -> Node:
        return Node("run", self.name.first, self.group.last)

    def error(self, message: str) -> InputError:
        return self.name.error(message)

    def misuse(self, usage: str) -> InputError:
        return self.error(f"`{self.node}` does not fit; write {self.name}({usage})")

    def arguments(
        self, usage: str, least: int, most: int | None, conditions: bool = False
    ) -> Sequence[Node]:
        group = self.group
        if group.brackets not in ("()", "[]"):
            raise group.error(f"the brackets of `{self.node}` must be (...) or [...]")
        count = len(group.parts)
        if not least <= count <= (most or count) or (group.given and not conditions):
            raise self.misuse(usage)
        return group.parts

    def applied(self, op: str) -> Term:
        function = functions.FUNCTIONS[op]
        conditions = op in CONDITIONS_FROM or op == "law_of"
        nodes = self.arguments(function.parameters, *function.arity, conditions)
        return self.reader.apply(op, nodes, self.group.given)

    def variable(self, node: Node) -> Term:
        """An argument whose law matters, where the function Beta is surely a slip."""
        term = self.reader.term(node)
        if term.op == "beta" and not term.names:
            fix = f"declare `V ~ {node}` and use V"
            raise node.error(f"`{node}` is a number here, not a law; {fix}")
        return term

    def listed(self, vector: Term) -> list[Term]:
        size = length(vector)
        if size.op != "num" or not 0 < size.args[0] <= MAX_LISTED:
            raise self.error(f"{self.name} takes from 1 to {MAX_LISTED:,} parts; fix their number")
        return elements(vector)


def _gamma(call: Call) -> Term:
    if len(call.group.parts) == 2:
        raise call.error("Gamma(shape, rate) is a law only after `~` and inside DP(...)")
    return call.applied("gamma")


def _polygamma(order: int, call: Call) -> Term:
    return checked.apply("polygamma", num(order), call.reader.term(call.arguments("x", 1, 1)[0]))


def _psi(call: Call) -> Term:
    return call.applied("polygamma") if len(call.group.parts) == 2 else _polygamma(0, call)


def _extreme(op: str, call: Call) -> Term:
    return checked.apply(op, *call.listed(call.reader.vector(call.arguments("x, y, ...", 1, None))))


def _distinct(call: Call) -> Term:
    return checked.apply("distinct", call.reader.vector(call.arguments("x[1..n]", 1, None)))


def _of_event(op: str, call: Call) -> Term:
    event = call.reader.event(call.arguments("event, ...", 1, None, op in CONDITIONS_FROM))
    return checked.apply(op, event, given=call.reader.conditions(call.group.given))


def _correlation(call: Call) -> Term:
    covariance = call.applied("Cov")
    variances = [Term("Var", x, *covariance.args[2:]) for x in covariance.args[:2]]
    return Term("div", covariance, Term("sqrt", Term("mul", *variances)))


def _density(call: Call) -> Term:
    """density(X, t | conditions), or density(X | conditions, t)."""
    nodes, given = list(call.arguments("X, t", 1, 2, conditions=True)), list(call.group.given)
    if len(nodes) == 1 and len(given) > 1:
        nodes.append(given.pop())
    if len(nodes) == 1:
        raise call.misuse("X, t")
    operands = call.variable(nodes[0]), call.reader.term(nodes[1])
    return checked.apply("density", *operands, given=call.reader.conditions(given))


def _series(op: str, call: Call) -> Term:
    body, *ranges = call.arguments("f, j = 1..k", 1, None)
    if ranges:
        return _over_ranges(op, call, body, ranges)
    vector, index = call.reader.term(body), fresh("j", "integer")
    if sort(vector) != "vector":
        raise call.misuse("f, j = 1..k")
    return Term(op, element(vector, index), index, ONE, length(vector))


def _each(call: Call) -> Term:
    body, *ranges = call.arguments("f, j = 1..k", 2, 2)
    return Term("vec", _over_ranges("each", call, body, ranges))


def _over_ranges(op: str, call: Call, body: Node, ranges: Sequence[Node]) -> Term:
    """The first range is the outermost, so that later ones may mention its variable."""
    reader = call.reader
    if not ranges:
        return reader.term(body)
    binder, variable, *domain = _range(op, call, ranges[0])
    with reader.scope.binding({variable.symbol.name: Value(variable)}):
        inner = _over_ranges(op, call, body, ranges[1:])
    return checked.binder(binder, inner, variable, *domain)


def _range(op: str, call: Call, node: Node) -> tuple[str, Term, *tuple[Term, ...]]:
    reader, name = call.reader, node.parts[0].name
    if op == "integral" and node.kind == "draws" and name:
        return "against", fresh(name, "point"), reader.read(node.parts[1], "measure")
    signs = [sign.text for sign in node.signs]
    if not name or signs not in (["="], ["in"]) or node.parts[1].kind != "span":
        raise call.misuse("f, x = 0..s" if op == "integral" else "f, j = 1..k")
    if op == "integral":
        return op, fresh(name), *map(reader.bound, node.parts[1].parts)
    return op, fresh(name, "integer"), *reader.span(node.parts[1])


def _integral(call: Call) -> Term:
    body, *ranges = call.arguments("f, x = 0..s", 2, None)
    shape, group = ranges[0].call or ("", body)
    if shape not in ("simplex", "surface") or len(ranges) > 1:
        return _over_ranges("integral", call, body, ranges)
    nodes = Call(call.reader, ranges[0].parts[0], group).arguments("x, y, z", 1, None)
    coordinates = patterns.read_targets(call.reader, nodes)
    for target in coordinates:
        if target.indices:
            raise target.node.error(f"`{target.node}` is no coordinate; write x or x[1..m]")
    draw = checked.simplex_point(patterns.vector_name(coordinates))
    with call.reader.scope.binding(patterns.parts(coordinates, draw, ())):
        return Term(shape, call.reader.number(body), draw)


def _limit(call: Call) -> Term:
    body, approach = call.arguments("f, k -> oo", 2, 2)
    if approach.kind != "tends" or not approach.parts[0].name:
        raise call.misuse("f, k -> oo")
    reader, (name, end) = call.reader, approach.parts
    meaning = reader.scope.names.get(name.first.text)
    symbol = meaning.term if isinstance(meaning, Value) else ONE
    if symbol not in reader.scope.parameters or sort(symbol) != "number":
        fix = f"declare it first, as in `let {name} natural` or `let {name} > 0`"
        raise name.error(f"limit moves a declared parameter, and `{name}` is not one; {fix}")
    in_force = [event for line in reader.scope.context for event in line.assumptions]
    return checked.limit(reader.term(body), symbol, reader.bound(end), in_force)


def _misplaced(call: Call) -> Term:
    keyword = STATEMENTS.get(call.name.first.text)
    home = f"{keyword} {call.node}" if keyword else f"integral(f, {call.node})"
    raise call.error(f"`{call.name}` cannot be part of a formula; write `{home}`")


# The model's functions whose arguments are not simply their operands.
_READERS: dict[str, Callable[[Call], Term]] = {
    "gamma": _gamma,
    "distinct": _distinct,
    "density": _density,
    **{op: partial(_extreme, op) for op in ("max", "min")},
    **{op: partial(_of_event, op) for op in ("P", "indicator")},
}
# Binders, and names for what is written with other functions.
_OTHERS: dict[str, Callable[[Call], Term]] = {
    "sum Σ": partial(_series, "sum"),
    "prod Π": partial(_series, "prod"),
    "each": _each,
    "integral": _integral,
    "limit lim": _limit,
    "Corr corr": _correlation,
    "sd SD": lambda call: Term("sqrt", call.applied("Var")),
    "loggamma lgamma": lambda call: Term("log", call.applied("gamma")),
    "psi ψ": _psi,
    **{name: partial(_polygamma, order) for order, name in enumerate(functions.POLYGAMMAS)},
    " ".join(["simplex", "surface", *STATEMENTS]): _misplaced,
}
FUNCTIONS = {
    name: _READERS.get(op) or partial(Call.applied, op=op)
    for name, op in _OPS.items()
    if name not in CONSTANTS
} | {name: read for names, read in _OTHERS.items() for name in names.split()}
