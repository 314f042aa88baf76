"""The answer as users hold it: certified values, row by row."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, TypeVar

from flint import arb

from dpexact.kernel.precision import working_precision
from dpexact.model.errors import Undecided
from dpexact.reference.nested.counts import Counts
from dpexact.reference.nested.problem import Problem, Scalar
from dpexact.reference.nested.summary import Summary
from dpexact.reference.rounding import Digits, Float, Format
from dpexact.reference.value import ONE, PackedBall, Value, Values, logarithm, packed, unpacked

T = TypeVar("T")


class Enclosed(Value):
    """A value known to lie in one ball, which would cost the whole sum again to shrink."""

    __slots__ = ("ball",)

    def __init__(self, ball: arb) -> None:
        super().__init__(lambda: ball)
        self.ball = ball

    def __reduce__(self) -> tuple[Any, ...]:
        return _enclosed, (packed(self.ball),)

    def rounded(self, target: Format[T]) -> T:
        """Too near a tie, a decimal takes one more digit and a float is the ball's centre."""
        result: Any = self._settled(target)
        if result is None and isinstance(target, Digits):
            result = self._settled(Digits(target.count + 1))
        if result is None and isinstance(target, Float):
            result = Enclosed(self.ball.mid())._settled(target)
        if result is None:
            raise Undecided(
                f"the value is known only as {self.ball.str(20)}; "
                "ask for fewer digits, or pass more to `nested`"
            )
        return result

    def _settled(self, target: Format[T]) -> T | None:
        with working_precision(max(target.bits, self.ball.bits()) + 64):
            return target.of_ball(self.ball)

    def __repr__(self) -> str:
        return f"Value({decimal(self, 20)})"


def _enclosed(ball: PackedBall) -> Enclosed:
    return Enclosed(unpacked(ball))


def decimal(value: Value, most: int) -> str:
    """The value to `most` digits, or to as many as are certified."""
    known = value.ball.rel_accuracy_bits() // 3 if isinstance(value, Enclosed) else most
    for count in range(min(most, known), 1, -1):
        try:
            return value.digits(count)
        except Undecided:
            continue
    return value.digits(1)


@dataclass(frozen=True)
class Posterior:
    """What a table of counts says about its rows, under a nested Dirichlet process."""

    rows: Values  # rows[i][k]: the posterior mean of row i's probability of outcome k
    new_row: Values  # the same for a row not yet seen
    evidence: Value  # the probability of the counts, given each row's number of trials
    log_evidence: Value
    method: str  # rationals, balls, floats or quadrature
    counts: Counts = field(repr=False)
    _problem: Problem = field(repr=False)
    _kinds: list[int] = field(repr=False)
    _ties: dict[tuple[int, ...], Value] = field(repr=False)

    @property
    def is_exact(self) -> bool:
        return self.method == "rationals"

    @property
    def concentration(self) -> Value:
        return Value.of(self._problem.concentration)

    @property
    def base(self) -> Values:
        return Values(map(Value.of, self._problem.base))

    @cached_property
    def same_cluster(self) -> Values:
        """same_cluster[i][j]: the probability that rows i and j have one atom."""
        return Values(
            Values(ONE if i == j else self._ties[a, b] for j, b in enumerate(self._kinds))
            for i, a in enumerate(self._kinds)
        )

    def settles(self, digits: int) -> bool:
        """Whether every answer is known to that many digits."""
        rows = dict(zip(self._kinds, self.rows, strict=True)).values()
        others = [*self._ties.values(), self.evidence, self.log_evidence]
        try:
            Values([*rows, self.new_row, *others]).digits(digits)
        except Undecided:
            return False
        return True


def assemble(counts: Counts, problem: Problem, summary: Summary, method: str) -> Posterior:
    numbers = {kind: j for j, kind in enumerate(problem.kinds)}
    kinds = [numbers[row] for row in counts.rows]
    means = [Values(map(_value, mean)) for mean in summary.means]
    ties = {pair: _value(tie) for pair, tie in summary.ties.items()}
    ties |= {pair[::-1]: tie for pair, tie in ties.items()}
    evidence = _value(summary.evidence) if any(problem.trials) else ONE
    log = Enclosed(evidence.ball.log()) if isinstance(evidence, Enclosed) else logarithm(evidence)
    rows, new_row = Values(means[j] for j in kinds), Values(map(_value, summary.new_row))
    return Posterior(rows, new_row, evidence, log, method, counts, problem, kinds, ties)


def _value(scalar: Scalar) -> Value:
    return Enclosed(scalar) if isinstance(scalar, arb) else Value.of(scalar)
