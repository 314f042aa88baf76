"""Another implementation's errors, in units in the last place of the true value."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Mapping
from dataclasses import dataclass, replace
from decimal import Decimal
from fractions import Fraction
from functools import cached_property
from os import PathLike
from statistics import median_low
from typing import TYPE_CHECKING, Any

from dpexact.model.errors import InputError, Place
from dpexact.reference.catalogue import select
from dpexact.reference.rounding import FLOAT32, FLOAT64, Float
from dpexact.reference.vectors import building
from dpexact.reference.vectors.case import Case

if TYPE_CHECKING:
    from dpexact.tables import Choice, Reading

TOLERANCE = 256.0  # ulps for each unit of the condition number
_CANCELLATION_SHARE = 1 / 32  # so that each term of a closed form may be off by 8 ulps
_MOST_CANCELLATION = 2.0**22  # a closed form that loses more is no way to compute the value

Function = Callable[..., Any]


@dataclass(frozen=True)
class Outcome:
    """`scaled` is the error in ulps over max(1, condition number).

    In the ordinary tier the textbook's formula is good enough, so the divisor also allows for the
    rounding of terms that cancel.
    """

    case: Case
    result: float
    expected: float
    ulps: float
    raised: str | None = None

    @cached_property
    def scaled(self) -> float:
        allowed = self.case.tier == "ordinary" and 0 < self.ulps < math.inf
        cancelled = min(building.cancellation(self.case), _MOST_CANCELLATION) if allowed else 0.0
        return self.ulps / max(1.0, self.case.condition, _CANCELLATION_SHARE * cancelled)

    @property
    def has_right_digit(self) -> bool:
        """Within a tenth of the value, or of 1 where that is 0. The nearest floats always have."""
        size = 1.0 if self.case.decimal == "0" else abs(self.expected)
        return self.ulps <= 1 or abs(self.result - self.expected) < size / 10

    def fails(self, tolerance: float) -> bool:
        return self.scaled > tolerance or not self.has_right_digit

    def __str__(self) -> str:
        gave = f"raised {self.raised}" if self.raised else f"gave {self.result!r}"
        lost = ", no right digit" * (math.isfinite(self.ulps) and not self.has_right_digit)
        return (
            f"{self.case.call}\n  {gave}, expected {self.expected!r}{lost}\n"
            f"  {self.ulps:.3g} ulps, condition {self.case.condition:.3g}, "
            f"{' '.join(self.case.flags)}, {self.case.id}"
        )


@dataclass(frozen=True)
class Group:
    """The cases of one quantity in one tier. Errors are in ulps, but for `worst_scaled`."""

    quantity: str
    tier: str
    cases: int
    failed: int
    median: float
    worst: float
    worst_scaled: float


@dataclass(frozen=True, repr=False)
class Score:
    """True when every case has a right digit, and a scaled error within `tolerance`."""

    outcomes: list[Outcome]
    tolerance: float
    unscored: tuple[str, ...] = ()  # quantities with cases, and with no results or function
    table: Reading | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.tolerance < math.inf:
            raise InputError(
                f"the tolerance is {self.tolerance}; give a number of ulps, such as 256"
            )

    @property
    def failures(self) -> list[Outcome]:
        """The worst first."""
        failed = (outcome for outcome in self.outcomes if outcome.fails(self.tolerance))
        return sorted(failed, key=lambda outcome: -outcome.scaled)

    @property
    def ok(self) -> bool:
        return not self.failures

    def __bool__(self) -> bool:
        return self.ok

    @property
    def groups(self) -> list[Group]:
        grouped = defaultdict(list)
        for outcome in self.outcomes:
            grouped[outcome.case.quantity, outcome.case.tier].append(outcome)
        return [self._group(*key, outcomes) for key, outcomes in grouped.items()]

    def _group(self, quantity: str, tier: str, outcomes: list[Outcome]) -> Group:
        ulps, scaled = [each.ulps for each in outcomes], [each.scaled for each in outcomes]
        failed = sum(each.fails(self.tolerance) for each in outcomes)
        return Group(quantity, tier, len(ulps), failed, median_low(ulps), max(ulps), max(scaled))

    def worst(self, count: int = 1) -> list[Outcome]:
        """The `count` worst failures of each quantity."""
        kept: dict[str, list[Outcome]] = {outcome.case.quantity: [] for outcome in self.outcomes}
        for failure in self.failures:
            kept[failure.case.quantity].append(failure)
        return [failure for failures in kept.values() for failure in failures[:count]]

    def report(self, count: int = 1) -> str:
        verdict = (
            f"{len(self.failures):,} of {len(self.outcomes):,} cases are off by more than "
            f"{self.tolerance:g} * max(1, condition) ulps, or have no right digit"
        )
        notes = [str(self.table)] if self.table else []
        if self.unscored:
            notes.append(f"not scored, as nothing was given for them: {', '.join(self.unscored)}")
        return "\n\n".join([_table(self.groups), *map(str, self.worst(count)), *notes, verdict])

    def __repr__(self) -> str:
        return self.report()


def _table(groups: list[Group]) -> str:
    width = max(len(group.quantity) for group in groups)
    line = f"{{:{width}}}  {{:8}}  {{:>5}}  {{:>6}}  {{:>11}}  {{:>10}}  {{:>15}}".format
    head = line(
        "quantity", "tier", "cases", "failed", "median ulps", "worst ulps", "worst/condition"
    )
    rows = (
        line(
            g.quantity, g.tier, g.cases, g.failed, *map(_short, (g.median, g.worst, g.worst_scaled))
        )
        for g in groups
    )
    return "\n".join([head, *rows])


def _short(error: float) -> str:
    return f"{error:.1f}" if error < 1e4 else f"{error:.1e}"


def ulps(result: float, case: Case, target: Float) -> float:
    """The distance from the true value in its ulps; where that is exactly 0, in ulps of 1."""
    expected = case.float32 if target is FLOAT32 else case.float64
    if not (math.isfinite(result) and math.isfinite(expected)):
        return 0.0 if result == expected else math.inf
    true = Fraction(Decimal(case.decimal)) if case.float64 else Fraction(0)
    size = 1.0 if case.decimal == "0" else case.float64
    exponent = math.frexp(size)[1] - target.bits if size else -math.inf
    unit = Fraction(2) ** int(max(exponent, target.grid.least_exponent or 0))
    return float(min(abs(Fraction(result) - true) / unit, Fraction(10) ** 308))


def scorable(cases: Iterable[Case], float32: bool) -> list[Case]:
    kept = [case for case in cases if not float32 or case.float32_inputs]
    if not kept:
        raise InputError("no case is left to score; choose other quantities or tiers")
    return kept


def _outcome(case: Case, result: float, float32: bool, raised: str | None = None) -> Outcome:
    target, expected = (FLOAT32, case.float32) if float32 else (FLOAT64, case.float64)
    return Outcome(case, result, expected, ulps(result, case, target), raised)


def score_results(
    results: Mapping[str, float], cases: list[Case], tolerance: float, float32: bool
) -> Score:
    return Score([_outcome(case, results[case.id], float32) for case in cases], tolerance)


def score_file(
    path: str | PathLike[str],
    wanted: Iterable[Case],
    known: Iterable[Case],
    tolerance: float,
    float32: bool,
    columns: Choice = None,
    required: bool = False,
) -> Score:
    """A quantity with no result at all is left unscored, unless every one is `required`."""
    from dpexact.reference.vectors.results import read_results  # and NumPy with it

    results, table = read_results(str(path), known, float32, columns)
    cases = scorable(wanted, float32)
    given = {case.quantity for case in cases if required or case.id in results}
    chosen = [case for case in cases if case.quantity in given] or cases
    if missing := [case.id for case in chosen if case.id not in results]:
        shown = ", ".join(missing[:3]) + ", ..." * (len(missing) > 3)
        raise InputError(
            f"results are missing for {len(missing):,} of {len(chosen):,} ids ({shown}); give each "
            "a number, or nan where your code fails, or score a part with --quantity or --tier",
            Place(str(path)),
        )
    scored = score_results(results, chosen, tolerance, float32)
    return replace(scored, unscored=_others(cases, given), table=table)


def score(
    function: Function | Mapping[str, Function] | str | PathLike[str],
    cases: str | Iterable[Case] | None = None,
    *,
    tolerance: float = TOLERANCE,
    float32: bool = False,
    columns: Choice = None,
) -> Score:
    """Score a callable on a quantity's name or a list of cases, or a dict of callables by name.

    Inputs are passed by position, vectors as NumPy arrays. An exception fails its case.
    The path of a results file may stand for the callable; `columns` then chooses its results.
    """
    if isinstance(cases, str):
        cases = building.cases(cases)
    if isinstance(function, str | PathLike):
        known = building.cases()
        cases = known if cases is None else list(cases)
        return score_file(function, cases, [*known, *cases], tolerance, float32, columns)
    if cases is None and not (isinstance(function, Mapping) and function):
        raise InputError('name the quantity, as in score(function, "beta.cdf")')
    cases = scorable(building.cases(*function) if cases is None else cases, float32)  # type: ignore[misc]
    functions = _by_quantity(function, {case.quantity for case in cases})
    chosen = (case for case in cases if case.quantity in functions)
    outcomes = [_run(functions[case.quantity], case, float32) for case in chosen]
    return Score(outcomes, tolerance, _others(cases, functions))


def _others(cases: list[Case], given: Container[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(case.quantity for case in cases if case.quantity not in given))


def _by_quantity(function: Any, names: set[str]) -> Mapping[str, Function]:
    functions = function if isinstance(function, Mapping) else {min(names): function}
    given = names & set(functions) if isinstance(function, Mapping) else names
    if isinstance(function, Mapping):
        select(function)  # a misspelt name must not pass for a quantity that was not given
    if lacking := sorted(name for name in given or names if not callable(functions.get(name))):
        raise InputError(
            f"there is no function for {', '.join(lacking)}; give one quantity's cases, "
            "or a dict with a callable for each quantity"
        )
    return functions


def _run(function: Function, case: Case, float32: bool) -> Outcome:
    arguments = [_argument(entry, float32) for entry in case.inputs.values()]
    try:
        answer = function(*arguments)
        for at in case.index:
            answer = answer[at]
        return _outcome(case, float(answer), float32)
    except Exception as error:
        return _outcome(case, math.nan, float32, f"{type(error).__name__}: {error!s:.100}")


def _argument(entry: Any, float32: bool) -> Any:
    import numpy

    array = numpy.array(entry)
    if float32 and array.dtype.kind == "f":
        return array.astype(numpy.float32)[()]
    return array if array.ndim else entry
