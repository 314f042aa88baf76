"""Draws from an array-like, a `.npy` file or a CSV, as one array with a row for each draw."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from dpexact.audit.laws import CRP, MAX_PARTS, Beta, Dirichlet, DirichletMultinomial, Law
from dpexact.model.errors import InputError, Place
from dpexact.tables import Choice, Reading, Table, open_table
from dpexact.tables import cells as looks

_BLOCK_VALUES = 2**17


@dataclass(frozen=True)
class Draws:
    values: np.ndarray
    lines: np.ndarray | None = None  # of each row in a text file, or its number in an array
    written: list[str] = field(default_factory=list)  # the first cells of a text file
    table: Reading | None = None

    def where(self, row: int) -> str:
        number = row + 1 if self.lines is None else self.lines[row]
        return f"{'line' if self.written else 'row'} {number}"


def blocks(values: np.ndarray) -> Iterator[np.ndarray]:
    """Runs of rows that fit the cache, so that memory does not grow with the draws."""
    step = max(_BLOCK_VALUES // values.shape[1], min(4096, 2**22 // values.shape[1]))
    return (values[start : start + step] for start in range(0, len(values), step))


def load(source: Any, law: Law, columns: Choice = None, rows: Choice = None) -> Draws:
    place = Place(str(source)) if isinstance(source, str | PathLike) else None
    if place and Path(place.file).suffix.lower() not in (".npy", ".npz"):
        with open_table(source, single=isinstance(law, Beta) and not columns, ask=False) as table:
            kept = _parts(table, law) if columns is None else table.choose(columns)
            _check_width(len(kept), len(table.head), law, table.place(table.sample[0].line))
            _refuse_thousands_points(table, kept, law)
            values, lines = table.numbers(kept)
        written = [cell for j in kept[:16] for cell in table.column(j)[:64]]
        values, lines = _chosen_rows(table, values, lines, rows)
        return Draws(values, lines, written, table.reading(lines, kept))
    if (titles := getattr(source, "columns", None)) is not None:
        values = _as_rows(np.asarray(source), law, None)
    else:
        values = _as_rows(_load_npy(place.file) if place else _as_numbers(source), law, place)
        if columns is None and rows is None:
            _check_width(values.shape[1], len(values), law, place)
            return Draws(values)
        columns = "1-" if columns is None else columns
    table = Table.of(list(values[: 2**16 // values.shape[1] + 8][:200]), titles)
    kept = _parts(table, law) if columns is None else table.choose(columns)
    _check_width(len(kept), len(values), law, place)
    lines = np.arange(len(values)) + 1
    values, lines = _chosen_rows(table, _as_numbers(values[:, kept]), lines, rows)
    return Draws(values, lines, table=table.reading(lines, kept))


def _parts(table: Table, law: Law) -> list[int]:
    """The columns of a draw, without a sampler's counters, diagnostics and totals."""
    wanted, numeric = _columns_of(law), table.kept()
    for j in numeric:
        cells, title = table.column(j), table.titles[j]
        runs = len(cells) > 2 and looks.counts_up(cells)
        if len(numeric) == 1 or (wanted == len(numeric) and not (runs and len(cells) > 3)):
            continue
        titled = looks.titles_names(title) or looks.titles_counter(title)
        if (titled and looks.wholes(cells)) or (runs and j == 0 and wanted == len(numeric) - 1):
            table.aside[j] = "numbers the draws"
        elif title.endswith("__") or looks.titles_totals(title):
            table.aside[j] = "diagnostics" if title.endswith("__") else "totals"
    kept = table.kept() or numeric
    if not kept:
        raise InputError("no column holds numbers; give a number for each part", table.place())
    alike = kept if wanted and len(kept) <= wanted else _most_alike(table, kept, law)
    if alike != kept:
        odd = next(j for j in kept if j not in alike)
        every = "" if wanted else f", or {table.option(kept)} to keep all"
        message = f"{table.name(odd)} may be no part of a draw; say {table.option(alike)}{every}"
        raise InputError(message, table.place(table.sample[0].line, odd))
    return kept


