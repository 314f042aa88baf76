"""A stream of text to rows of cells, by `csv`, and to blocks of floats, by `numpy.loadtxt`."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

from dpexact.model.errors import InputError, Place
from dpexact.tables.cells import counts_up, has_thousands, is_error, is_number, titles_totals

MAX_SIZE, MAX_LINE = 10**9, 2**22  # characters

_SEPARATORS = "\t;,| "  # a tie goes to the earlier; the space stands for any run of blanks
_PLAIN = {c + 0xFEE0: c for c in range(33, 127)} | str.maketrans("−\xa0\u2009\u202f\u3000", "-    ")
_is_comment = re.compile(r" *(#|```|sep=.$)").match
_has_decimal_comma = re.compile(r"[-+]?\d*,\d+([eE][-+]?\d+)?").fullmatch


class Row(NamedTuple):
    line: int
    cells: list[str]
    source: str = ""  # its first line, as written


class Text:
    """Read once, from the top. `single` says that a line such as 0,5 is likely one number."""

    def __init__(self, stream: TextIO, file: str, single: bool, ask: bool) -> None:
        lines = chain.from_iterable(_chunks(stream, file))
        self.top = list(islice(lines, 200))
        self.file, self.lines, self.line = file, chain(self.top, lines), 0
        self.skipped: defaultdict[str, array[int]] = defaultdict(lambda: array("I"))
        plain = [line for line in self.top if line.strip() and not _is_comment(line)]
        declared = re.fullmatch(r'sep=([^\w"])', "".join(self.top[:1]))
        self.separator = declared[1] if declared else _separator(plain, single)
        rows = list(
            csv.reader([self._trimmed(line[:500]) for line in plain], delimiter=self.separator)
        )
        self.has_names = 2 * sum(1 for row in rows if row and is_number(row[0])) < (len(rows) or 1)
        self.ask, self.marks = ask, {line.count(self.separator) for line in plain[-1:]}
        self.decimal_commas = any(_is_decimal(cell.strip()) for row in rows for cell in row)

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """Blank lines and comments are passed over."""
        for source in lines:
            self.line += 1
            if _is_comment(source) and not self._is_row(source.strip()):
                self.skipped["comment"].append(self.line)
            elif source.strip(" "):
                yield Row(self.line, self.cells(source, chain(lines, self.lines)), source)

    def cells(self, line: str, more: Iterator[str]) -> list[str]:
        """A quoted cell may go on in `more` lines. Decimal commas become points."""
        lines = map(self._trimmed, chain([line], more))
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        try:
            cells = list(map(str.strip, next(reader)))
        except csv.Error:
            message = "a cell that starts in this row does not end; close its quote"
            raise InputError(message, Place(self.file, self.line)) from None
        self.line += reader.line_num - 1
        if "," not in "".join(cells):
            return cells
        is_decimal = _has_decimal_comma if self.decimal_commas else _is_decimal
        return [cell.replace(",", ".") if is_decimal(cell) else cell for cell in cells]

    def floats(self, lines: list[str], fields: Any) -> Any:
        """A record for each line, or None if one needs a closer look."""
        import numpy as np

        mark, last = self.separator, lines[-1]
        first_cell = last.strip().partition(mark)[0].strip('" ')
        if not first_cell or titles_totals(first_cell) or last.count('"') % 2:
            return None
        if "#" in "".join(lines):
            return None
        if self.decimal_commas and mark != ",":
            lines = [line.replace(",", ".") for line in lines]
        if last.endswith(mark):
            lines = [line.rstrip(mark) for line in lines]
        with suppress(ValueError):
            block = np.loadtxt(lines, fields, None, mark.strip(" ") or None, quotechar='"', ndmin=1)
            return block if len(block) == len(lines) else None
        return None

    def _trimmed(self, line: str) -> str:
        if self.separator == " ":
            return line.replace("\t", " ").strip()
        return line.strip(" ").removeprefix("|") if self.separator == "|" else line

    def _is_row(self, line: str) -> bool:
        """Among named rows `#1 penny,4,6` is no comment. Nor is `#tag,4,6`, if one can ask."""
        numbers = any(is_number(cell.strip()) for cell in line.split(self.separator)[1:])
        fits = self.ask and self.marks <= {line.count(self.separator)}
        name = re.match(r"#\w" if fits else r"#\d", line)
        return bool(is_error(line) or (self.has_names and numbers and name))


def _chunks(stream: TextIO, file: str) -> Iterator[list[str]]:
    size = 0
    try:
        while text := stream.read(2**18) + (end := stream.readline(MAX_LINE)):
            size += len(text)
            if size > MAX_SIZE or len(end) == MAX_LINE:
                message = "the table is over 1 GB, or a line is over 4 MB; save fewer numbers"
                raise InputError(message, Place(file))
            text = text if text.isascii() else text.translate(_PLAIN)
            yield text.removesuffix("\n").split("\n")
    except UnicodeDecodeError:
        raise InputError("this is not UTF-8 text; save it as CSV in UTF-8", Place(file)) from None


def _is_decimal(cell: str) -> bool:
    """0,5 is, and 1,000 need not be."""
    return bool(_has_decimal_comma(cell)) and not has_thousands(cell)


def _separator(lines: list[str], single: bool) -> str:
    """The one that leaves the largest share of numbers, in lines of one width."""

    def merit(mark: str) -> float:
        shares: defaultdict[int, float] = defaultdict(float)
        for line in lines:
            cells = [cell for part in line[:500].split(mark) if (cell := part.strip('" \t'))]
            numbers = sum(1 for cell in cells if is_number(cell)) * (mark in line.strip(" "))
            width = len(line.split()) if mark == " " else line.count(mark)
            shares[width] += numbers / max(len(cells), 1)
        return max(shares.values(), default=0)

    numbers = [line for line in lines if len(line) < 50 and is_number(line.strip())]
    indexed = len(numbers) > 2 and counts_up([line.rpartition(",")[0] for line in numbers])
    mixed = any("," in line and ("." in line or line.count(",") > 1) for line in numbers)
    if single and 2 * len(numbers) > len(lines) and not indexed and not mixed:
        return ";"
    return max(_SEPARATORS, key=merit)
