"""A base whose points are vectors. A process runs over labels, and each label stands for one."""

from collections.abc import Sequence

import numpy as np

from dpexact.simulate import laws
from dpexact.simulate.densities import Parts
from dpexact.simulate.measures import Measure
from dpexact.simulate.run import Run
from dpexact.simulate.wide import Array, Wide


class Labels(Measure):
    """Each draw is the row's next unused label, 0, 1, ..., with a Dirichlet draw of its own."""

    def __init__(self, run: Run, size: int, shapes: Sequence[Wide]) -> None:
        super().__init__(run, size)
        laws.check("Dirichlet", shapes)
        self.shapes, self.count = shapes, np.zeros(size, dtype=int)
        self.tables = [Wide(np.full((2, size), np.nan)) for _ in shapes]  # by label and row

    def draw(self, rows: Array) -> Wide:
        shapes = [shape[rows] for shape in self.shapes]
        return Wide(self._add(laws.LAWS["Dirichlet"].sample(shapes, self.run.rng, len(rows)), rows))

    def _add(self, point: Parts, rows: Array) -> Array:
        self.run.spend(len(rows), 4 * len(point))
        self.tables = [self._with_room(table, self.count.max() + 1) for table in self.tables]
        labels = self.count[rows]
        for table, part in zip(self.tables, point, strict=True):
            table[labels, rows] = part
        self.count[rows] += 1
        return labels

    def point(self, value: Wide, rows: Array) -> Parts:
        return tuple(table[value.floats.astype(int), rows] for table in self.tables)

    def label(self, point: Parts) -> Wide:
        pairs = zip(self.tables, point, strict=True)
        alike = np.all([table.equals(part) for table, part in pairs], axis=0)
        labels, new = alike.argmax(axis=0), np.flatnonzero(~alike.any(axis=0))
        labels[new] = self._add(tuple(part[new] for part in point), new)
        return Wide(labels)

    def set_draws(self, value: Wide, rows: Array, atomic: Array) -> Array:
        shapes = [shape[rows] for shape in self.shapes]
        log = laws.LAWS["Dirichlet"].log_density(shapes, self.point(value, rows))
        return np.where(atomic, -np.inf, log)

    def has_atom(self, value: Wide) -> Array:
        return False
