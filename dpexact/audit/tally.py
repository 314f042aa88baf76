"""Counts of draws in bins. A rounded draw is an interval, so a count has a least and a most."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dpexact.audit.bins import Bins

Interval = tuple[np.ndarray, np.ndarray]


class Tally:
    """How many values of one variable lie at or below each edge: surely, and possibly."""

    def __init__(self, name: str, bins: Bins) -> None:
        self.name, self.bins, self.n = name, bins, 0
        self.fewest = np.zeros(len(bins.edges), np.int64)
        self.most = np.zeros(len(bins.edges), np.int64)

    def add(self, low: np.ndarray, high: np.ndarray) -> "Tally":
        """Count intervals, given on the scale of `bins.cuts`."""
        ordered = np.sort(low)
        self.add_ordered(ordered if high is low else np.sort(high), self.bins.cuts, ordered)
        return self

    def add_ordered(
        self,
        high: np.ndarray,
        surely: np.ndarray,
        low: np.ndarray,
        possibly: np.ndarray | None = None,
    ) -> None:
        self.n += len(low)
        self.fewest += np.searchsorted(high, surely, "right")
        self.most += np.searchsorted(low, surely if possibly is None else possibly, "right")

    @property
    def below(self) -> np.ndarray:
        """The counts to show, with the doubtful draws shared between the two sides."""
        return (self.fewest + self.most) // 2

    @property
    def observed(self) -> np.ndarray:
        return np.diff(np.r_[0, self.below, self.n])

    @property
    def doubt(self) -> float:
        """The largest share of the draws that could lie on either side of one edge."""
        return float((self.most - self.fewest).max() / self.n)

    def least_sum(self, scores: np.ndarray) -> float:
        """The least that the scores of the draws' bins can add up to, summed by parts."""
        rises = np.diff(scores)
        return float(self.n * scores[-1] - rises @ np.where(rises > 0, self.most, self.fewest))


@dataclass(frozen=True)
class Axis:
    """One side of a pair table. Code 2i is bin i, 2i + 1 is bin i or i + 1, the last is any."""

    name: str
    bins: Bins

    @property
    def size(self) -> int:
        return 2 * len(self.bins.masses)

    def codes(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        first, last = self._bin(low), self._bin(high)
        return np.where(last - first > 1, np.uint8(self.size - 1), first + last)

    def spans(self) -> Interval:
        """The first and the last bin that each code allows."""
        codes = np.arange(self.size - 1)
        return np.r_[codes // 2, 0], np.r_[(codes + 1) // 2, self.size // 2 - 1]

    def _bin(self, values: np.ndarray) -> np.ndarray:
        index = np.zeros(len(values), np.uint8)
        for cut in self.bins.cuts:
            index += (values > cut).view(np.uint8)
        return index


class PairTable:
    """Joint counts of two variables that should be independent."""

    def __init__(self, rows: Axis, columns: Axis) -> None:
        self.rows, self.columns = rows, columns
        self.counts = np.zeros((rows.size, columns.size))

    def add(self, row_codes: np.ndarray, column_codes: np.ndarray) -> None:
        cells = row_codes.astype(np.uint16) * self.columns.size + column_codes
        self.counts += np.bincount(cells, minlength=self.counts.size).reshape(self.counts.shape)


def count_independent(
    tallies: Sequence[Tally], blocks: Iterable[Iterable[tuple[int, Interval]]]
) -> list[PairTable]:
    """Fill the tallies of independent variables from blocks of (index, values); cross them."""
    axes = [Axis(t.name, t.bins.merged(16 if len(tallies) <= 16 else 4)) for t in tallies]
    tables = {(i, j): PairTable(axes[i], axes[j]) for i, j in _pairs(len(tallies))}
    for block in blocks:
        codes = {}
        for index, values in block:
            tallies[index].add(*values)
            codes[index] = axes[index].codes(*values)
        for (i, j), table in tables.items():
            table.add(codes[i], codes[j])
    return list(tables.values())


def _pairs(count: int) -> list[tuple[int, int]]:
    """All pairs of a few variables; of many, neighbours, and parent and child in a binary tree."""
    if count <= 6:
        return [(i, j) for j in range(count) for i in range(j)]
    return sorted({(i, j) for j in range(1, count) for i in (j - 1, (j - 1) // 2)})