def _most_alike(table: Table, kept: list[int], law: Law) -> list[int]:
    """The most columns whose titles and numbers are of one kind, if they can be a draw."""
    cells = {j: table.column(j) for j in kept}
    sample = np.array([[table.number(row, j) for j in kept] for row in table.sample])
    if not isinstance(law, CRP) and np.median(abs(sample.sum(axis=1) - 1)) < 0.02:
        return kept
    stems = Counter(looks.stem(table.titles[j]) for j in kept if re.search(r"\d", table.titles[j]))
    family = {stem for stem, count in stems.items() if count > 1}
    kinds: dict[Any, list[int]] = {}
    for j, column in zip(kept, sample.T, strict=True):
        counter = looks.counts_up(cells[j]) if len(column) < 8 else looks.increases(cells[j])
        is_sum = len(column) > 8 and np.allclose(2 * column, sample.sum(axis=1), 1e-3, 0)
        scale = (column % 1 > 0).any() if isinstance(law, CRP) else np.median(abs(column)) > 1
        stem = looks.stem(table.titles[j])
        kind = (
            counter and len(column) > 3,
            is_sum and len(kept) > 2 and not isinstance(law, CRP),
            scale,
        )
        kinds.setdefault((*kind, stem if stem in family else None), []).append(j)
    fitting = [js for js in kinds.values() if _columns_of(law) in (None, len(js))]
    return max(reversed(fitting), key=len, default=kept)


def _chosen_rows(table: Table, values: np.ndarray, lines: Any, rows: Choice) -> tuple[Any, Any]:
    if not len(values):
        raise InputError("there are no draws; give at least one row", table.place())
    if rows is not None:
        chosen = table.choose_rows(rows, (), lines)
        return values[chosen], lines[chosen]
    n, last = len(values) - 1, values[-1]
    if n > 8 and last.sum() > 2 and np.allclose(last, values[:n].sum(axis=0, dtype=float), 1e-3):
        message = f"the last row is the sum of the others; say --rows 1-{n} or --rows 1-{n + 1}"
        raise InputError(message, table.place(lines[n]))
    return values, lines


def _columns_of(law: Law) -> int | None:
    if isinstance(law, Dirichlet | DirichletMultinomial):
        return len(law.alpha)
    return 1 if isinstance(law, Beta) else None


def _load_npy(file: str) -> np.ndarray:
    try:
        array = np.lib.format.open_memmap(file, mode="r")  # never unpickles
    except (ValueError, EOFError, OverflowError):
        message = "this is not one whole array of plain numbers; write it with numpy.save"
        raise InputError(message, Place(file)) from None
    return _as_numbers(np.asarray(array))


def _as_numbers(source: Any) -> np.ndarray:
    if isinstance(source, Iterator):
        source = list(source)
    if np.ma.isMaskedArray(source):
        source = np.ma.filled(source.astype(float), np.nan)
    try:
        array = np.asarray(source)
        if array.dtype.kind in "OUS" and array.ndim:
            array = array.astype(float)
    except (ValueError, TypeError, OverflowError):
        raise InputError(_first_bad_row(source)) from None
    if array.dtype.kind not in "fiub" or not array.ndim:
        raise InputError("the draws are not an array of real numbers; give a row for each draw")
    return array


def _first_bad_row(rows: Any) -> str:
    shape = None
    for index, row in enumerate(rows):
        try:
            values = np.asarray(row, dtype=float)
        except (ValueError, TypeError, OverflowError):
            return f"row {index + 1} holds something that is not a number; mend or delete it"
        if shape not in (None, values.shape):
            return f"row {index + 1} differs in length from row 1; give every draw the same parts"
        shape = values.shape
    return "the draws are not an array of real numbers; give a row for each draw"


def _as_rows(array: np.ndarray, law: Law, place: Place | None) -> np.ndarray:
    """Leading axes, such as chain and draw, are joined."""
    if not array.size:
        raise InputError("there are no draws; give at least one row", place)
    if array.ndim == 1 and not isinstance(law, Beta):
        raise InputError("the draws are one flat list; give a row for each draw", place)
    return array.reshape(-1, 1 if array.ndim == 1 else array.shape[-1])


def _check_width(found: int, rows: int, law: Law, place: Place | None) -> None:
    if (wanted := _columns_of(law)) not in (None, found):
        mend = "transpose the draws" if rows == wanted else "mend the law"
        raise InputError(
            f"the first row has {found} value{'s' * (found > 1)}, and a draw of this "
            f"{type(law).__name__} law has {wanted}; {mend}, or choose them with --columns",
            place,
        )
    if found > MAX_PARTS:
        raise InputError(f"a row has {found:,} values; give at most {MAX_PARTS:,}", place)


def _refuse_thousands_points(table: Table, kept: list[int], law: Law) -> None:
    """Among plain whole numbers, 1.250 is likelier a thousand and more than a fraction."""
    cells = [(row.cells[j], row.line, j) for row in table.sample for j in kept]
    if isinstance(law, DirichletMultinomial) and any(cell.isdigit() for cell, _, _ in cells):
        for cell, line, j in cells:
            if law.n >= 1000 and looks.has_thousands_point(cell):
                message = f"the point in {cell} may mark thousands; save counts without such marks"
                raise InputError(message, table.place(line, j))
