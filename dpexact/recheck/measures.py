"""Measures, and draws from them.

Draws from a Dirichlet process follow the urn. Given all of them, its masses on the cells of a Venn
diagram are a Dirichlet vector.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cmp_to_key
from itertools import pairwise
from typing import Any, NamedTuple

from dpexact.model.errors import Undefined
from dpexact.model.sorts import sort_of
from dpexact.model.terms import Name, Term
from dpexact.recheck import laws
from dpexact.recheck.formulas import Bound, Point, Value, bare, infinity
from dpexact.recheck.laws import CONTINUOUS, HALF, Parameters
from dpexact.recheck.numbers import Number, integer
from dpexact.recheck.polynomials import add, div, fixed, is_random, is_zero, mul
from dpexact.recheck.trial import Unknown, spend
from dpexact.recheck.variables import Observed, Variables

Key = tuple[Any, ...]  # a variable's name, then its indices
Region = tuple[Term, Bound]
Cell = tuple[bool, ...]  # whether it is inside each region


class Component(NamedTuple):
    """A point mass, a law, a process or the mean of a random measure, with its weight."""

    term: Term
    bound: Bound
    weight: Number


@dataclass
class Process:
    base: list[Component]  # weighted by the concentration
    atoms: dict[Value, int] = field(default_factory=dict)  # how often each was drawn
    masses: dict[Cell, Number] | None = None
    ids: dict[Cell, int] = field(default_factory=dict)  # of the Gamma variables behind the masses


class Measures(Variables):
    """`regions` are the sets that processes are asked about. A run that meets a new one adds it,
    and is stale: it must start again. `observed` holds what is observed of each variable.
    """

    def __init__(
        self,
        point: Point,
        trail: Sequence[int],
        nodes: Mapping[int, Fraction],
        regions: list[Region],
        observed: Mapping[Key, Observed],
    ) -> None:
        super().__init__(point, trail, nodes)
        self.regions, self.observed = regions, observed
        self.is_stale = False
        self.drawn: dict[Key, Value] = {}
        self.processes: dict[Key, Process] = {}
        self.is_seating = False

    def key(self, bound: Bound, name: Name, _law: Term, *indices: Term) -> Key:
        values = [integer(self.value(index, bound), "an index") for index in indices]
        if any(index < 1 for index in values):
            raise Undefined("an index is below 1")
        return (name, *values)

    def _draw(self, bound: Bound, name: Name, law: Term, *indices: Term) -> Value:
        key, law = self.key(bound, name, law, *indices), bare(law)
        if key not in self.drawn:
            observed = self.observed.get(key, {})
            if law.op != "law":
                self.drawn[key] = self.sample(self._probability(law, bound), observed)
            elif law.args[0] == "DP":
                raise Unknown("a process as a value")
            else:  # kept as a vector, since answers may call a Beta variable the first of a pair
                given = self.parameters(law, bound)
                self.drawn[key] = self.from_law(*laws.as_vector(law.args[0], given), observed)
        is_first = law.op == "law" and law.args[0] in ("Beta", "Bernoulli", "Binomial")
        return self.drawn[key][0] if is_first else self.drawn[key]

    def components(self, measure: Term, bound: Bound, weight: Number = 1) -> Iterator[Component]:
        op, args = (measure := self.meaning(measure)).op, measure.args
        spend(1)
        if op == "add":
            for part in args:
                yield from self.components(part, bound, weight)
        elif op == "sum":
            for inner in self.each(bound, *args[1:]):
                yield from self.components(args[0], inner, weight)
        elif op in ("mul", "div", "neg"):
            (inner_measure,) = [arg for arg in args if sort_of(arg) == "measure"]
            scale = mul(*[self.itself(arg, bound) for arg in args if arg is not inner_measure])
            scale = div(1, scale) if op == "div" else -1 if op == "neg" else scale
            yield from self.components(inner_measure, bound, mul(weight, scale))
        elif op in ("delta", "law", "draw", "E"):
            yield Component(measure, bound, weight)
        else:
            raise Unknown(f"the operator {op} on measures")

    def _positive(self, measure: Term, bound: Bound, weight: Number = 1) -> list[Component]:
        found = list(self.components(measure, bound, weight))
        if any(part.term.op == "E" for part in found):
            raise Unknown("a draw from the mean of a random measure")
        if any(not is_random(part.weight) and self.sign(part.weight) < 0 for part in found):
            raise Unknown("a measure with a negative weight")
        return [part for part in found if not is_zero(part.weight)]

    def _probability(self, measure: Term, bound: Bound) -> list[Component]:
        found = self._positive(measure, bound)
        laws.demand("a measure does not have mass 1", {0}, _size(found) - 1)
        return found

    def sample(self, measure: list[Component], observed: Observed) -> Value:
        """A draw from a finite measure, once it is normalised."""
        size = _size(measure)
        options = [(part, div(part.weight, size)) for part in measure] if measure[1:] else []
        term, bound, _ = self.choose(options) if options else measure[0]
        if term.op == "law":
            return self.from_law(term.args[0], self.parameters(term, bound), observed)
        if term.op == "draw":
            return self._from_urn(self.process(term, bound), observed)
        x = self.itself(term.args[0], bound)
        return x if self.matches(x, observed) else self.impossible()

    def process(self, draw: Term, bound: Bound) -> Process:
        if (key := self.key(bound, *draw.args)) not in self.processes:
            _, *scale, measure = bare(draw.args[1]).args
            base = (self._probability if scale else self._positive)(measure, bound)
            weight = self.itself(scale[0], bound) if scale else 1
            laws.demand("a concentration is not positive", {1}, mul(weight, _size(base)))
            self.processes[key] = Process([c._replace(weight=weight * c.weight) for c in base])
        return self.processes[key]

    def _from_urn(self, process: Process, observed: Observed) -> Value:
        size, drawn = _size(process.base), sum(process.atoms.values())
        seats = [(x, n) for x, n in process.atoms.items() if self.matches(x, observed)]
        chances = [(x, div(n, size + drawn)) for x, n in [(None, size), *seats]] if drawn else []
        if not chances or (x := self.choose(chances)) is None:
            was_seating, self.is_seating = self.is_seating, True
            x = self.sample(process.base, observed)
            self.is_seating = was_seating
        process.atoms[x] = process.atoms.get(x, 0) + 1
        if process.masses is not None:
            if (cell := self._cell(x, self.regions)) not in process.masses:
                raise Unknown("an observed draw in a set of mass 0")
            if cell in process.ids:
                self.basis.shapes[process.ids[cell]] += 1
        return x

    def place(self, name: str, given: Parameters, x: Number) -> int:
        """To observe a draw from a process is to add an atom, at an end of the support too."""
        return super().place(name, given, x) or int(self.is_seating)

    def _mass(self, bound: Bound, measure: Term, region: Term) -> Number:
        here = region, {symbol: bound[symbol] for symbol in region.free if symbol in bound}
        return add(*[c.weight * self._mass_of(c, here) for c in self.components(measure, bound)])

    def _mass_of(self, part: Component, region: Region) -> Number:
        if part.term.op == "E":
            if region[0].names:
                raise Unknown("a random set under the mean of a random measure")
            measure, *conditions = part.term.args
            mean = Term("E", Term("mass", measure, region[0]), *conditions)
            return self.value(mean, part.bound | region[1])
        if part.term.op != "draw":
            return self._masses([part._replace(weight=1)], [region]).get((True,), 0)
        if region not in self.regions:
            self.regions.append(region)
            self.is_stale = True
            raise Unknown("a new set")
        at, masses = self.regions.index(region), self._of_process(self.process(*part[:2]))
        return add(*[mass for cell, mass in masses.items() if cell[at]])

    def _cell(self, x: Value, regions: list[Region]) -> Cell:
        if type(x) is tuple:
            raise Unknown("a set of vectors")
        return tuple(self.contains(*region, x) for region in regions)

    def _masses(self, measure: list[Component], regions: list[Region]) -> dict[Cell, Number]:
        found: dict[Cell, list[Number]] = {}
        for term, bound, weight in measure:
            if term.op == "draw":
                pieces = list(self._of_process(self.process(term, bound)).items())
            else:
                pieces = [(self._cell(x, regions), p) for x, p in self._lumps(term, bound, regions)]
            for cell, mass in pieces:
                found.setdefault(cell, []).append(mul(weight, mass))
        return {cell: add(*masses) for cell, masses in found.items()}

    def _of_process(self, process: Process) -> dict[Cell, Number]:
        if process.masses is None:
            self._cuts(self.regions)  # draws that the sets mention come first
            shapes = self._masses(process.base, self.regions)
            for x, count in list(process.atoms.items()):
                cell = self._cell(x, self.regions)
                shapes[cell] = shapes.get(cell, 0) + count
            shapes = {cell: shape for cell, shape in shapes.items() if not is_zero(shape)}
            masses, ids = self.shares([*shapes.values()], [None] * len(shapes))
            process.masses = dict(zip(shapes, masses, strict=True))
            process.ids = dict(zip(shapes, ids, strict=False))
        return process.masses

    def _cuts(self, regions: list[Region]) -> list[Number]:
        """The ends of the intervals and the points from which the regions are made."""
        cuts = []
        for region, bound in regions:
            region = self.meaning(region)
            if region.op not in ("interval", "points"):
                cuts += self._cuts([(part, bound) for part in region.args])
                continue
            ends = [self.itself(end, bound) for end in region.children if not infinity(end)]
            cuts += [fixed(x) for x in ends if region.op == "interval" or not is_random(x)]
        return cuts

    def _lumps(self, term: Term, bound: Bound, regions: list[Region]) -> list[tuple[Value, Number]]:
        """Atoms that give each cell the mass that a law or a point mass gives it."""
        if term.op == "delta":
            return [(self.itself(term.args[0], bound), 1)]
        name, given = term.args[0], self.parameters(term, bound)
        if name == "Categorical":
            return list(enumerate(given, 1))
        if name in ("Bernoulli", "Binomial"):
            trials, *chances = laws.as_vector(name, given)[1]
            return [(c[0], laws.chance_of(c, chances)) for c in laws.tallies(trials, 2, {})]
        if name not in CONTINUOUS:
            raise Unknown("a set of vectors")
        if name == "Beta" and any(map(is_zero, given)):
            return [(int(is_zero(given[1])), 1)]
        law, given = CONTINUOUS[name], tuple(map(fixed, given))
        low, high = law.support(*given)
        cuts = [
            x
            for x in dict.fromkeys(self._cuts(regions))
            if Variables.place(self, name, given, x) > 0
        ]
        cuts.sort(key=cmp_to_key(self.compare))
        below = [0, *[law.cdf(x, *given) for x in cuts], 1]
        first = (cuts or [high or 0])[0] - 1 if low is None else low
        ends = [first, *cuts, (cuts or [first])[-1] + 1 if high is None else high]
        inside = [(x + y) * HALF for x, y in pairwise(ends)]
        return [(x, right - left) for x, (left, right) in zip(inside, pairwise(below), strict=True)]


def _size(measure: list[Component]) -> Number:
    return add(*[part.weight for part in measure])
