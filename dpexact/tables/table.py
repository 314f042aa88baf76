"""A table's rows and columns, and the account of which were read."""

import re
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np

from dpexact.model.errors import InputError, Place
from dpexact.tables import cells as looks
from dpexact.tables.choice import Choice, Runs, choose, listed, runs, spelled
from dpexact.tables.text import Row, Text

NAMES, TOTALS, UNCHOSEN = "row names", "totals", "not chosen"


@dataclass(frozen=True)
class Reading:
    """What was read, and what was left out for each reason. Without a file, a line is a row."""

    file: str | None
    lines: Runs
    columns: list[int]  # counted from 1
    header: int | None
    titles: list[str]  # of every column
    lines_left_out: dict[str, Runs]
    columns_left_out: dict[str, list[int]]

    def __str__(self) -> str:
        left = [f"{self._lines(lines)} ({why})" for why, lines in self.lines_left_out.items()]
        left += [f"{self._columns(js)} ({why})" for why, js in self.columns_left_out.items()]
        titles = f", titled in line {self.header}" if self.header else ""
        read = f"read {self._lines(self.lines)}, {self._columns(self.columns)}{titles}"
        return f"{read}; left out {', '.join(left) or 'nothing'}"

    def _lines(self, found: Runs) -> str:
        noun = ("line" if self.file else "row") + "s" * (found[0][0] < found[-1][1])
        return f"{noun} {listed(spelled(found))}"

    def _columns(self, positions: list[int]) -> str:
        shown = [repr(self.titles[j - 1] or j) for j in positions]
        return f"column{'s' * (len(positions) > 1)} {listed(shown)}"


