"""The posterior of a nested Dirichlet process, from a table of counts."""

from collections.abc import Callable, Iterable
from typing import Any, get_args

from flint import fmpq

from dpexact.kernel.precision import working_precision
from dpexact.model.errors import InputError
from dpexact.reference.arguments import Integer, Positive
from dpexact.reference.nested import routes
from dpexact.reference.nested.counts import Counts, read_counts
from dpexact.reference.nested.posterior import Posterior, assemble
from dpexact.reference.nested.problem import Advance, Problem
from dpexact.tables import Choice

__all__ = ["Counts", "Posterior", "nested", "read_counts"]

MAX_DIGITS = 1000

_positive, _integer = (get_args(kind)[1].read for kind in (Positive, Integer))


def nested(
    counts: Any,
    *,
    concentration: Any = 1,
    base: Any = None,
    digits: int = routes.DEFAULT_DIGITS,
    exact: bool = False,
    budget: Any = routes.DEFAULT_BUDGET,
    progress: Callable[[float], None] | None = None,
    columns: Choice = None,
    rows: Choice = None,
    trials: str | int | None = None,
    header: bool | None = None,
    row_names: bool | None = None,
) -> Posterior:
    """Condition G ~ DP(concentration, Dirichlet(base)), p[i] ~ G on each row's counts under p[i].

    `counts` is a path, a sequence or array of rows, a mapping of names to rows or a data frame.
    `base` has a number for each of the K outcomes, or one for all; it defaults to 1/K each.
    Small tables get rationals, and larger ones `digits` certified digits unless `exact` is set.
    A job estimated at over `budget` seconds raises `Undecided` at once.
    `progress` is called with the share of the work that is done.

    `columns` and `rows` choose the counts, by titles, a stem, or positions from 1. `trials` is a
    column of numbers of trials, whose remainder is one more outcome. `header` and `row_names` say
    whether a first row or column of numbers holds labels.

    >>> nested([[4, 1], [0, 5]]).rows[0][0].exact
    387/526
    """
    shapes = base_shapes(base)
    table = read_counts(
        counts,
        outcomes=len(shapes),
        columns=columns,
        rows=rows,
        trials=trials,
        header=header,
        row_names=row_names,
    )
    shapes = _for_each_outcome(shapes, table)
    problem = Problem.grouping(table.rows, _positive(concentration, "concentration"), shapes)
    digits = _integer(digits, "digits")
    if not 1 <= digits <= MAX_DIGITS:
        raise InputError(f"digits is {digits}; give a whole number from 1 to {MAX_DIGITS:,}")
    with working_precision(routes.working_bits(problem, digits)):
        for route in routes.choose(problem, digits, exact, _positive(budget, "budget")):
            summary = route.solve(_meter(progress, route.steps))
            posterior = assemble(table, problem, summary, route.name)
            if not route.roundings or posterior.settles(digits):
                break
    return posterior


def base_shapes(base: Any) -> list[fmpq]:
    """Numbers, one number, or text such as `1/2,1/2`."""
    if base is None:
        return []
    parts = base.split(",") if isinstance(base, str) else base
    if not isinstance(parts, Iterable) or getattr(parts, "ndim", 1) == 0:
        return [_positive(parts, "base")]
    if shapes := [_positive(part, f"part {k} of base") for k, part in enumerate(parts, 1)]:
        return shapes
    raise InputError("base is empty; give a positive number for each outcome")


def _for_each_outcome(shapes: list[fmpq], table: Counts) -> list[fmpq]:
    width = len(table.outcomes)
    if len(shapes) <= 1:
        return (shapes or [fmpq(1, width)]) * width
    if len(shapes) != width:
        raise InputError(
            f"base has {len(shapes)} parts and the table has {width} outcomes "
            f"({', '.join(table.outcomes[:6])}{', ...' * (width > 6)}); "
            "give a number for each outcome, or one for all"
        )
    return shapes


def _meter(progress: Callable[[float], None] | None, total: int) -> Advance:
    done = 0

    def advance(steps: int) -> None:
        nonlocal done
        done += steps
        if progress:
            progress(done / total)

    return advance
