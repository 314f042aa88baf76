"""A statement about random measures, as one about their masses on a finite partition.

The partition has m >= 2 cells. Each fixed probability measure gives them masses p[j], a point
becomes the number of its cell, and a Dirichlet process a Dirichlet vector. The p[j] are taken
positive, since moments are continuous in them. A condition on a point becomes one on its cell:
what holds on every partition holds in the limit of finer ones.
"""

from __future__ import annotations

from dpexact.derive import evaluate
from dpexact.derive.outcomes import apart
from dpexact.kernel.facts import NIL, law_name
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, int_of, mul, sub, vector
from dpexact.model.errors import Undecided
from dpexact.model.sorts import sort_of
from dpexact.model.terms import EVENTS, INFINITY, ONE, ZERO, Name, Term, fresh, num, unnamed, walk


def on_a_partition(statement: Term, scope: Scope) -> tuple[Term, Scope]:
    statement = unnamed(statement)
    values = [arg if arg.op in EVENTS else evaluate.evaluate(arg, scope) for arg in statement.args]
    points = finite_support([v for v in values if sort_of(v) in ("measure", "law")])
    if points is not None:
        return _on_points(statement, points), scope
    partition = Partition(scope, statement.free)
    if statement.op == "follows":
        parts = [partition.translated(values[0]), partition.law(values[1])]
        parts += map(partition.condition, values[2:])
    else:
        parts = [partition.translated(value) for value in values]
    if partition.as_numbers & partition.as_cells:
        raise Undecided("a variable is used both as a point and as a number")
    return Term(statement.op, *parts), partition.scope


def finite_support(measures: list[Term]) -> list[Term] | None:
    """A list of numbers that holds all the mass of some measures, if there is an evident one."""
    points: set[Term] = set()
    for measure in measures:
        for node in walk(measure, _leads_to_points):
            found = _points_of(node)
            if found is None:
                return None
            points.update(found)
    return sorted(points, key=lambda point: point.args[0]) or None


def _leads_to_points(node: Term) -> bool:
    if node.op == "law":
        return bool(node.args[0] == "DP")
    return sort_of(node) in ("measure", "point")


def _points_of(node: Term) -> list[Term] | None:
    if node.op == "delta":
        return (
            [node.args[0]]
            if node.args[0].op == "num"
            else []
            if sort_of(node.args[0]) == "point"
            else None
        )
    if node.op == "law" and node.args[0] == "Categorical":
        runs = any(item.op == "each" for item in node.args[1].args)
        return None if runs else [num(i + 1) for i in range(len(node.args[1].args))]
    if node.op == "law" and node.args[0] in ("Bernoulli", "Binomial"):
        top = 1 if node.args[0] == "Bernoulli" else int_of(node.args[1])
        return None if top is None or top > 100 else [num(i) for i in range(top + 1)]
    fixed = node.op in ("sym", "law") and sort_of(node) == "measure"
    return None if fixed else []


def _on_points(statement: Term, points: list[Term]) -> Term:
    def masses(x: Term) -> Term:
        if x.op == "law" and x.args[0] == "DP":
            return Term("law", "Dirichlet", masses(Term("mul", *x.args[1:])))
        if sort_of(x) != "measure":
            return x
        return vector(Term("mass", x, Term("points", point)) for point in points)

    count = 2 if statement.op == "follows" else len(statement.args)
    return Term(statement.op, *map(masses, statement.args[:count]), *statement.args[count:])


