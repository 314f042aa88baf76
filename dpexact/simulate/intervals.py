"""From draws to an estimate and its interval."""

import math
from dataclasses import dataclass, replace
from statistics import NormalDist

import numpy as np

from dpexact.model.errors import Undecided, Undefined
from dpexact.simulate.bounds import Range
from dpexact.simulate.wide import Array

MISS = 1e-5  # the chance that the interval of one mean misses it
MIN_DRAWS = 100
BERNSTEIN, NORMAL, COMPUTED = "empirical Bernstein", "normal approximation", "floating point"
HEAVY, FLAT = "unreliable: a few draws dominate", "unreliable: all draws are equal"


@dataclass(frozen=True)
class Estimate:
    label: str
    value: float
    low: float
    high: float
    method: str

    def __contains__(self, value: float) -> bool:
        return self.low <= value <= self.high


def around(value: float, radius: float, method: str) -> Estimate:
    """The radius grows by what rounding and the last sticks can add."""
    if not math.isfinite(value):
        raise Undefined("it is undefined, or too large for a float")
    radius += abs(value) * (1e-10 if method == COMPUTED else 1e-8)
    return Estimate("", float(value), float(value - radius), float(value + radius), method)


def effective_size(log_weights: Array) -> float:
    """How many draws of equal weight would be as good."""
    weights = np.exp(log_weights - log_weights.max())
    return float(np.nan_to_num(weights.sum() ** 2 / (weights**2).sum()))


def mean_of(values: Array, log_weights: Array, bounds: Range) -> Estimate:
    """The weighted mean of independent draws that lie within `bounds`."""
    found = _mean_of(values, log_weights, bounds[1] - bounds[0])
    low, high = (end + side * 1e-12 * abs(end) for end, side in zip(bounds, (-1, 1), strict=True))
    low, high = min(low, found.value), max(high, found.value)
    return replace(found, low=max(found.low, low), high=min(found.high, high))


def _mean_of(values: Array, log_weights: Array, width: float) -> Estimate:
    if np.any(np.isnan(log_weights) | (log_weights == np.inf)):
        raise Undefined("a condition is undefined, or has an infinite likelihood")
    if (effective := effective_size(log_weights)) < MIN_DRAWS:
        raise Undecided(f"only {effective:.0f} of {len(values):,} draws are of use")
    kept = log_weights > -np.inf
    values, weights = values[kept], np.exp(log_weights[kept] - log_weights.max())
    if not np.all(np.isfinite(values)):
        raise Undefined("on some draws it is undefined, infinite or lost to rounding")
    mean = float(np.average(values, weights=weights))
    scale = float(np.abs(values - mean).max()) or 1.0
    squares = ((values - mean) / scale * weights / weights.sum()) ** 2
    error = scale * math.sqrt(squares.sum() * effective / (effective - 1))
    if math.isfinite(width) and weights.min() > 1 - 1e-9:
        # Maurer and Pontil's bound, with half of MISS on each side.
        log = math.log(4 / MISS)
        radius = error * math.sqrt(2 * log) + 7 * width * log / (3 * (len(values) - 1))
        return around(mean, radius, BERNSTEIN)
    radius = NormalDist().inv_cdf(1 - MISS / 2) * error
    unseen = width if math.isfinite(width) else scale if error else 0.0
    doubt = HEAVY if squares.max() > squares.sum() / 4 else "" if unseen else FLAT
    return around(mean, radius + unseen / effective, f"{NORMAL}, {doubt}" if doubt else NORMAL)
