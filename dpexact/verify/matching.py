"""Instances of a statement: other values for its parameters, other variables of the same law."""

from collections.abc import Iterator, Sequence
from itertools import combinations, permutations
from typing import Any

from dpexact.derive.context import Context
from dpexact.derive.laws.tails import moments_of
from dpexact.derive.probability.engine import new_context
from dpexact.kernel.budget import spend
from dpexact.kernel.facts import NONZERO, is_integer
from dpexact.kernel.normal import expanded
from dpexact.kernel.signs import range_facts
from dpexact.model.algebra import build, put
from dpexact.model.errors import Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import BINDERS, Name, Term, substitute, walk
from dpexact.verify.domains import is_true

# Sends symbols and draws to terms, and the name of a family that is used whole to another.
Binding = dict[Any, Any]


def plain(term: Term) -> Term:
    """A term without spelling, with its arithmetic in order."""
    done: dict[Term, Term] = {}

    def visit(node: Term) -> Term:
        if node not in done:
            if node.op in ("named", "within"):
                done[node] = visit(node.meaning)
            else:
                args = [visit(arg) if type(arg) is Term else arg for arg in node.args]
                try:
                    done[node] = build(node.op, *args)
                except Undefined:
                    done[node] = Term(node.op, *args)
        return done[node]

    return visit(term)


class Pattern:
    def __init__(self, statement: Term, assumptions: Sequence[Term] = ()) -> None:
        self.statement, self.assumptions = statement, assumptions
        draws = self.draws = [t for t in walk(plain(statement)) if t.op == "draw"]
        names = [draw.name for draw in draws]
        # A variable that stands once may become any other; a family used more widely stays one.
        self.whole = {
            d.name for d in draws if names.count(d.name) > 1 or not d.free <= statement.free
        }

    def matches(
        self, pattern: Term, target: Term, binding: Binding, bound: Binding | None = None
    ) -> Iterator[Binding]:
        spend(5)
        bound = bound or {}
        if pattern.op == "sym":
            if pattern in bound or target.free.isdisjoint(bound.values()):
                known = bound.get(pattern) or binding.get(pattern)
                if known is target or known is None and _may_stand_for(pattern, target):
                    yield binding if known else binding | {pattern: target}
        elif pattern.op != target.op:
            return
        elif pattern.op == "draw":
            yield from self._draws(pattern, target, binding, bound)
        elif len(pattern.args) != len(target.args):
            return
        elif pattern.op in BINDERS:
            inside = bound | {pattern.variable: target.variable}
            if pattern.op != "limit" or pattern is target:
                yield from self._all(pattern.args, target.args, binding, inside)
        elif pattern.op in ("add", "mul") and len(pattern.args) <= 5:
            for order in permutations(target.args):
                yield from self._all(pattern.args, order, binding, bound)
        else:
            yield from self._all(pattern.args, target.args, binding, bound)

    def _all(
        self, patterns: Sequence[Any], targets: Sequence[Any], binding: Binding, bound: Binding
    ) -> Iterator[Binding]:
        if not patterns:
            yield binding
        elif type(patterns[0]) is Term and type(targets[0]) is Term:
            for extended in self.matches(patterns[0], targets[0], binding, bound):
                yield from self._all(patterns[1:], targets[1:], extended, bound)
        elif patterns[0] == targets[0]:
            yield from self._all(patterns[1:], targets[1:], binding, bound)

    def _draws(
        self, pattern: Term, target: Term, binding: Binding, bound: Binding
    ) -> Iterator[Binding]:
        name = pattern.name
        if name in self.whole:
            if (
                len(pattern.args) == len(target.args)
                and binding.get(name, target.name) is target.name
            ):
                yield from self._all(
                    pattern.args[1:],
                    target.args[1:],
                    binding | {name: target.name} | self._seen(pattern, bound),
                    bound,
                )
        elif name in binding:
            yield from [binding] if binding[name] is target else []
        elif target.free.isdisjoint(bound.values()) and (
            len(pattern.args) == 2 or all(index.op == "num" for index in pattern.indices)
        ):
            yield from self.matches(pattern.law, target.law, binding | {name: target}, bound)

    @staticmethod
    def _seen(draw: Term, bound: Binding) -> Binding:
        """Laws are compared at one index, which speaks for the whole family only if it is bound."""
        running = len(draw.args) == 3 and draw.index in bound
        return {("drawn", draw.name if running else draw): True}

    def instance(self, binding: Binding, context: Context) -> Term | None:
        """The statement under a binding, if that keeps its domain and its joint law."""
        symbols = {key: value for key, value in binding.items() if type(key) is Term}
        targets = [value for key, value in binding.items() if type(key) is Name]
        for draw in self.draws:
            name = draw.name
            if (
                name in self.whole
                and name in binding
                and not {("drawn", name), ("drawn", draw)} & binding.keys()
            ):
                return None
        if not all(_are_independent(*pair, context) for pair in combinations(targets, 2)):
            return None
        if not all(_is_within(symbol, value, context) for symbol, value in symbols.items()):
            return None
        if not all(is_true(substitute(event, symbols), context) for event in self.assumptions):
            return None
        return renamed(substitute(self.statement, symbols), binding)


def renamed(term: Term, binding: Binding) -> Term:
    """Put in the variables of a binding; those that it leaves out become new ones."""
    done: dict[Term, Term] = {}
    names = dict(binding)

    def visit(node: Term) -> Term:
        if node not in done:
            args = [visit(arg) if type(arg) is Term else arg for arg in node.args]
            if node.op == "draw":
                args[0] = names.setdefault(args[0], Name(node.name.text, node.name.parts))
            done[node] = (
                args[0] if node.op == "draw" and type(args[0]) is Term else Term(node.op, *args)
            )
        return done[node]

    return visit(term)


def _may_stand_for(variable: Term, target: Term) -> bool:
    symbol = variable.symbol
    if target.names or sort_of(target) != sort_of(variable):
        return False
    is_family = target.op == "sym" and target.symbol.family
    if sort_of(variable) != "measure":
        return bool(symbol.family == is_family)
    if target.op not in ("sym", "law") or moments_of(target) < symbol.moments:
        return False
    return symbol.kind == "measure" or target.op == "sym" and target.symbol.kind == "nonatomic"


def _is_within(variable: Term, value: Term, context: Context) -> bool:
    symbol = variable.symbol
    if value is variable or sort_of(variable) != "number":
        return True
    value = value if symbol.family else expanded(context.evaluate(value), context)
    if symbol.kind == "integer" and not is_integer(value):
        return False
    return all(
        context.holds(put(gap, {variable: value}), signs)
        for gap, signs in range_facts(variable, new_context())
    )


def _are_independent(first: Term | Name, second: Term | Name, context: Context) -> bool:
    """Whether two targets are different variables."""
    names = [target.name if isinstance(target, Term) else target for target in (first, second)]
    if names[0] is not names[1]:
        return True
    if isinstance(first, Term) and isinstance(second, Term) and len(first.args) == 3:
        return context.holds(first.index - second.index, NONZERO)
    return False
