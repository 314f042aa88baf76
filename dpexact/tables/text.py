"""A stream of text to rows of cells, by `csv`, and to blocks of floats, by `numpy.loadtxt`."""

import csv
import re
from array import array
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO

import numpy as np

from dpexact.model.errors import InputError, Place
from dpexact.tables.cells import has_thousands, is_error, is_number, steps, titles_totals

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
        self.skipped: defaultdict[str, Any] = defaultdict(lambda: array("I"))
        plain = [line[:500] for line in self.top if line.strip() and not _is_comment(line)]
        declared = re.fullmatch(r'sep=([^\w"])', "".join(self.top[:1]))
        self.separator = declared[1] if declared else _separator(plain, single)
        rows = list(csv.reader(map(self._trimmed, plain), delimiter=self.separator))
        self.decimal_commas = any(_is_decimal(cell.strip()) for row in rows for cell in row)
        self._named = 2 * sum(1 for row in rows if row and is_number(row[0])) < (len(rows) or 1)
        self._marks = {line.strip().count(self.separator) for line in plain[-1:]} if ask else {-1}

    def rows(self, lines: Iterator[str]) -> Iterator[Row]:
        """Blank lines and comments are passed over."""
        for source in lines:
            self.line += 1
            if _is_comment(source) and not self._is_row(source.strip()):
                self.skipped["comment"].append(self.line)
            elif source.strip(" "):
                yield Row(self.line, self.cells(chain([source], lines, self.lines)), source)

    def cells(self, lines: Iterator[str]) -> list[str]:
        """Of one row, whose quoted cells may span lines. Decimal commas become points."""
        trimmed = map(self._trimmed, lines)
        reader = csv.reader(trimmed, delimiter=self.separator, skipinitialspace=True)
        try:
            cells = list(map(str.strip, next(reader)))
        except csv.Error:
            message = "a cell that starts in this row does not end; close its quote"
            raise InputError(message, Place(self.file, self.line)) from None
        self.line += reader.line_num - 1
        is_decimal = _has_decimal_comma if self.decimal_commas else _is_decimal
        return [c.replace(",", ".") if "," in c and is_decimal(c) else c for c in cells]

    def floats(self, lines: list[str], fields: np.dtype) -> tuple[Any, Any] | None:
        """A record for each row, and its line; or None if a row needs a closer look."""
        mark, full = self.separator, list(filter(None, lines)) or [""]
        name = full[-1].strip().partition(mark)[0].strip('" ')
        if not name or titles_totals(name) or full[-1].count('"') % 2 or "#" in "".join(full):
            return None
        if self.decimal_commas and mark != ",":
            full = [line.replace(",", ".") for line in full]
        if full[-1].endswith(mark):
            full = [line.rstrip(mark) for line in full]
        at = np.flatnonzero(list(map(len, lines))) if "" in lines else np.arange(len(lines))
        with suppress(ValueError):
            block = np.loadtxt(full, fields, None, mark.strip(" ") or None, quotechar='"', ndmin=1)
            if len(block) == len(full):
                self.line += len(lines)
                return block, at + self.line - len(lines) + 1
        return None

    def _is_row(self, line: str) -> bool:
        """Among named rows `#1 penny,4,6` is no comment. Nor is `#tag,4,6`, if one can ask."""
        name = re.match(r"#\w" if self._marks <= {line.count(self.separator)} else r"#\d", line)
        numbers = any(is_number(cell.strip()) for cell in line.split(self.separator)[1:])
        return bool(is_error(line) or (self._named and numbers and name))

    def _trimmed(self, line: str) -> str:
        if self.separator == " ":
            return line.replace("\t", " ").strip()
        return line.strip(" ").removeprefix("|") if self.separator == "|" else line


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
            cells = [cell for part in line.split(mark) if (cell := part.strip('" \t'))]
            numbers = sum(1 for cell in cells if is_number(cell)) * (mark in line.strip(" "))
            width = len(line.split()) if mark == " " else line.count(mark)
            shares[width] += numbers / max(len(cells), 1)
        return max(shares.values(), default=0)

    alone = [line for line in lines if re.fullmatch(r"\s*[-+]?\d*,?\d+([eE][-+]?\d+)?\s*", line)]
    indexed = len(alone) > 3 and steps([line.partition(",")[0] for line in alone]) == {1}
    if single and 2 * len(alone) > len(lines) and not indexed:
        return ";"
    return max(_SEPARATORS, key=merit)
