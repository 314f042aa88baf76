"""Upper bounds on tail probabilities that hold for every sample size. All return logarithms."""

from collections.abc import Sequence
from math import lgamma, log, pi, sqrt

import numpy as np
from numpy.typing import ArrayLike

_BERRY_ESSEEN = 0.56  # the constant for independent terms with different laws
_TILTS = 2 ** np.arange(-6, 3.1, 0.25)


def binomial_tail(hits: ArrayLike, misses: ArrayLike, p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """At least log P(Binomial(hits + misses, p) >= hits); q is 1 - p, without cancellation."""
    z = np.maximum(binomial_z(hits, misses, p, q), 1e-9)
    normal = -(z**2) / 2 - np.log(z * sqrt(2 * pi))
    return np.minimum(normal, -_deviance(hits, misses, p, q))  # Chernoff's is better for few hits


def binomial_z(hits: ArrayLike, misses: ArrayLike, p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """A z >= 0 whose normal tail, if z > 0, is above the binomial's (Zubkov and Serov)."""
    return np.sqrt(2 * _deviance(np.maximum(np.subtract(hits, 1), 0), np.add(misses, 1), p, q))


def _deviance(hits: ArrayLike, misses: ArrayLike, p: ArrayLike, q: ArrayLike) -> np.ndarray:
    """n KL(hits/n, p) where the hits exceed n p, and 0 elsewhere."""
    hits, misses = np.asarray(hits, float), np.asarray(misses, float)
    n, p, q = np.maximum(hits + misses, 1), np.maximum(p, 1e-300), np.maximum(q, 1e-300)
    terms = hits * np.log(np.maximum(hits, 1) / (n * p))
    terms = terms + misses * np.log(np.maximum(misses, 1) / (n * q))
    return np.where(hits * q > misses * p, np.maximum(terms, 0), 0.0)


def chi_square_tail(x: float, degrees: int) -> float:
    """At least log P(chi-square >= x): a Poisson sum, with odd degrees rounded up."""
    if x <= degrees:
        return 0.0
    terms = [k * log(x / 2) - lgamma(k + 1) for k in range((degrees + 1) // 2)]
    return float(np.logaddexp.reduce(terms)) - x / 2


def sum_tail(
    total: float, n: int, scores: Sequence[np.ndarray], masses: Sequence[np.ndarray]
) -> float:
    """At least log P(S >= total), where S adds n independent values of each (scores, masses).

    For any tilt t > 0, P(S >= s) = E[exp(t (S - s))] E_t[exp(-t (S - s)); S >= s]. The last factor
    is at most 1/(t sd sqrt(2 pi)) for a normal S, plus twice the Berry-Esseen distance.
    """
    mean = n * sum(float(s @ m) for s, m in zip(scores, masses, strict=True))
    second = n * sum(float(s**2 @ m) for s, m in zip(scores, masses, strict=True))
    if total - mean <= 2 * sqrt(second) or second < 1e-12:
        return 0.0
    tilts = np.minimum((total - mean) / second, 1.0) * _TILTS
    terms = [_tilted(s, m, tilts) for s, m in zip(scores, masses, strict=True)]
    cumulant, variance, third = n * np.sum(terms, axis=0)
    sd = np.sqrt(np.maximum(variance, 1e-12))
    factor = 1 / (tilts * sd * sqrt(2 * pi)) + 2 * _BERRY_ESSEEN * third / sd**3
    return min(0.0, float(np.min(cumulant - tilts * total + np.log(np.minimum(factor, 1)))))


def _tilted(scores: np.ndarray, masses: np.ndarray, tilts: np.ndarray) -> np.ndarray:
    """For each tilt: the log of the generating function, the variance, the third moment."""
    logs = tilts[:, None] * scores + np.log(np.maximum(masses, 1e-300))
    cumulant = np.logaddexp.reduce(logs, axis=1)
    weights = np.exp(logs - cumulant[:, None])
    distance = abs(scores - (weights @ scores)[:, None])
    return np.array([cumulant, (weights * distance**2).sum(1), (weights * distance**3).sum(1)])
