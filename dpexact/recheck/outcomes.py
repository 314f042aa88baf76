"""Outcomes: runs in which every variable is a number, in general position."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from fractions import Fraction
from random import Random
from typing import Any, Generic, TypeVar

from dpexact.model.errors import Undefined
from dpexact.model.terms import Term
from dpexact.recheck.expectations import observe
from dpexact.recheck.formulas import Point, Value, bare, listed
from dpexact.recheck.laws import Parameters
from dpexact.recheck.measures import Key, Region
from dpexact.recheck.numbers import Number, exact, signs
from dpexact.recheck.runs import Run
from dpexact.recheck.trial import Unknown, spend
from dpexact.recheck.variables import Observed

T = TypeVar("T")
NUDGE = Fraction(1, 10**22)
# The first few choices are listed and the first few values skewed, so as to reach rare outcomes.
# The rest follow their laws, on which a series or a limit depends.
LISTED, SKEWED = 6, 12
_SKEWS = (1, 1, 30, 1 / 30, 1000, 1 / 1000)


class Outcome(Run):
    """Continuous values that are seen are nudged, so what holds there has positive probability."""

    random: Random
    skews: Sequence[float] = _SKEWS
    is_random = False  # whether something was left to chance, so that other outcomes may differ
    is_shuffled = False
    count = 0

    def branch(self, chances: list[Number]) -> int:
        if len(self.choices) < LISTED and not self.is_shuffled:
            return super().branch(chances)
        self.is_random, self.count = True, self.count + 1
        weights = None if self.count <= SKEWED else [_rough(chance) for chance in chances]
        return self.random.choices(range(len(chances)), weights)[0]

    def _spread(self, x: float) -> Fraction:
        spend(3)
        self.is_random, self.count = True, self.count + 1
        x *= self.random.choice(self.skews) if self.count <= SKEWED else 1
        return Fraction(int(x * 2**44) + self.random.randrange(2**30, 2**31), 2**44)

    def gamma(self, shape: Number, turn: int) -> Number:
        return self._spread(self.random.gammavariate(_rough(shape), 1))

    def any_count(self, turn: int) -> Number:
        self.is_random = True
        return self.random.choice((0, 0, 1, 1, 2, 3, 5, 10))

    def normal(self, turn: int) -> Number:
        return self._spread(self.random.gauss())

    def shares(self, shapes: list[Number], turns: Sequence[Any]) -> tuple[list[Number], list[int]]:
        gammas = [self.gamma(shape, 0) for shape in shapes] if len(shapes) > 1 else [Fraction(1)]
        whole = sum(gammas)
        return [gamma / whole for gamma in gammas], []

    def observe(self, name: str, given: Parameters, x: Number) -> Number:
        return super().observe(name, given, x + NUDGE * self.random.randrange(1, 10**4) / 10**4)

    def matches(self, value: Value, observed: Observed) -> bool:
        gaps = [listed(value)[position - 1] - x for position, x in observed.items()]
        return all(signs(gap * gap - 10**6 * NUDGE**2) == {-1} for gap in gaps)

    def replicate(self) -> None:
        raise Unknown("an integral against a process, on an outcome")

    def random_series(self, terms: Iterator[Number]) -> Number:
        from dpexact.recheck.limits import random_series

        return random_series(terms)


def _rough(x: Number) -> float:
    return float(min(max(x, Fraction(1, 10**9)), 10**9)) if exact(x) else 1.0


class Outcomes(Generic[T]):
    """`function` of up to `tries` outcomes that agree with `given`; None where it is undefined."""

    def __init__(
        self, function: Callable[[Run], T], point: Point, given: Mapping[Term, Term], tries: int
    ) -> None:
        self.function, self.point, self.tries = function, point, tries
        self.observed: dict[Key, Observed] = {}
        self.is_exhaustive = False
        run = Run.at(point)
        for term, value in given.items():
            if bare(term.args[0] if term.op == "part" else term).op == "draw":
                observe(self.observed, run, bare(term), {}, run.value(value, {}))

    def __iter__(self) -> Iterator[T | Undefined]:
        random, regions, trail = Random(0), list[Region](), list[int]()
        done, is_random = 0, False
        while done < self.tries:
            run = Outcome(self.point, trail, {}, regions, self.observed)
            run.random, run.skews = random, _SKEWS if done else (1,)
            run.is_shuffled = 2 * done > self.tries and is_random
            try:
                yield self.function(run)
            except Undefined as error:
                yield error
            except Unknown:
                if run.is_stale:
                    trail = []
                    continue
                if run.is_possible:
                    raise
            is_random |= run.is_random
            following = run.next_trail()
            if following is None and not is_random:
                self.is_exhaustive = True
                return
            done, trail = done + (1 if run.choices or run.is_shuffled else 2), following or []