@dataclass
class Table:
    """`head` holds the first rows. The others come once, from `rows` or from `numbers`."""

    titles: list[str]  # empty ones, where there is no header
    head: list[Row]
    text: Text | None = None
    header: int | None = None

    def __post_init__(self) -> None:
        self.width, self.head = len(self.titles), list(map(self._fitted, self.head))
        self.skipped = self.text.skipped if self.text else defaultdict(list)  # lines, by reason
        plain = (row for row in self.head if any(row.cells) and not is_total(row))
        self.sample = list(islice(plain, 2**14 // self.width + 12)) or self.head[:1]
        self.aside = {j: why for j in range(self.width) if (why := self._holds_no_data(j))}

    @classmethod
    def of(cls, rows: Sequence[Any], titles: Iterable[Any] | None = None) -> "Table":
        """From rows in memory, all of one length."""
        head = [Row(n, list(map(str, row))) for n, row in enumerate(rows, 1)]
        return cls([""] * len(rows[0]) if titles is None else list(map(str, titles)), head)

    def column(self, j: int) -> list[str]:
        return [row.cells[j] for row in self.sample]

    def kept(self) -> list[int]:
        return [j for j in range(self.width) if j not in self.aside]

    def place(self, line: int | None = None, j: int | None = None) -> Place | None:
        return Place(self.text.file, line, None if j is None else j + 1) if self.text else None

    def name(self, j: int) -> str:
        return f"column {self.titles[j] or j + 1!r:.40}"

    def check_thousands(self, rows: list[Row], columns: list[int]) -> None:
        """1.000 among plain counts may be a thousand, and 4,000 among its like may be four."""
        cells = [row.cells[j] for row in rows for j in columns]
        plain, padded = any(map(str.isdigit, cells)), all(cell.endswith(",000") for cell in cells)
        for k, cell in enumerate(cells):
            if padded or (plain and "." in cell and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", cell)):
                message = f"the mark in {cell} may set off thousands or decimals; write it plainly"
                i, k = divmod(k, len(columns))
                raise InputError(message, self.place(rows[i].line, columns[k]))

    def choose(self, columns: Choice, option: str = "--columns") -> list[int]:
        chosen = choose(columns, self.titles, self.width, option).tolist()
        if len(set(chosen)) < len(chosen):
            raise InputError(f"{option} names a column twice; name each once")
        return chosen

    def choose_rows(self, choice: Choice, names: Sequence[str], lines: Any) -> np.ndarray:
        """The indices of the chosen rows, in their order in the table."""
        chosen = np.zeros(len(lines), bool)
        chosen[choose(choice, names, len(lines), "--rows")] = True
        self.skipped[UNCHOSEN] = lines[~chosen]
        return np.flatnonzero(chosen)

    def rows(self, totals: bool = True) -> Iterator[Row]:
        rest = self.text.rows(self.text.lines) if self.text else ()
        for row in chain(self.head, map(self._fitted, rest)):
            if any(row.cells) and (totals or not is_total(row)):
                yield row
            else:
                self.skipped[TOTALS if any(row.cells) else "empty"].append(row.line)

    def numbers(self, columns: list[int]) -> tuple[Any, Any]:
        """Arrays of the values and of their lines. Small whole numbers take two bytes each."""
        values: array[Any] = array("h")
        lines = array("I")
        for block, at in self._blocks(columns):
            with np.errstate(invalid="ignore"):
                if values.typecode == "h" and (block.astype("h") != block).any():
                    values = array("d", values)
            values.frombytes(block.astype(values.typecode).tobytes())
            lines.frombytes(np.asarray(at, "I").tobytes())
        return np.asarray(values).reshape(-1, len(columns)), np.asarray(lines)

    def reading(self, lines: Any, columns: list[int]) -> Reading:
        left: dict[str, list[int]] = {}
        for j in sorted(set(range(self.width)) - set(columns)):
            left.setdefault(self.aside.get(j, UNCHOSEN), []).append(j + 1)
        read, _, *others = runs(lines, [self.header or 0], *self.skipped.values())
        gone = {why: found for why, found in zip(self.skipped, others, strict=True) if found}
        file, positions = self.text.file if self.text else None, [j + 1 for j in columns]
        return Reading(file, read, positions, self.header, self.titles, gone, left)

    def _holds_no_data(self, j: int) -> str | None:
        cells, title = self.column(j), self.titles[j]
        numbers = sum(map(bool, map(looks.is_number, cells)))
        words = sum(map(looks.is_word, cells)) if numbers < len(cells) else 0
        if j == 0 and self.width > 1:
            crossed = looks.is_word(title) and looks.is_number(self.titles[1])  # as in cyl,3,4,5
            titled = looks.titles_names(title) and numbers < len(cells)
            corner = (self.header and not title) or (crossed and (words or looks.steps(cells)))
            quoted = all(re.match(r'"\d+"[^"]+\d', row.source) for row in self.sample)  # by R
            if words > numbers or titled or corner or quoted:
                return NAMES
        return "words" if words and not numbers else None if title or any(cells) else "empty"

    def _fitted(self, row: Row) -> Row:
        width, count = len(self.titles), filled(row.cells)
        if count > width or (count and len(row.cells) < width):
            raise InputError(
                f"this row, which starts with {row.cells[0][:20]!r}, has {count} "
                f"cell{'s' * (count != 1)} and the others have {width}; fix or delete it",
                self.place(row.line),
            )
        return Row(row.line, (row.cells + [""] * width)[:width], row.source)

    def _blocks(self, columns: list[int]) -> Iterator[tuple[Any, Any]]:
        """pandas saves a row of NaN as bare commas, so these count unless they end the file."""
        text, gaps, wanted = self.text, list[Row](), set(columns)
        assert text
        fields = np.dtype([("", float if j in wanted else "U0") for j in range(self.width)])
        order = np.argsort(np.argsort(columns))

        def slowly(rows: Iterable[Row]) -> tuple[Any, Any]:
            kept: list[Row] = []
            for row in map(self._fitted, rows):
                if is_total(row):
                    self.skipped[TOTALS].append(row.line)
                elif any(row.cells):
                    kept += [*gaps, row]
                    gaps.clear()
                elif text.separator == "," or self.width == 1:
                    gaps.append(row)
            block = [self._number(row, j) for row in kept for j in columns]
            return np.array(block), [row.line for row in kept]

        yield slowly(self.head)
        while lines := list(islice(text.lines, 2**16 // self.width + 8)):
            if not gaps and (fast := text.floats(lines, fields)):
                yield np.frombuffer(fast[0], float).reshape(-1, len(columns))[:, order], fast[1]
            else:
                yield slowly(text.rows(iter(lines)))
        self.skipped["empty"] = [row.line for row in gaps]

    def _number(self, row: Row, j: int) -> float:
        try:
            return looks.as_float(row.cells[j])
        except (ValueError, ArithmeticError):
            message = f"{row.cells[j][:30]!r} is not a number; fix or delete this row"
            raise InputError(message, self.place(row.line, j)) from None


def is_total(row: Row) -> bool:
    return bool(looks.titles_totals(row.cells[0]))


def filled(cells: list[str]) -> int:
    """The width of a row without its empty last cells."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1]), 0)
