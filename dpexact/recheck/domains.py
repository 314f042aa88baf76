"""Points that satisfy a statement's assumptions."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fractions import Fraction
from functools import cache, partial
from itertools import count
from typing import Any

from dpexact.model.errors import Undefined
from dpexact.model.terms import Term, walk
from dpexact.model.text import text
from dpexact.recheck.formulas import Point
from dpexact.recheck.instances import LOWER_EDGE, UPPER_EDGE, Family, near, values_of
from dpexact.recheck.numbers import Number, exact, reduced
from dpexact.recheck.runs import Run
from dpexact.recheck.trial import Unknown, current, spend


def spelled(point: Point) -> str:
    values = {name: text(x) if type(x) is Term else str(x) for name, x in point.items()}
    return ", ".join(f"{text(name)} = {value}" for name, value in values.items())


def is_real(symbol: Term) -> bool:
    return symbol.args[0].kind == "real"


def _turn(symbol: Term) -> tuple[Any, ...]:
    """Reals come last, and last of all those that only an assumption can bound."""
    declared = symbol.args[0]
    is_free = declared.low is declared.high is None
    return is_real(symbol), is_real(symbol) and is_free, declared.name, symbol.order


class Domain:
    """The symbols of some terms, and the assumptions that are linked to them."""

    def __init__(self, terms: Sequence[Term], assumptions: Sequence[Term]) -> None:
        symbols = frozenset[Term]().union(*[term.free for term in terms])
        while any(event.free & symbols and event.free - symbols for event in assumptions):
            symbols = symbols.union(*[event.free for event in assumptions if event.free & symbols])
        self.events = [event for event in assumptions if event.free & symbols]
        self.symbols = sorted(symbols, key=_turn)
        counters: dict[Any, Iterator[int]] = defaultdict(count)
        self.ranks = {s: next(counters[s.args[0].kind, s.args[0].family]) for s in self.symbols}
        place = {symbol: i for i, symbol in enumerate(self.symbols)}
        self.checks: dict[Term, list[Term]] = defaultdict(list)  # events, by their last symbol
        for event in self.events:
            self.checks[max(event.free, key=place.__getitem__)].append(event)

    def instance(self, number: int) -> Point | None:
        """Values are given one symbol at a time, going back when none is left for some symbol."""
        spend(4 * len(self.symbols))
        point: dict[Term, Any] = {}
        options: list[Iterator[Any]] = []
        while len(point) < len(self.symbols):
            symbol = self.symbols[len(point)]
            if len(options) == len(point):
                options.append(self._options(symbol, number, point))
            if (value := next(options[-1], None)) is not None:
                point[symbol] = value
            elif point:
                options.pop(), point.popitem()
            else:
                return None
        current().memo.clear()
        return point

    def _options(self, symbol: Term, number: int, point: Point) -> Iterator[Any]:
        declared, events = symbol.args[0], self.checks[symbol]
        values = values_of(declared, number, self.ranks[symbol])
        if not events:
            return iter(values[:4])
        if declared.kind in ("real", "integer"):
            edges = [x for event in events for x in _edges(event, symbol, point)]
            inside = [edge + Fraction(step, 9) for step in (1, -1, 0) for edge in edges]
            first = {LOWER_EDGE: edges, UPPER_EDGE: inside[::-1]}.get(number, [])
            before, after = (
                [_constant(symbol, reduced(x)) for x in xs if declared.admits(x)]
                for xs in (first, near(edges))
            )
            values = [*before, *values, *after]
        return (x for x in values if all(_holds(e, {**point, symbol: x}) for e in events))

    def with_symbols(self, point: Point) -> Point:
        """The point with a SymPy symbol for each real parameter, which runs inside its bounds.

        An assumption counts if it bounds one parameter by others. To drop one widens the domain.
        """
        from dpexact.recheck.symbolic import parameter

        result = {symbol: x for symbol, x in point.items() if not is_real(symbol)}
        bounds = {symbol: _bounds(symbol, self.events) for symbol in point if is_real(symbol)}
        while bounds:
            symbol = min(bounds, key=lambda s: sum(len(x.free - {*result}) for _, x in bounds[s]))
            declared = symbol.args[0]
            ends = {">": declared.low, "<": declared.high}
            ends |= {sign: _at(x, result) for sign, x in bounds.pop(symbol) if x.free <= {*result}}
            new = partial(parameter, declared.name, ends[">"], ends["<"])
            result[symbol] = cache(new) if declared.family else ends.get("=", new())
        return result


def _constant(symbol: Term, x: Number) -> Any:
    return Family((x,)) if symbol.args[0].family else x


def _at(term: Term, point: Point) -> Any:
    current().memo.clear()
    return Run.at(point).value(term, {})


def _holds(event: Term, point: Point) -> bool:
    with suppress(Undefined, Unknown):
        return _at(event, point)
    return False


def _edges(event: Term, symbol: Term, point: Point) -> Iterator[Number]:
    """Where the sides of each relation would meet if they were linear in the symbol."""
    for relation in walk(event):
        if relation.op == "rel" and symbol in relation.free and relation.free <= event.free:
            gap = Term("add", relation.args[1], Term("neg", relation.args[2]))
            with suppress(Undefined, Unknown):
                one, two = (_at(gap, {**point, symbol: _constant(symbol, x)}) for x in (1, 2))
                if exact(one) and exact(two) and one != two:
                    yield 1 + Fraction(one, one - two)


def _bounds(symbol: Term, events: Sequence[Term]) -> list[tuple[str, Term]]:
    """Each (sign, x) for which the events say `symbol sign x`, strictly or not."""
    nodes = walk(Term("and", *events), lambda node: node.op == "and")
    found = []
    for sign, left, right in (node.args for node in nodes if node.op == "rel"):
        if left is symbol and symbol not in right.free:
            found.append((sign[0], right))
        elif right is symbol and symbol not in left.free:
            found.append(({"<": ">", ">": "<"}.get(sign[0], sign), left))
    return found
