"""What a cell, a title or a run of cells looks like."""

import re
from collections.abc import Sequence
from fractions import Fraction
from itertools import pairwise

is_number = re.compile(
    r"(?i)[-+]?((\d+([.,]\d*|[ ']\d{3})*|[.,]\d+)([ed][-+]?\d+|/\d+)?|0x[\da-f.]+(p[-+]?\d+)?"
    r"|nan(\(\w*\))?|inf(inity)?)"
).fullmatch
is_missing = re.compile(r"(?i)|#?n/a|na|<na>|null|none|missing|[-+]?nan(\(\w*\))?").fullmatch
is_error = re.compile(r"#(N/A|DIV/0!|VALUE!|REF!|NUM!|NAME\?|NULL!)").match  # of a spreadsheet
has_thousands = re.compile(r"[1-9]\d{0,2}([, ']\d{3})+").fullmatch

titles_totals = re.compile(
    r"(?i)(row|col|column|grand|sub|n|num|total)?[ _]?(totals?|sum|trials|flips|tosses):?|all"
).fullmatch
titles_names = re.compile(
    r"(?i)#|unnamed: \d+|(.*[ _.])?(id|name|label|index|row|coin|penny|agent|player|product|item"
    r"|unit|subject|patient|group|sample|site|batch|year)([ _]?(id|no\.?|number|#))?"
).fullmatch


def is_word(cell: str) -> bool:
    return not (is_number(cell) or is_missing(cell) or is_error(cell))


def as_float(cell: str) -> float:
    """Fractions, hexadecimal and Fortran's 1.5D-3 too. A missing number is NaN."""
    try:
        return float(cell)
    except ValueError:
        if is_missing(cell):
            return float("nan")
        if "x" in cell.lower():
            return float.fromhex(cell)
        return float(Fraction(cell) if "/" in cell else cell.lower().replace("d", "e"))


def as_count(cell: str) -> float:
    """A decimal, which may set off its thousands. Anything else is NaN."""
    try:
        return float(cell)
    except ValueError:
        return float(re.sub(r"\D", "", cell) if has_thousands(cell) else "nan")


def steps(cells: Sequence[str]) -> set[float]:
    """The differences of whole numbers that increase, and none for other cells."""
    found = {b - a for a, b in pairwise(map(as_count, cells))}
    return found if all(step > 0 and step % 1 == 0 for step in found) else set()


def stem(title: str) -> str:
    """What `theta.1` and `theta[2]` share, or `1 star` and `2 stars`, or `coin A` and `coin B`."""
    return re.sub(r"[\W\d_]|s$|(^| )\w$", "", title.casefold())


def is_series(titles: Sequence[str]) -> bool:
    return len(titles) > 1 and all(titles) and len(set(map(stem, titles))) == 1
