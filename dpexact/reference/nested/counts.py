"""A table of counts, from a file or from Python: a row a coin, a column an outcome."""

import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from itertools import islice
from os import PathLike
from typing import Any

from dpexact.model.errors import InputError, Undecided
from dpexact.reference.nested import doubts
from dpexact.tables import Choice, Reading, Row, Table, open_table
from dpexact.tables.cells import has_thousands, has_thousands_point

MAX_ROWS, MAX_CELLS, MAX_COUNT = 2000, 10**6, 10**9

Columns = dict[int, list[int]]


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
    is_frame = hasattr(source, "to_numpy") and hasattr(source, "columns")
    rows, names = (
        (source.to_numpy(), getattr(source, "index", None)) if is_frame else (source, None)
    )
    if isinstance(source, Mapping):
        rows, names = source.values(), source.keys()
    if not is_frame and not options.get("row_names"):  # bare rows hold nothing but counts
        options |= {key: "position:1-" for key in ("rows", "columns") if options.get(key) is None}
    table = Table.of(_python_rows(rows), source.columns if is_frame else None)
    return _counts(table, names, **options)


def _python_rows(source: Any) -> list[list[Any]]:
    rows = [_listed(row, f"counts[{i}]") for i, row in enumerate(_listed(source, "counts"))]
    if not rows or not rows[0]:
        raise InputError("counts has no rows; give a row of counts for each coin")
    _check_size(len(rows) * (len(rows) * len(rows[0]) > 2 * MAX_CELLS), len(rows[0]))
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
    body = list(islice(table.rows(), most := 2 * MAX_CELLS // table.width + 2))
    _check_size(most if len(body) == most else 0, table.width)
    total = [] if trials is None else table.choose(trials, "--trials")[:1]
    kept = doubts.without_labels(table, total, outcomes, columns, row_names)
    named = sorted(j for j, why in table.aside.items() if why != "empty" and j not in kept)
    labels = [row.cells[named[0]] if named else "" for row in body]
    labels = labels if index is None or named else list(map(str, index))
    if rows is None:
        _check_size(len(body) * (len(body) > MAX_ROWS + 1), len(kept))
        chosen = doubts.without_total_rows(table, body, labels, kept)
    else:
        chosen = table.choose_rows(rows, labels, [row.line for row in body]).tolist()
    _check_size(len(chosen), len(kept))
    lines = [body[i].line for i in chosen]
    counts = _read_cells(table, [(body[i], labels[i] or i + 1) for i in chosen], kept + total)
    if columns is None and not total:
        kept = doubts.without_total_columns(table, counts, lines, outcomes)
    found = [(table.titles[j] or f"outcome {k}", counts[j]) for k, j in enumerate(kept, 1)]
    found += _remainder(table, counts, lines, total[0]) if total and kept else []
    if len(found) < 2:
        message = "the table has fewer than two columns of counts; give a column for each outcome"
        raise InputError(f"{message}, such as heads and tails", table.place())
    titles, cells = zip(*found, strict=True)
    names = tuple(labels[i] or f"row {n}" for n, i in enumerate(chosen, 1))
    reading = table.reading(lines, kept + total)
    return Counts(tuple(zip(*cells, strict=True)), names, titles, reading)


def _remainder(table: Table, counts: Columns, lines: list[int], j: int) -> list[Any]:
    """The trials that are left over are one more outcome, unless the others explain them all."""
    left = [2 * n - sum(row) for n, *row in zip(counts[j], *counts.values(), strict=True)]
    if min(left) < 0:
        message = f"the counts exceed the trials in {table.name(j)}; mend the row, or --trials"
        raise InputError(message, table.place(lines[left.index(min(left))], j))
    return [("other", left)] if any(left) or len(counts) == 2 else []


def _read_cells(table: Table, rows: list[tuple[Row, Any]], kept: list[int]) -> Columns:
    """1.000 among plain integers may be a thousand, and 4,000 among its like may be four."""
    cells = [row.cells[j] for row, _ in rows for j in kept]
    plain, padded = any(map(str.isdigit, cells)), all(cell.endswith(",000") for cell in cells)

    def count(row: Row, name: Any, j: int) -> int:
        cell = row.cells[j]
        number = int(cell) if cell.isdecimal() and len(cell) < 10 else _count(cell)
        if padded or (plain and has_thousands_point(cell)):
            number = f"{cell}, whose mark may set off thousands or decimals; write it plainly"
        if isinstance(number, int):
            return number
        where = f"the count in row {name!r:.40}, {table.name(j)}"
        where = where if table.text else f"counts[{row.line - 1}][{j}]"
        raise InputError(f"{where} is {number}", table.place(row.line, j))

    return {j: [count(row, name, j) for row, name in rows] for j in kept}


def _count(cell: str) -> int | str:
    """The count, or what is wrong with it."""
    try:
        number = Decimal(re.sub(r"\D", "", cell) if has_thousands(cell) else cell)
        if number < 0:
            return f"{cell:.40}, which is negative; give how often the outcome was seen"
    except InvalidOperation:
        fault = f"{cell[:40]!r}, not a count" if cell else "empty"
        return f"{fault}; write a whole number, or 0 for none"
    if number > MAX_COUNT:
        return f"{cell:.40}, which is over the limit of {MAX_COUNT:,}; check the value"
    if number != number.to_integral_value():
        return f"{cell:.40}, which is fractional; give counts, or choose them with --columns"
    return int(number)


def _check_size(rows: int, columns: int) -> None:
    if rows > MAX_ROWS or rows * columns > MAX_CELLS:
        raise Undecided(
            f"the table has at least {rows:,} rows of {columns:,} counts, and "
            f"the limits are {MAX_ROWS:,} rows and {MAX_CELLS:,} cells; give a smaller table"
        )
