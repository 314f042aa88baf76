"""Values for the parameters: those given, and simple generic ones that meet the assumptions."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from fractions import Fraction
from itertools import chain, islice
from random import Random

from dpexact.model.algebra import add, mul, sub, value_of
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import BINDERS, ONE, ZERO, Symbol, Term, num
from dpexact.simulate.simulator import Simulator

ATTEMPTS, CANDIDATES = 400, 30
_SHARES = [Fraction(text) for text in ["1/3", "3/5", "1/4", "2/3", "2/5", "3/4", "1/5"]]
_SIZES = [Fraction(text) for text in ["2", "3", "3/2", "5/2", "4", "7/2", "5/4"]]
_INTERVALS = [(0, 6), (3, 9), (2, 4), (5, 11), (1, 8), (7, 10)]  # in twelfths
_UNIFORM = Term("law", "Uniform", ZERO, ONE)


class Values:
    """Chooses each value when it is first asked for. Attempt 0 is plain; later ones roam."""

    def __init__(self, given: Mapping[Term, Term], attempt: int = 0) -> None:
        self.given, self.used = given, dict[Term, Term]()
        self._random = Random(attempt) if attempt else None
        self._reach = 2 + attempt // 20

    def __call__(self, term: Term) -> Term:
        if term not in self.used:
            self.used[term] = self.given.get(term) or self._choose(_symbol_of(term))
        return self.used[term]

    def _choose(self, symbol: Symbol) -> Term:
        turn = self._random.randrange(420) if self._random else len(self.used)
        if symbol.kind == "set":
            return self._interval()
        if symbol.kind == "nonatomic" or symbol.kind == "measure" and self._random and turn % 2:
            return _UNIFORM
        if symbol.kind == "measure":
            atom = Term("delta", num(_SHARES[turn % len(_SHARES)]))
            return add(mul(Fraction(3, 4), _UNIFORM), mul(Fraction(1, 4), atom))
        if symbol.kind == "point":
            return num(_SHARES[turn % len(_SHARES)])
        return num(
            self._integer(symbol, turn) if symbol.kind == "integer" else self._real(symbol, turn)
        )

    def _interval(self) -> Term:
        before = sum(value.op == "interval" for value in self.used.values())
        ends = self._random.sample(range(13), 2) if self._random else _INTERVALS[before % 6]
        return Term("interval", *[num(Fraction(end, 12)) for end in sorted(ends)], False, True)

    def _integer(self, symbol: Symbol, turn: int) -> int:
        low = -(-(symbol.low or 0) // 1) + symbol.low_open
        value = low + (
            self._random.randint(0, self._reach) if self._random else (3, 2, 4)[turn % 3]
        )
        return int(
            value if symbol.high is None else min(value, symbol.high // 1 - symbol.high_open)
        )

    def _real(self, symbol: Symbol, turn: int) -> Fraction:
        share, size = _SHARES[turn % len(_SHARES)], _SIZES[turn % len(_SIZES)]
        if self._random:
            top, bottom = (self._random.randint(1, self._reach) for _ in range(2))
            share, size = Fraction(top, top + bottom), Fraction(top, bottom) ** (1 + turn % 2)
        if symbol.low is not None and symbol.high is not None:
            return symbol.low + (symbol.high - symbol.low) * share
        if symbol.low is not None or symbol.high is not None:
            return symbol.low + size if symbol.low is not None else (symbol.high or 0) - size
        return -size if self._random and self._random.random() < 0.3 else size


def choose(term: Term, assumptions: Sequence[Term], given: Mapping[Term, Term]) -> Values:
    """Values at which the assumptions hold, and at which `term` is defined if that is easy."""
    found = (_mended(Values(given, attempt), assumptions) for attempt in range(ATTEMPTS))
    candidates = islice(filter(None, found), 1 if given else CANDIDATES)
    first = next(candidates, None)
    if first is None:
        raise Undecided("no simple values were found that meet the assumptions")
    return next((v for v in chain([first], candidates) if _is_defined(Simulator(v), term)), first)


def _mended(values: Values, assumptions: Sequence[Term]) -> Values | None:
    """The values, with one of them moved for each assumption that fails; None if that is futile."""
    for assumption in assumptions:
        if not _holds(values, assumption) and assumption.op == "rel":
            _move_one(values, assumption)
    return values if all(_holds(values, assumption) for assumption in assumptions) else None


def _move_one(values: Values, relation: Term) -> None:
    """Try each chosen number at and near the root of left - right, as if that were linear."""

    def gap() -> Fraction:
        difference = Simulator(values).ground.one(sub(*relation.args[1:]))
        return Fraction(value_of(difference) or 0)

    for name, old in list(values.used.items()):
        if old.op == "num" and name not in values.given and name.free <= relation.free:
            with suppress(ZeroDivisionError, Undefined):
                before, values.used[name] = gap(), add(old, 1)
                root = old.args[0] - before / (gap() - before)
                for x in (root + 2, root * Fraction(3, 2), root / 2, root - 1, root):
                    values.used[name] = num(x)
                    if _symbol_of(name).admits(x) and _holds(values, relation):
                        return
            values.used[name] = old


def _symbol_of(term: Term) -> Symbol:
    return (term.args[0] if term.op == "member" else term).args[0]


def _holds(values: Values, assumption: Term) -> bool:
    simulator = Simulator(values)
    try:
        return simulator.number(simulator.ground.one(assumption)) == 1
    except Undefined:
        return False


def _is_defined(simulator: Simulator, term: Term) -> bool:
    try:
        for side in [term] if term.op in BINDERS else term.children:
            simulator.ground(side)
    except Undefined:
        return False
    except Undecided:
        pass
    return True
