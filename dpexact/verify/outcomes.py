"""Outcomes of positive probability, for terms whose parameters all have values.

An outcome gives each discrete variable a possible value, and each continuous one a value inside
its support. A strict inequality between terms that are continuous there holds nearby too.
"""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from random import Random
from typing import TypeVar

from dpexact.derive import cases, process
from dpexact.derive.evaluate import evaluate, settle
from dpexact.derive.expansion import expansion
from dpexact.derive.outcomes import are_different, assign, draws_of, random_nodes
from dpexact.kernel.facts import NONZERO, POS, law_name
from dpexact.kernel.scope import Scope
from dpexact.model.algebra import add, int_of, mul, sub
from dpexact.model.errors import Undecided
from dpexact.model.sorts import sort_of
from dpexact.model.terms import ZERO, Term, num, walk

T = TypeVar("T")
_WEIGHTS = (1, 1, 2, 4, 1, 9, 99, 9999)
_SIZES = [Fraction(size) for size in ("1", "2", "1/2", "3", "1/10", "10", "1000", "1/1000")]


def outcomes(term: Term, scope: Scope, tries: int = 24) -> Iterator[dict[Term, Term]]:
    """Values for the random leaves of a term, at which it is continuous in the continuous ones."""
    if not are_different(term):
        return
    nodes = random_nodes(term)
    if any(t.op in ("sum", "prod", "distinct", "E", "coordinate") for t in nodes):
        return
    for attempt in range(tries):
        outcome = Outcome(scope, attempt)
        values = outcome.of(term)
        edges = [gap for gap in _jumps(term) if outcome.is_continuous(gap)]
        if all(scope.holds(assign(gap, values), NONZERO) for gap in edges):
            yield values


def _jumps(term: Term) -> list[Term]:
    """Terms at whose zeros alone a term can jump: an indicator's edge, and x = y = 0 for x^y."""
    nodes = walk(term, lambda t: t.op != "draw")
    powers = [t.args for t in nodes if t.op == "pow" and t.args[1].names]
    corners = [add(mul(x, x), mul(y, y)) for x, y in powers if not Scope().holds(x, NONZERO)]
    return [gap for gap, _ in cases.open_indicators(term)] + corners


