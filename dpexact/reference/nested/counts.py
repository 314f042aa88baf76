"""A table of counts, from a file or from Python: a row a coin, a column an outcome."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from os import PathLike
from typing import Any

import numpy as np

from dpexact.model.errors import InputError, Undecided
from dpexact.tables import Choice, Doubts, Reading, Table, open_table
from dpexact.tables.cells import as_count, is_word
from dpexact.tables.table import NAMES, TOTALS
from dpexact.tables.text import Row

MAX_ROWS, MAX_CELLS, MAX_COUNT = 2000, 10**6, 10**9


@dataclass(frozen=True)
class Counts:
    """Whole, non-negative counts, with a name for each row and for each outcome."""

    rows: tuple[tuple[int, ...], ...]
    names: tuple[str, ...]
    outcomes: tuple[str, ...]
    table: Reading | None = field(default=None, compare=False)


def read_counts(source: Any, *, header: bool | None = None, **options: Any) -> Counts:
    """From a path or `-`, a data frame, a mapping of names to rows, or rows. See `nested`."""
    if isinstance(source, Counts):
        return source
    if isinstance(source, str | PathLike):
        with open_table(source, header) as table:
            return _counts(table, None, **options)
    if hasattr(source, "to_numpy") and hasattr(source, "columns"):
        table = Table.of(_python_rows(source.to_numpy()), source.columns)
        return _counts(table, getattr(source, "index", None), **options)
    if not options.get("row_names"):  # bare rows hold nothing but counts
        options |= {key: "position:1-" for key in ("rows", "columns") if options.get(key) is None}
    rows, names = (source.values(), source) if isinstance(source, Mapping) else (source, None)
    return _counts(Table.of(_python_rows(rows)), names, **options)


def _python_rows(source: Any) -> list[list[Any]]:
    rows = [_listed(row, f"counts[{i}]") for i, row in enumerate(_listed(source, "counts"))]
    if not rows or not rows[0]:
        raise InputError("counts has no rows; give a row of counts for each coin")
    _check_size(len(rows), len(rows[0]), 2)
    for i, row in enumerate(rows):
        if len(row) != len(rows[0]):
            message = f"counts[{i}] has length {len(row)} and counts[0] has length {len(rows[0])}"
            raise InputError(f"{message}; give each row a count for every outcome")
    return rows


def _listed(source: Any, name: str) -> list[Any]:
    if isinstance(source, Iterable) and not isinstance(source, str | bytes | Mapping | set):
        with suppress(TypeError):
            return list(source)
    raise InputError(f"{name} is {source!r:.40}, not a list; give rows such as [[4, 1], [3, 2]]")


def _counts(
    table: Table,
    index: Iterable[Any] | None,
    outcomes: int | None = None,
    columns: Choice = None,
    rows: Choice = None,
    row_names: bool | None = None,
    trials: str | int | None = None,
) -> Counts:
    body = list(islice(table.rows(), 2 * MAX_CELLS // table.width + 1))
    _check_size(len(body), table.width, 2)
    total = [] if trials is None else table.choose(trials, "--trials")[:1]
    kept, named = _columns(table, outcomes, columns, row_names, total)
    labels = [row.cells[named[0]] if named else "" for row in body]
    labels = labels if index is None or named else list(map(str, index))
    values = np.array([[as_count(row.cells[j]) for j in kept + total] for row in body])
    lines = np.array([row.line for row in body])
    if rows is None:
        chosen = _rows(table, values, body, labels)
    else:
        chosen = table.choose_rows(rows, labels, lines).tolist()
    _check_size(len(chosen), len(kept))
    _check_cells(table, values[chosen], [body[i] for i in chosen], kept + total, named)
    counts = values[chosen].astype(int)
    titles = [table.titles[j] or f"outcome {k}" for k, j in enumerate(kept, 1)]
    if total:  # the trials left over are one more outcome, unless the others explain them all
        counts[:, -1] = left = 2 * counts[:, -1] - counts.sum(axis=1)
        if left.min() < 0:
            message = f"the counts exceed the trials in {table.name(*total)}; fix the row"
            raise InputError(message, table.place(body[chosen[left.argmin()]].line, *total))
        titles += ["other"] * bool(left.any() or len(kept) == 1)
    names = tuple(labels[i] or f"row {n}" for n, i in enumerate(chosen, 1))
    found = tuple(map(tuple, counts[:, : len(titles)].tolist()))
    return Counts(found, names, tuple(titles), table.reading(lines[chosen], kept + total))


def _columns(
    table: Table, outcomes: int | None, columns: Choice, row_names: bool | None, total: list[int]
) -> tuple[list[int], list[int]]:
    """Those of the outcomes, and those that name the rows."""
    if row_names:
        table.aside[0] = NAMES
    elif row_names is not None:
        table.aside.pop(0, None)
    doubts = Doubts.of_columns(table, outcomes)
    doubts.labels(exempt=total + [0] * (row_names is False))
    if columns is None and not total:
        doubts.totals()
        doubts.trials()
    kept = doubts.settle(trials=True) if columns is None else table.choose(columns)
    if len({*kept, *total}) < 2:
        message = "the table has fewer than two columns of counts; give a column for each outcome"
        raise InputError(f"{message}, such as heads and tails", table.place())
    named = {j for j, why in (table.aside | doubts.unsettled).items() if why in (NAMES, "words")}
    return [j for j in kept if j not in total], sorted(named - set(kept))


def _rows(table: Table, values: np.ndarray, body: list[Row], labels: list[str]) -> list[int]:
    _check_size(len(body) - 1, values.shape[1])
    words = [row.cells[0] * is_word(row.cells[0]) for row in body]  # `Total` below bare numbers
    titles = [label or word for label, word in zip(labels, words, strict=True)]
    doubts = Doubts(table, body, values.T, titles, "row")
    doubts.totals()
    hashed = [i for i in doubts.plain if re.match(r"#\D", titles[i])]
    for i in hashed if hashed != doubts.plain else ():
        doubts.add(i, "may be commented out", 1)
    table.skipped[TOTALS] = [body[i].line for i in doubts.left]
    return doubts.settle()


def _check_cells(
    table: Table, values: np.ndarray, rows: list[Row], kept: list[int], named: list[int]
) -> None:
    table.check_thousands(rows, kept)
    faults = {
        "not a count; write a whole number, or 0 for none": np.isnan(values),
        "which is negative; give how often the outcome was seen": values < 0,
        f"which is over the limit of {MAX_COUNT:,}; check the value": values > MAX_COUNT,
        "which is fractional; give counts, or choose them with --columns": values != values.round(),
    }
    for fault, found in faults.items():
        for i, k in np.argwhere(found)[:1].tolist():
            (line, cells, _), j = rows[i], kept[k]
            where = f"the count in row {cells[named[0]] if named else i + 1!r:.40}, {table.name(j)}"
            where = where if table.text else f"counts[{line - 1}][{j}]"
            cell = repr(cells[j][:40]) if np.isnan(values[i, k]) else cells[j][:40]
            message = f"{where} is {cell if cells[j] else 'empty'}, {fault}"
            raise InputError(message, table.place(line, j))


def _check_size(rows: int, columns: int, spare: int = 0) -> None:
    """With room to `spare` for labels, and for rows that will not be chosen."""
    if (rows > MAX_ROWS and not spare) or rows * columns > MAX_CELLS * (spare or 1):
        raise Undecided(
            f"the table has at least {rows:,} rows of {columns:,} counts, and "
            f"the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; give a smaller table"
        )
