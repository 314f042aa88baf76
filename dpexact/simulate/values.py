"""Values for the parameters: those given, and simple generic ones that meet the assumptions."""

from collections.abc import Mapping, Sequence
from fractions import Fraction
from random import Random

from dpexact.model.algebra import add, mul
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import ONE, ZERO, Symbol, Term, num
from dpexact.simulate.simulator import Simulator

ATTEMPTS = 400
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
        symbol = (term.args[0] if term.op == "member" else term).args[0]
        if symbol.serial and term not in self.given:
            return term  # a variable of integration
        if term not in self.used:
            self.used[term] = self.given.get(term) or self._choose(symbol)
        return self.used[term]

    def _choose(self, symbol: Symbol) -> Term:
        turn = self._random.randrange(420) if self._random else len(self.used)
        if symbol.kind == "set":
            turn = turn if self._random else sum(v.op == "interval" for v in self.used.values())
            low, high = _INTERVALS[turn % len(_INTERVALS)]
            return Term("interval", num(Fraction(low, 12)), num(Fraction(high, 12)), False, True)
        if symbol.kind == "nonatomic":
            return _UNIFORM
        if symbol.kind == "measure":
            atom = Term("delta", num(_SHARES[turn % len(_SHARES)]))
            return add(mul(Fraction(3, 4), _UNIFORM), mul(Fraction(1, 4), atom))
        if symbol.kind == "point":
            return num(_SHARES[turn % len(_SHARES)])
        return num(
            self._integer(symbol, turn) if symbol.kind == "integer" else self._real(symbol, turn)
        )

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
    fallback = None
    for attempt in range(ATTEMPTS):
        values = Values(given, attempt)
        simulator = Simulator(values)
        if all(_holds(simulator, assumption) for assumption in assumptions):
            if attempt > 40 or given or _is_defined(simulator, term):
                return fallback if fallback and attempt > 40 else values
            fallback = fallback or values
    if fallback is None:
        raise Undecided("no simple values were found that meet the assumptions")
    return fallback


def _holds(simulator: Simulator, assumption: Term) -> bool:
    try:
        return simulator.number(simulator.ground.one(assumption)) == 1
    except Undefined:
        return False


def _is_defined(simulator: Simulator, term: Term) -> bool:
    try:
        for side in term.children:
            simulator.ground(side)
    except Undefined:
        return False
    except Undecided:
        pass
    return True