class Outcome:
    def __init__(self, scope: Scope, attempt: int) -> None:
        self.scope, self.attempt, self.random = scope, attempt, Random(attempt)
        self.values: dict[Term, Term] = {}
        self.done: set[Term] = set()
        self.continuous: set[Term] = set()

    def _choose(self, options: Sequence[T]) -> T:
        return self.random.choice(options[: 3 + self.attempt // 3]) if self.attempt else options[0]

    def is_continuous(self, term: Term) -> bool:
        return not self.continuous.isdisjoint(draws_of(term))

    def of(self, term: Term) -> dict[Term, Term]:
        draws = sorted(draws_of(term), key=lambda draw: (draw.args[0].serial, draw.order))
        for draw in draws:
            if law_name(draw) == "DP":
                self._process(draw, term)
            elif draw not in self.done:
                self._variable(draw)
        return self.values

    def _process(self, draw: Term, term: Term) -> None:
        if draw in self.done:
            raise Undecided("an outcome of a random measure is needed twice")
        self.done.add(draw)
        self.continuous.add(draw)
        masses, cells = process.in_cells(term, draw, _fixed_base(draw), self.scope)
        self._variable(cells)  # a random base chooses the shapes, so it is part of the outcome
        self.values |= {mass: assign(value, self.values) for mass, value in masses.items()}
        self.values = {x: v for x, v in self.values.items() if x.args[0] is not cells}

    def _variable(self, draw: Term) -> None:
        self.done.add(draw)
        law = draw.args[1]
        if law.op != "law" and any(map(_is_simplex, walk(law, _is_measure))):
            self._coordinates(draw, _fixed_base(law))
            return
        if law.op != "law":
            self.values[draw] = self._point(draw, _fixed_base(law))
            return
        self.of(law)
        if any(map(self.is_continuous, _jumps(law))):
            raise Undecided("a law jumps with a continuous variable")
        name, *parameters = settle(assign(law, self.values), self.scope).args
        if name in ("Dirichlet", "Multinomial"):
            parts = self._vector(name, parameters)
            self.values |= {Term("part", draw, num(i)): part for i, part in enumerate(parts, 1)}
            if name == "Dirichlet" and self.is_continuous(law) and ZERO in parts:
                raise Undecided("a random shape is 0")
        else:
            self.values[draw] = self._scalar(name, parameters)
        if name not in ("Multinomial", "Categorical"):
            self.continuous.add(draw)

    def _coordinates(self, draw: Term, measure: Term) -> None:
        """A draw from a process on the simplex is a vector."""
        leaves = list(expansion(measure, lambda t: sort_of(t) == "measure"))
        if measure.names or len(leaves) != 1 or not _is_simplex(leaves[0]):
            raise Undecided("a vector is drawn from a mixture")
        shapes = leaves[0].args[1]
        for i, part in enumerate(self._vector("Dirichlet", [shapes]), 1):
            self.values[Term("coordinate", draw, num(i), shapes)] = part
        self.continuous.add(draw)

    def _possible(self, weights: Term) -> list[int]:
        if any(item.op == "each" for item in weights.args):
            raise Undecided("a vector is too long to list")
        return [i for i, weight in enumerate(weights.args) if self.scope.decide(weight, POS)]

    def _vector(self, name: str, parameters: list[Term]) -> list[Term]:
        possible, shares = self._possible(parameters[-1]), [0] * len(parameters[-1].args)
        if name == "Dirichlet":
            for i in possible:
                shares[i] = self._choose(_WEIGHTS)
            return [num(Fraction(share, sum(shares))) for share in shares]
        trials = int_of(parameters[0])
        if trials is None:
            raise Undecided("a number of trials is not a number")
        for i in self.random.sample(possible, len(possible)):
            shares[i] = self.random.choice([0, trials, self.random.randint(0, trials)])
            trials -= shares[i]
        shares[self.random.choice(possible)] += trials
        return [num(share) for share in shares]

    def _scalar(self, name: str, parameters: list[Term]) -> Term:
        if name == "Categorical":
            return num(self.random.choice(self._possible(parameters[0])) + 1)
        if name == "Pareto":
            return num(1 + self._choose(_SIZES))
        if name == "Uniform":
            left, right = self._choose(_WEIGHTS), self._choose(_WEIGHTS)
            return add(parameters[0], mul(sub(*parameters[::-1]), Fraction(left, left + right)))
        return num(self._choose(_SIZES) * (self._choose((1, -1)) if name == "Normal" else 1))

    def _point(self, draw: Term, measure: Term) -> Term:
        if measure.names:
            raise Undecided("a point is drawn from a random mixture")
        pieces = expansion(measure, lambda t: sort_of(t) == "measure")
        leaves = [leaf for leaf, weight in pieces.items() if self.scope.decide(weight, POS)]
        leaf = self.random.choice(leaves)
        if leaf.op == "delta":
            return leaf.args[0]
        if leaf.op != "law":
            raise Undecided("a point is drawn from an infinite mixture")
        variable = evaluate(Term("draw", draw.args[0], leaf), self.scope)
        inner = Outcome(self.scope, self.random.randrange(100) if self.attempt else 0)
        value = assign(variable, inner.of(variable))
        if inner.continuous:
            self.continuous.add(draw)
        return value


def _is_measure(node: Term) -> bool:
    return sort_of(node) in ("measure", "law") and node.op != "delta"


def _is_simplex(node: Term) -> bool:
    return node.op == "law" and node.args[0] == "Simplex"


def _fixed_base(measure: Term) -> Term:
    """A random measure has the support of the fixed one under it."""
    if measure.op == "draw":
        return _fixed_base(measure.args[1].args[1])
    if measure.op == "mul" and measure.args[-1].op == "draw" and len(draws_of(measure)) == 1:
        return _fixed_base(measure.args[-1])
    return measure
