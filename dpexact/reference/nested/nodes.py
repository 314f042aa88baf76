"""F = exp(A) for two outcomes, in time proportional to the number of blocks.

With f_j(p) the likelihood of a row of kind j and L = sum_j t_j f_j, A = -concentration E log(1-L).
Then W = F/(1-L) and Y = L W satisfy

    Y_d = sum_j f_j W_(d-e_j),    |d| F_d = concentration E Y_d,    W_d = F_d + Y_d.

Functions of p are held at the nodes of a quadrature rule, for one value of |d| at a time.
Every term is positive, so counting the roundings bounds the error.
"""

from math import isqrt

import numpy as np
from flint import arb

from dpexact.reference.nested.problem import Advance, Problem
from dpexact.reference.nested.quadrature import Rule
from dpexact.reference.nested.wide import Wide

_BATCH = 2**18  # floats gathered in one array operation
_ABSENT = -(2**62)  # the exponent of a coefficient that is zero
_RANGE = 2**450


def fits_floats(problem: Problem, rule: Rule) -> bool:
    """Whether nothing can overflow, and all that underflows costs less than one rounding.

    With r = 2^450 this gives W_d/F_d <= 1 + r, and F_d >= 1/(4 r) in the units of Y_d. A loss
    of 2^-1022 in a factor is then at most 2^-119 of W_d or of F_d.
    """
    concentration = problem.concentration
    least = arb(problem.rows) / _RANGE / min(concentration, 1)
    return concentration < _RANGE and all(weight > least for weight in rule.weights)


def exponential_at_nodes(problem: Problem, rule: Rule, advance: Advance) -> Wide:
    recursion = _Recursion(problem, rule)
    sizes = problem.block_sizes()
    layers = np.split(sizes.argsort(kind="stable"), np.bincount(sizes).cumsum()[:-1])
    ratios = np.ones((1, len(rule.nodes)))
    for size, layer in enumerate(layers[1:], 1):
        ratios = recursion.next_layer(layer, size, ratios, advance)
    return recursion.series


def layer_roundings(kinds: int, nodes: int) -> int:
    """What one layer adds to the error of F_d and of W_d.

    Y_d: f_j, two products, a sum over the kinds. F_d: 2 for the weight, 1 for the rule,
    a product, two short sums, a division. W_d: a division, a sum. And 1 for underflow.
    """
    return (3 + kinds) + (5 + 2 * isqrt(nodes) + 2) + 2 + 1


class _Recursion:
    """The coefficients F_d found so far, and the step from one layer of W_d/F_d to the next."""

    def __init__(self, problem: Problem, rule: Rule) -> None:
        self.shape = np.array(problem.shape)
        self.strides = problem.blocks // self.shape.cumprod()
        values = [p**heads * (1 - p) ** tails for heads, tails in problem.kinds for p in rule.nodes]
        likelihoods = Wide.from_balls(values).reshape(len(problem.kinds), -1)
        self.likelihoods, self.exponents = likelihoods.aligned(1)
        self.weights = _in_groups((rule.weights * problem.concentration).astype(float))
        self.place = np.zeros(problem.blocks, dtype=np.int32)  # of each d within its layer
        roundings = problem.rows * layer_roundings(*likelihoods.shape)
        self.series = Wide(
            np.full(problem.blocks, 0.5), np.ones(problem.blocks, dtype=np.int64), roundings
        )

    def next_layer(
        self, layer: np.ndarray, size: int, below: np.ndarray, advance: Advance
    ) -> np.ndarray:
        self.place[layer] = np.arange(len(layer))
        ratios = np.empty((len(layer), below.shape[1]))
        step = _BATCH // self.likelihoods.size + 1
        for start in range(0, len(layer), step):
            blocks = layer[start : start + step]
            y, exponent = self._y(blocks, below)
            f = (y @ self.weights).sum(1) / size
            self.series[blocks] = Wide.scaled(f, exponent, 0)
            np.add(y / f[:, None], 1, out=ratios[start : start + step])
            advance(len(blocks) * self.likelihoods.size)
        return ratios

    def _y(self, blocks: np.ndarray, below: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Y_d at each node, in units of a power of two for each d."""
        present = blocks[:, None] // self.strides % self.shape > 0
        parents = (blocks[:, None] - self.strides) * present
        factors = self.series[parents]
        factors.exponent = np.where(present, factors.exponent + self.exponents, _ABSENT)
        floats, exponent = factors.aligned(1)
        terms = below.take(self.place[parents], axis=0)
        terms *= self.likelihoods
        return (floats[:, None, :] @ terms)[:, 0], exponent


def _in_groups(weights: np.ndarray) -> np.ndarray:
    """The weights spread over about sqrt(n) columns: two short sums err less than one long one."""
    groups = isqrt(len(weights)) + 1
    return weights[:, None] * (np.arange(len(weights))[:, None] % groups == np.arange(groups))
