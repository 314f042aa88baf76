"""From a typed term to a derived one, discharging each side condition as it is met."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from dpexact.derive import (
    cases,
    conditioning,
    events,
    functions,
    integrals,
    limits,
    measures,
    null_sets,
    variables,
)
from dpexact.derive.expansion import termwise
from dpexact.derive.rules import chose
from dpexact.kernel import vectors
from dpexact.kernel.budget import spend
from dpexact.kernel.defined import demand, demand_integer
from dpexact.kernel.facts import NIL, NONNEG
from dpexact.kernel.normal import expanded, normal
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import (
    add,
    mul,
    sub,
    vector,
)
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.mentions import kind_of
from dpexact.model.sorts import sort_of
from dpexact.model.terms import (
    INFINITY,
    ONE,
    ZERO,
    Name,
    Term,
    substitute,
)

# Gives the value that replaces a draw, a part or a member, or None to keep it.
Hook = Callable[[Term, Scope], Term | None]
_KEPT = frozenset({"num", "pi", "e", "euler", "normaliser", "table"})


def evaluate(term: Term, scope: Scope) -> Term:
    """The value of a term. Raises Undefined where it has none, and Split where that depends."""
    return Evaluator(scope)(term)


def settle(term: Term, scope: Scope, hook: Hook | None = None) -> Term:
    """Simplify a derived term that is known to be defined, after something was put into it."""
    return Evaluator(scope, checked=False, hook=hook)(term)


@dataclass(frozen=True)
class Evaluator:
    scope: Scope
    event: Term = field(default=ONE, kw_only=True)  # the indicator of where it must be defined
    checked: bool = True
    hook: Hook | None = None
    points: tuple[tuple[Term, Term], ...] = ()  # of the integrals around, each with its measure

    def __call__(self, term: Term) -> Term:
        if term.op in _KEPT:
            return term
        if self.hook is None and (scope := self.scope.widest(term)) is not self.scope:
            return self.within(scope)(term)
        key = (term, self.checked, self.hook, self.event)
        if key not in self.scope.memo:
            spend(8)
            self.scope.memo[key] = self._value(term)
        return self.scope.memo[key]

    def within(self, scope: Scope) -> Evaluator:
        return replace(self, scope=scope)

    def _value(self, term: Term) -> Term:
        if term.op in functions.FUNCTIONS:
            return self.apply(functions.FUNCTIONS[term.op], [self(arg) for arg in term.args])
        if term.op not in _FORMS:
            raise Undecided(f"there is no rule for {kind_of(term)} in this place")
        return _FORMS[term.op](self, term)

    def apply(self, function: Callable[..., Term], values: list[Term]) -> Term:
        """Apply a function of numbers, part by part where some values are vectors."""
        if all(value.op != "vec" for value in values):
            return function(self, *values)
        return part_by_part(
            lambda scope, *xs: function(self.within(scope), *xs), values, self.scope
        )

    def require(self, op: str, *args: Term | Name) -> Term:
        """A node whose side conditions hold."""
        node = Term(op, *args)
        return null_sets.checked(node, self) if self.checked else node

    def hooked(self, node: Term) -> Term:
        replacement = self.hook(node, self.scope) if self.hook else None
        return node if replacement is None else replacement

    def bounds(self, low: Term, high: Term) -> tuple[Term, Term]:
        ends = self(low), high if high is INFINITY else self(high)
        for end in ends:
            if end is not INFINITY:
                demand_integer(expanded(end, self.scope), "the end of a range")
        return ends


def entry(items: Term, position: Term, scope: Scope) -> Term:
    """The number at a position of a derived vector, counted from 1."""
    number = vectors.entry(items, position, scope)
    return number if vectors.is_concrete(items) else settle(number, scope)


def part_by_part(function: Callable[..., Term], values: list[Term], scope: Scope) -> Term:
    """The vector of function(scope, *numbers); a number among the values stands for every part."""
    lengths = [vectors.length(value) for value in values if value.op == "vec"]
    for other in lengths[1:]:
        if other is not lengths[0]:
            demand(sub(other, lengths[0]), NIL, scope, "two vectors differ in length")

    def at(position: Term, inner: Scope) -> Term:
        numbers = [entry(v, position, inner) if v.op == "vec" else v for v in values]
        return function(inner, *numbers)

    return cases.over_range("each", at, ONE, lengths[0], scope)


def _symbol(run: Evaluator, term: Term) -> Term:
    return run.scope.known_symbols.get(term, term)


def _member(run: Evaluator, term: Term) -> Term:
    family, index = run(term.args[0]), expanded(run(term.args[1]), run.scope)
    if run.checked:
        demand_integer(index, "an index")
    if family.op == "table":
        return _from_table(family, index)
    return run.hooked(Term("member", family, index))


def _from_table(table: Term, index: Term) -> Term:
    """A witness gives a family the values table(family, v1, v2, ...), repeated."""
    family, *values = table.args
    if len(values) > 1 and index.op != "num":
        raise Undecided("a witness has no value for a member at a symbolic index")
    value = values[(index.args[0] - 1) % len(values)] if len(values) > 1 else values[0]
    chose(Term("member", Term("sym", family), index), value)
    return value


def _within(run: Evaluator, term: Term) -> Term:
    index = run(term.args[1])
    low, high = run.bounds(*term.args[2:])
    for gap in [sub(index, low)] + ([] if high is INFINITY else [sub(high, index)]):
        demand(gap, NONNEG, run.scope, "an index is outside its range")
    return run(term.args[0])


def _range(run: Evaluator, term: Term) -> Term:
    body, variable, low, high = term.args

    def at(index: Term, inner: Scope) -> Term:
        return run.within(inner)(substitute(body, {variable: index}))

    ends = run.bounds(low, high)
    if term.op == "each" or not run.checked or sort_of(body) != "vector":
        return cases.over_range(term.op, at, *ends, run.scope)

    def part(position: Term, outer: Scope) -> Term:
        return cases.over_range(term.op, lambda j, s: entry(at(j, s), position, s), *ends, outer)

    size = vectors.length(termwise(at, ends[0], run.scope))  # it is the same at every index
    return cases.over_range("each", part, ONE, size, run.scope)


def _vector(run: Evaluator, term: Term) -> Term:
    values = [run(item) for item in term.args]
    return vector(
        item for value in values for item in (value.args if value.op == "vec" else [value])
    )


def _law(run: Evaluator, term: Term) -> Term:
    name, *parameters = term.args
    values = [run(parameter) for parameter in parameters]
    if name == "DP" and sort_of(values[-1]) == "law":  # its atoms are points that have coordinates
        values[-1] = Term("law", "Simplex", values[-1].args[1])
    return Term("law", name, *([mul(*values)] if name == "DP" else values))


def _cases(run: Evaluator, term: Term) -> Term:
    if not term.args:
        raise Undefined("none of its cases applies")
    chosen = events.indicator_of(term.args[1], run)
    rest = Term("cases", *term.args[2:])
    if not chosen.names:
        for condition in cases.open_indicators(chosen):
            run.scope.decide(*condition)
        chosen = normal(chosen, run.scope)
    if chosen is ONE or chosen is ZERO:
        return run(term.args[0] if chosen is ONE else rest)
    try:
        return add(mul(chosen, run(term.args[0])), mul(sub(1, chosen), run(rest)))
    except Undefined as error:
        raise Undecided(f"in one of its random cases, {error}") from None


def _pin(run: Evaluator, term: Term) -> Term:
    target = normal(run(term.args[0]), run.scope)
    if not target.names:
        raise Undecided("something that is observed has both atoms and a density")
    return Term("pin", target, run(term.args[1]), term.args[2])


def _infinite(run: Evaluator, term: Term) -> Term:
    raise Undefined("it is infinite")


_FORMS: dict[str, Callable[[Evaluator, Term], Term]] = {
    "sym": _symbol,
    "member": _member,
    "named": lambda run, term: run(term.args[0]),
    "within": _within,
    "oo": _infinite,
    "vec": _vector,
    "each": _range,
    "sum": _range,
    "prod": _range,
    "law": _law,
    "draw": lambda run, term: variables.of_draw(run, term),
    "part": lambda run, term: variables.of_part(run, term),
    "given": lambda run, term: variables.of_given(run, term),
    "coordinate": lambda run, term: Term("coordinate", *map(run, term.args)),
    "cases": _cases,
    "pin": _pin,
    "indicator": lambda run, term: events.indicator_of(term.args[0], run),
    "distinct": lambda run, term: events.distinct(run(term.args[0]), run.scope),
    "mass": lambda run, term: measures.mass(run, term),
    "mean": lambda run, term: measures.mean(run, term),
    "against": lambda run, term: measures.against(run, term),
    "integral": lambda run, term: integrals.on_interval(run, term),
    "simplex": lambda run, term: integrals.on_simplex(run, term),
    "surface": lambda run, term: integrals.on_simplex(run, term),
    "limit": lambda run, term: limits.limit_of(run, term),
    **dict.fromkeys(  # the variables of a moment are independent of the measures around it
        ("E", "P", "Var", "Cov", "density"),
        lambda run, term: conditioning.moment(replace(run, points=()), term),
    ),
}