class Partition:
    def __init__(self, scope: Scope, symbols: frozenset[Term]) -> None:
        self.scope, self.symbols = scope, symbols
        self.size = fresh("m", "integer", low=2)
        self.index = fresh("j", "integer")
        self.fixed: dict[Term, Term] = {}  # a measure's masses, or a number's cell
        self.as_numbers: set[Name] = set()
        self.as_cells: set[Name] = set()

    def masses(self, measure: Term) -> Term:
        return vector([Term("each", self._mass(measure), self.index, ONE, self.size)])

    def law(self, law: Term) -> Term:
        if law.op != "law" or law.args[0] != "DP":
            raise Undecided("the law of a random measure must be a Dirichlet process")
        return Term("law", "Dirichlet", self.masses(law.args[1]))

    def translated(self, value: Term) -> Term:
        if value.op == "vec":
            return vector(map(self.translated, value.args))
        if value.op == "each":
            return Term("each", self.translated(value.args[0]), *value.args[1:])
        if sort_of(value) == "measure":
            return self.masses(value)
        is_point = value.op == "draw" and value.args[1].op != "law"
        if is_point or value.op in ("draw", "part") and self._whole(value).args[0] in self.as_cells:
            return self._cell(value)
        return self._number(value)

    def condition(self, condition: Term) -> Term:
        if condition.op not in EVENTS:
            return self.translated(condition)
        if condition.op == "and":
            return Term("and", *map(self.condition, condition.args))
        if condition.op == "rel" and condition.args[0] == "=":
            sides = [evaluate.evaluate(side, self.scope) for side in condition.args[1:]]
            variable, value = sorted(sides, key=lambda side: not side.names)
            if not value.names and (cells := self.translated(variable)) is not variable:
                if cells.op == "vec" and any(
                    law_name(part) != "Categorical" or part in variable.args for part in cells.args
                ):
                    raise Undecided("a condition mixes points and numbers")
                fixed = (
                    vector(map(self._cell, value.args)) if value.op == "vec" else self._cell(value)
                )
                return Term("rel", "=", cells, fixed)
        self._number(evaluate.evaluate(Term("indicator", condition), self.scope))
        return self._number(condition)

    def _number(self, term: Term) -> Term:
        self.as_numbers |= term.names
        return term

    def _mass(self, measure: Term) -> Term:
        op, args = measure.op, measure.args
        if measure is ZERO:
            return ZERO
        if op == "add":
            return add(*map(self._mass, args))
        if op == "mul":
            weight, inner = apart(measure, lambda factor: sort_of(factor) == "measure")
            return mul(self._number(weight), self._mass(inner))
        if op == "sum" and args[3] is not INFINITY:
            return Term("sum", self._mass(args[0]), args[1], *map(self._number, args[2:]))
        if op == "delta":
            return Term("indicator", Term("rel", "=", self._cell(args[0]), self.index))
        if op == "draw":
            self.as_cells.add(args[0])
            return Term("part", Term("draw", args[0], self.law(args[1]), *args[2:]), self.index)
        if op in ("sym", "law") and not measure.names and measure.free <= self.symbols:
            return Term("member", self._masses_of(measure), self.index)
        raise Undecided("this measure cannot be put on a finite partition")

    def _masses_of(self, measure: Term) -> Term:
        if measure not in self.fixed:
            family = self.fixed[measure] = fresh("p", low=0, low_open=True, family=True)
            total = Term("sum", Term("member", family, self.index), self.index, ONE, self.size)
            self.scope = self.scope.assume(sub(total, 1), NIL) or self.scope
        return self.fixed[measure]

    @staticmethod
    def _whole(point: Term) -> Term:
        return point.args[0] if point.op == "part" else point

    def _cell(self, point: Term) -> Term:
        if not point.names and point.free <= self.symbols and point.op != "each":
            if point not in self.fixed:
                self.fixed[point] = fresh("J", "integer")
                self.scope = self.scope.between(self.fixed[point], ONE, self.size)
            return self.fixed[point]
        draw = self._whole(point)
        if draw.op != "draw":
            raise Undecided("this point cannot be put on a finite partition")
        measure = draw.args[1]
        if point.op == "part":
            shapes = measure.args[-1].args
            if law_name(draw) != "Dirichlet" or len(shapes) != 2 or point.args[1] is not ONE:
                raise Undecided("this point cannot be put on a finite partition")
            measure = Term("law", "Beta", *shapes)
        self.as_cells.add(draw.args[0])
        law = Term("law", "Categorical", self.masses(measure))
        return Term("draw", draw.args[0], law, *draw.args[2:])
