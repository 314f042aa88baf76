"""Numbers that may be no data. Structure is one sign and a title another: one asks, two settle."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from dpexact.model.errors import InputError
from dpexact.tables import cells as looks
from dpexact.tables.choice import offer
from dpexact.tables.table import NAMES, TOTALS, Table
from dpexact.tables.text import Row

_TRIALS = "may count the trials"
_FALSE_TOTAL = "reads as a total, and is not the sum of the others"
_DOUBTS = {NAMES: "may name the rows", TOTALS: "is the sum of the others"}

titles_units = re.compile(  # which may be numbered, or be outcomes
    r"(?i)\.?(draw|chain|iter|iteration|step|run|rep|day|week|month|study|school|hospital|clinic)"
).fullmatch
_titles_outcome = re.compile(
    r"(?i)heads?|tails?|success(es)?|fail(s|ed|ures?)?|pass(ed)?|wins?|won|loss(es)?|lost|up|down"
    r"|yes|no|true|false|miss(es)?|alive|dead|died|lived|surviv\w+|(in)?correct|(not|non)[-_ ].*"
    r"|good|bad|spam|ham|positive|negative|neutral|other|none|ties?"
).fullmatch


@dataclass
class Doubts:
    """About the columns of `values`, which are a table's columns, or else its rows."""

    table: Table
    rows: list[Row]
    values: np.ndarray
    titles: Sequence[str]
    noun: str
    left: dict[int, str] = field(default_factory=dict)  # the reason for each that is left out
    wanted: int | None = None  # how many hold data, where a law or a base says

    def __post_init__(self) -> None:
        self.plain = [j for j in range(len(self.titles)) if j not in self.left]
        self.unsettled: dict[int, str] = {}
        self.witness = 0  # the entry that a question points at
        self.values = np.where(abs(self.values) < 1e100, self.values, np.nan)

    @classmethod
    def of_columns(cls, table: Table, wanted: int | None) -> "Doubts":
        values = np.array([list(map(looks.as_count, row.cells)) for row in table.sample])
        return cls(table, table.sample, values, table.titles, "column", table.aside, wanted)

    def add(self, j: int, why: str, signs: object) -> None:
        if signs:
            self.plain.remove(j)
            (self.left if signs == 2 else self.unsettled)[j] = why

    def labels(self, exempt: Sequence[int] = ()) -> None:
        """Ids and counters, which are whole, and stand near an edge."""
        for j in dict.fromkeys(self.plain[:4] + self.plain[-3:]):
            column, title, n = self.values[:, j], self.titles[j], len(self.values)
            if j in exempt or (column % 1 != 0).any() or len(self.plain) < 2:
                continue
            distinct, counts_up = len(set(column)) == n, (np.diff(column) == 1).all() and n > 1
            if looks.titles_names(title):
                self.add(j, NAMES, 1 + (counts_up or (distinct and j == 0)))
            elif titles_units(title) and counts_up and n > 3:
                self.add(j, NAMES, 2)
            elif distinct and len(self.plain) > min(self.wanted or 2, 2):
                spare = j == 0 and self.wanted == len(self.plain) - 1
                self.add(j, NAMES, (counts_up and (n > 3 or spare)) or self._stands_apart(j))

    def _stands_apart(self, j: int) -> bool:
        """Whether a column of distinct whole numbers is unlike the rest, by title or by values."""
        others = [k for k in self.plain if k != j]
        title, titles = self.titles[j], [self.titles[k] for k in others]
        column, x, n = self.values[:, j], self.values[:, others], len(self.values)
        steps, rest = np.diff(column), x.sum(axis=1)
        rises, counts_up, totals = (steps > 0).all(), (steps == 1).all(), column + rest
        game = title.lower() == "draw" and re.search(r"(?i)\bw[io]n", " ".join(titles))
        if game or _titles_outcome(title) or looks.is_series([title, *titles]):
            return False
        beside_outcomes = all(map(_titles_outcome, titles[:2]))
        if j != self.plain[0]:
            return beside_outcomes and counts_up and n > 2
        if titles_units(title) and rises:
            return True
        if n > 1 and (np.ptp(totals) < 0.02 or (totals == 2 * x.T).all(axis=1).any()):
            return False  # with it the rows add up
        lengths = [set(map(len, self.table.column(k))) for k in self.plain[:9]]
        codes = len(lengths[0]) == 1 and column.min() >= 100 and lengths[0] not in lengths[1:]
        return bool(
            looks.is_series(titles)
            or beside_outcomes
            or any(re.match(r"0\d", cell) for cell in self.table.column(j))
            or (codes and (n > 1 or column[0] > 3 * rest[0]))
            or (rises and n > 3)
            or (counts_up and (n > 2 or (n == 2 and column[0] < 2)))
            or (n > 1 and np.ptp(rest) < 0.02 and (n > 2 or rises or rest[0] > 9))
        )

    def totals(self, untitled: bool = True) -> None:
        """Sums of the others. A row that is titled so, and is smaller than another, is data."""
        x, is_row = self.values, self.noun == "row"
        covers = (x[:, self.plain].sum(axis=1) <= 2 * x.T).all(axis=1) & (not is_row)
        titled = [j for j in self.plain if looks.titles_totals(self.titles[j])]
        titled += [j for j in self.plain if self.titles[j].lower() == "n" and covers[j]]
        parts = [j for j in self.plain if j not in titled]
        sums, most = np.nansum(x[:, parts], axis=1), x[:, parts].max(axis=1, initial=0)
        slack = 1e-3 * sums * (x[:, parts] % 1 > 0).any()  # for rounded fractions
        for j in titled if parts else ():
            off = abs(x[:, j] - sums) > slack
            if not off.any() and (is_row or len(parts) > 1):
                self.add(j, TOTALS, 2)
            elif not is_row or len(titled) > 1 or not (x[:, j] < most).any():
                self.add(j, _FALSE_TOTAL, 1)
                self.witness = off.argmax()
        halves = (abs(2 * x.T - sums) <= slack).all(axis=1) & x.any(axis=0)
        for j in parts if untitled and len(parts) > 2 else ():
            self.add(j, TOTALS, halves[j])

    def trials(self) -> None:
        """A column never below the rest, if it is constant, or is one of two such as `at_bats`."""
        x, titles = self.values[:, self.plain], [self.titles[j] for j in self.plain]
        totals, n = x.sum(axis=1), len(x)
        pair = len(titles) == 2 and all(titles) and not looks.is_series(titles)
        constant = (np.ptp(x, axis=0) == 0) & ((n > 2) | (x[0] > 9))
        large = (n > 2) | (10 * x > 9 * totals[:, None]).all(axis=0) & (x[0] > 99)
        doubted = (totals <= 2 * x.T).all(axis=1) & (constant | pair & large) & (np.ptp(totals) > 0)
        for j in np.compress(doubted, self.plain).tolist() if len(titles) > 1 else ():
            self.add(j, _TRIALS, not _titles_outcome(self.titles[j]))

    def settle(self, trials: bool = False) -> list[int]:
        """Those that hold data. How many are wanted is a second sign of ids and of sums."""
        both = self.plain, sorted([*self.plain, *self.unsettled])
        fitting = [js for js in both if len(js) == self.wanted or not self.unsettled]
        if fitting and set(self.unsettled.values()) <= _DOUBTS.keys():
            self.left |= {j: why for j, why in self.unsettled.items() if j not in fitting[0]}
            return fitting[0]
        fitting = fitting or [js for js in both if len(js) > (self.noun == "column")]
        doubts, offers = [], [offer(f"--{self.noun}s", js, self.titles) for js in fitting]
        for j, why in list(self.unsettled.items())[:4]:
            shown = ", ".join(f"{number:.10g}" for number in self.values[self.witness :, j][:3])
            name = f"{self.noun} {self.titles[j] or j + 1!r:.40} ({shown}, ...)"
            doubts.append(f"{name} {_DOUBTS.get(why, why)}")
            if trials and why in (_TRIALS, _FALSE_TOTAL):
                offers.insert(0, offer("--trials", [j], self.titles))
        j = next(iter(self.unsettled))
        where = (self.rows[j].line,) if self.noun == "row" else (self.rows[self.witness].line, j)
        message = f"{'; '.join(doubts)}; say {' or '.join(offers)}"
        raise InputError(message, self.table.place(*where))
