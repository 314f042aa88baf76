"""A rule with positive weights that gives every Beta moment up to a degree to within 2^-53.

The nodes are Gauss-Jacobi's, but nothing rests on that. They are taken as exact numbers, and
the rule's error on each moment is then bounded in ball arithmetic.
"""

from dataclasses import dataclass
from math import ceil, sqrt

import numpy as np
from flint import arb, fmpq

from dpexact.reference.nested.problem import objects
from dpexact.reference.nested.wide import UNIT

_NEWTON_STEPS = 3  # enough for the nodes that a tiny shape presses against 0 or 1


@dataclass(frozen=True)
class Rule:
    """Arrays of balls of radius zero."""

    nodes: np.ndarray
    weights: np.ndarray


def usual_size(degree: int) -> int:
    """A moment's integrand is a bump of width 1/sqrt(degree), so the nodes grow as the root."""
    return min(ceil(4.4 * sqrt(degree)) + 1, degree // 2 + 1)


def certified_rule(a: fmpq, b: fmpq, degree: int) -> Rule | None:
    """The first rule for Beta(a, b) that passes, from the usual size up to twice that."""
    usual = usual_size(degree)
    for size in sorted({min(usual * eighths // 8, degree // 2 + 1) for eighths in (8, 9, 11, 16)}):
        rule = gauss_jacobi(a, b, size)
        if is_accurate(rule, a, b, degree):
            return rule
    return None


def is_accurate(rule: Rule, a: fmpq, b: fmpq, degree: int) -> bool:
    """Whether the rule gives E p^h (1-p)^t to a relative 2^-53 wherever h + t <= degree.

    A lower moment is a sum of those with h + t = degree, so only these need checking.
    """
    if not all(0 < node < 1 for node in rule.nodes) or not all(w > 0 for w in rule.weights):
        return False
    terms, odds = rule.weights * (1 - rule.nodes) ** degree, rule.nodes / (1 - rule.nodes)
    moment = arb(b).rising(degree) / arb(a + b).rising(degree)
    for heads in range(degree + 1):
        if heads:
            terms, moment = terms * odds, moment * (a + heads - 1) / (b + degree - heads)
        if not abs(terms.sum() / moment - 1) < UNIT / 2:
            return False
    return True


def gauss_jacobi(a: fmpq, b: fmpq, size: int) -> Rule:
    """Eigenvalues of the Jacobi matrix, sharpened by Newton's method; Christoffel's weights."""
    centres, links = _recurrence(a, b, size)
    matrix = np.diag(centres.astype(float)) + np.diag(links[1:-1].astype(float), -1)
    nodes = objects([arb(float(root)) for root in np.linalg.eigvalsh(matrix)])
    for _ in range(_NEWTON_STEPS):
        nodes = _midpoints(nodes - _step_and_weight(nodes, centres, links)[0])
    return Rule(nodes, _midpoints(_step_and_weight(nodes, centres, links)[1]))


def _recurrence(a: fmpq, b: fmpq, size: int) -> tuple[np.ndarray, np.ndarray]:
    """x p_k = link_(k+1) p_(k+1) + centre_k p_k + link_k p_(k-1), orthonormal for Beta(a, b).

    Both come from the chain z of the continued fraction of the Beta's moments.
    """
    z = [fmpq(0), a / (a + b)]
    for k in range(1, size + 1):
        s = a + b + 2 * k
        z += [k * (b + k - 1) / ((s - 2) * (s - 1)), (a + k) * (s - k - 1) / ((s - 1) * s)]
    centres = [arb(z[2 * k] + z[2 * k + 1]) for k in range(size)]
    links = [arb(z[2 * k - 1] * z[2 * k]).sqrt() for k in range(1, size + 1)]
    return objects(centres), objects([arb(0), *links])


def _step_and_weight(
    nodes: np.ndarray, centres: np.ndarray, links: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Newton's step p_n/p_n' and the weight 1/sum_k p_k^2."""
    before = slope = slope_before = squares = 0 * nodes
    value = nodes**0
    for centre, link, next_link in zip(centres, links, links[1:], strict=False):
        squares, offset = squares + value * value, nodes - centre
        rise = value + offset * slope - slope_before * link
        slope_before, slope = slope, _midpoints(rise / next_link)
        before, value = value, _midpoints((offset * value - before * link) / next_link)
    return value / slope, 1 / squares


_midpoints = np.frompyfunc(arb.mid, 1, 1)
