"""The built-in functions, moments, sums, limits and integrals."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from dpexact.language import patterns
from dpexact.language.grammar import Node
from dpexact.language.scope import Value
from dpexact.language.sizes import rational
from dpexact.language.vectors import element, elements, require_same_length
from dpexact.model.errors import InputError
from dpexact.model.sorts import Sort, length, sort
from dpexact.model.terms import EULER_E, ONE, PI, Term, fresh, num

if TYPE_CHECKING:
    from dpexact.language.formulas import Reader

MAX_LISTED = 10_000  # parts of a vector that max, min or independent takes one by one
CONSTANTS = {"pi": PI, "π": PI, "e": EULER_E, "EulerGamma": Term("euler")}
SET_OPERATIONS = {"union": "union", "intersection": "meet"}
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

    def numbers(self, usage: str, conditions: bool = False) -> list[Term]:
        """As many numbers as `usage` names."""
        count = usage.count(",") + 1
        return [*map(self.reader.number, self.arguments(usage, count, count, conditions))]

    def one(self, usage: str, *sorts: Sort, conditions: bool = False) -> Term:
        return self.reader.read(self.arguments(usage, 1, 1, conditions)[0], *sorts)

    def variable(self, node: Node, *sorts: Sort) -> Term:
        """An argument whose law matters, where the function Beta is surely a slip."""
        term = self.reader.read(node, *sorts)
        if term.op == "beta" and not term.names:
            fix = f"declare `V ~ {node}` and use V"
            raise node.error(f"`{node}` is a number here, not a law; {fix}")
        return term

    def conditions(self) -> list[Term]:
        return self.reader.conditions(self.group.given)

    def listed(self, vector: Term) -> list[Term]:
        size = length(vector)
        if size.op != "num" or not 0 < size.args[0] <= MAX_LISTED:
            raise self.error(f"{self.name} takes from 1 to {MAX_LISTED:,} parts; fix their number")
        return elements(vector)


def _plain(op: str, usage: str, *leading: Term) -> Callable[[Call], Term]:
    return lambda call: Term(op, *leading, *call.numbers(usage))


def _gamma(call: Call) -> Term:
    if len(call.group.parts) == 2:
        raise call.error("Gamma(shape, rate) is a law only after `~` and inside DP(...)")
    return Term("gamma", *call.numbers("x"))


def _polygamma(call: Call) -> Term:
    order, argument = call.numbers("order, x")
    value = rational(order)
    if not isinstance(value, int) or not 0 <= value <= 1000:
        raise call.error("the order of polygamma must be one of the numbers 0, 1, ..., 1000")
    return Term("polygamma", num(value), argument)


def _psi(call: Call) -> Term:
    return FUNCTIONS["polygamma" if len(call.group.parts) == 2 else "digamma"](call)


def _extreme(op: str, call: Call) -> Term:
    return Term(op, *call.listed(call.reader.vector(call.arguments("x, y, ...", 1, None))))


def _distinct(call: Call) -> Term:
    return Term("distinct", call.reader.vector(call.arguments("x[1..n]", 1, None)))


def _of_sets(op: str, call: Call) -> Term:
    return Term(op, *[call.reader.read(node, "set") for node in call.arguments("A, B", 2, None)])


def _event(call: Call, conditions: bool) -> Term:
    return call.reader.event(call.arguments("event, ...", 1, None, conditions))


def _expectation(call: Call) -> Term:
    body = call.one("X | conditions", "number", "vector", "measure", conditions=True)
    return Term("E", body, *call.conditions())


def _moment(op: str, usage: str, call: Call) -> Term:
    return Term(op, *call.numbers(usage, conditions=True), *call.conditions())


def _correlation(call: Call) -> Term:
    covariance = _moment("Cov", "X, Y", call)
    variances = [Term("Var", x, *covariance.args[2:]) for x in covariance.args[:2]]
    return Term("div", covariance, Term("sqrt", Term("mul", *variances)))


def _density(call: Call) -> Term:
    """density(X, t | conditions), or density(X | conditions, t)."""
    nodes, given = list(call.arguments("X, t", 1, 2, conditions=True)), list(call.group.given)
    if len(nodes) == 1 and len(given) > 1:
        nodes.append(given.pop())
    if len(nodes) == 1:
        raise call.misuse("X, t")
    variable = call.variable(nodes[0], "number", "vector")
    point = call.reader.read(nodes[1], sort(variable))
    require_same_length(length(variable), length(point), call.node)
    return Term("density", variable, point, *call.reader.conditions(given))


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
        return reader.read(body, "number", *(("vector", "measure") if op == "sum" else ()))
    binder, variable, *domain = _range(op, call, ranges[0])
    with reader.scope.binding({variable.args[0].name: Value(variable)}):
        inner = _over_ranges(op, call, body, ranges[1:])
    if variable in length(inner).free:
        raise body.error(f"the length of `{body}` changes from term to term; keep it fixed")
    return Term(binder, inner, variable, *domain)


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
    ones = []
    for target in coordinates:
        if target.indices:
            raise target.node.error(f"`{target.node}` is no coordinate; write x or x[1..m]")
        ones.append(Term("each", ONE, fresh("j", "integer"), *target.span) if target.span else ONE)
    law = Term("law", "Dirichlet", Term("vec", *ones))
    draw = Term("draw", patterns.vector_name(coordinates), law)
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
    target = reader.bound(end)
    if target.names or symbol in target.free:
        raise end.error(f"`{end}` is random or moves with {name}; give a fixed target")
    in_force = [event for line in reader.scope.context for event in line.assumptions]
    domain = [event for event in in_force if symbol in event.free]
    return Term("limit", reader.number(body), symbol, target, *domain)


def _misplaced(call: Call) -> Term:
    keyword = STATEMENTS.get(call.name.first.text)
    home = f"{keyword} {call.node}" if keyword else f"integral(f, {call.node})"
    raise call.error(f"`{call.name}` cannot be part of a formula; write `{home}`")


_BY_SPELLINGS: dict[str, Callable[[Call], Term]] = {
    "E": _expectation,
    "Var var": partial(_moment, "Var", "X"),
    "Cov cov": partial(_moment, "Cov", "X, Y"),
    "Corr corr": _correlation,
    "sd SD": lambda call: Term("sqrt", _moment("Var", "X", call)),
    "P Pr": lambda call: Term("P", _event(call, True), *call.conditions()),
    "density": _density,
    "indicator": lambda call: Term("indicator", _event(call, False)),
    "sum Σ": partial(_series, "sum"),
    "prod Π": partial(_series, "prod"),
    "each": _each,
    "integral": _integral,
    "limit lim": _limit,
    "mean": lambda call: Term("mean", call.one("F", "measure")),
    "delta δ": _plain("delta", "x"),
    "distinct": _distinct,
    "Gamma gamma Γ": _gamma,
    "loggamma lgamma": lambda call: Term("log", Term("gamma", *call.numbers("x"))),
    "Beta beta B": _plain("beta", "a, b"),
    "betainc": _plain("betainc", "x, a, b"),
    "gammainc": _plain("gammainc", "a, x"),
    "digamma": _plain("polygamma", "x", num(0)),
    "trigamma": _plain("polygamma", "x", num(1)),
    "polygamma": _polygamma,
    "psi ψ": _psi,
    "rising": _plain("rising", "a, n"),
    "binomial": _plain("binomial", "n, k"),
    "factorial": _plain("factorial", "n"),
    "log ln": _plain("log", "x"),
    **{op: _plain(op, "x") for op in ("exp", "sqrt", "abs")},
    **{op: partial(_extreme, op) for op in ("max", "min")},
    **{name: partial(_of_sets, op) for name, op in SET_OPERATIONS.items()},
    " ".join(["simplex", "surface", *STATEMENTS]): _misplaced,
}
FUNCTIONS = {name: read for names, read in _BY_SPELLINGS.items() for name in names.split()}
