"""Variables without a handy law, turned into ranks that are exactly uniform.

The extra randomness has a fixed seed, so a verdict can be repeated.
"""

from collections.abc import Sequence
from fractions import Fraction

import numpy as np

from dpexact.audit.bins import RANK_BINS, beta_binomial, uniform_bins
from dpexact.audit.checks import check_each, check_pooled
from dpexact.audit.draws import blocks
from dpexact.audit.evidence import Evidence
from dpexact.audit.laws import Sticks
from dpexact.audit.pairs import check_pairs
from dpexact.audit.tally import Tally, count_independent

_SEED = 0x6470657861637421  # not one that a sampler under audit would use
_RIVALS = 15
_SIMULATED_VALUES = 2 * 10**7
_TABULATED_MASSES = 3 * 10**7

# A name, counts, their totals, and shapes: given the total and all before, a beta-binomial.
CountSplit = tuple[str, np.ndarray, np.ndarray, Fraction, Fraction]


def rows_to_rank(total: int, levels: int) -> int:
    """Each different total costs a table of that length, so large totals limit the rows."""
    cost = total * levels
    return 2**20 if cost * total <= _TABULATED_MASSES else max(_TABULATED_MASSES // cost, 1)


def check_count_splits(splits: Sequence[CountSplit], name: str) -> list[Evidence]:
    """Each count's conditional distribution function, spread over its own mass, is uniform."""
    rng = np.random.default_rng(_SEED)
    tallies = [Tally(f"the rank of {split[0]}", RANK_BINS) for split in splits]
    ranks = (_ranks(*split[1:], rng) for split in splits)
    tables = count_independent(tallies, [enumerate((rank, rank) for rank in ranks)])
    return [*check_each(tallies), *check_pooled(tallies, name), *check_pairs(tables)]


def _ranks(
    counts: np.ndarray, totals: np.ndarray, a: Fraction, b: Fraction, rng: np.random.Generator
) -> np.ndarray:
    ranks, order = rng.random(len(counts)), np.argsort(totals)
    for rows in np.split(order, np.flatnonzero(np.diff(totals[order])) + 1):
        masses = beta_binomial(int(totals[rows[0]]), a, b)
        ranks[rows] = np.cumsum(masses)[counts[rows]] - ranks[rows] * masses[counts[rows]]
    return ranks


def renormalised_ranks(
    law: Sticks, values: np.ndarray, absolute: np.ndarray, relative: float
) -> list[Tally]:
    """Rank each weight among those of fresh right draws: dividing by the sum leaves no Beta law."""
    rng, parts = np.random.default_rng(_SEED), values.shape[1]
    bins = uniform_bins(np.arange(1, _RIVALS + 1) / (_RIVALS + 1))
    tallies = [Tally(f"the rank of weight {j + 1}", bins) for j in range(parts)]
    for block in blocks(values[: _SIMULATED_VALUES // (_RIVALS * parts)]):
        error = absolute + (relative + 1e-12) * abs(block.astype(float))
        low, high = np.full((2, *block.shape), 0.5)
        for _ in range(_RIVALS):
            rival = _renormalised_sticks(law, block.shape, rng)
            low += rival < block - error
            high += rival <= block + error
        for j, tally in enumerate(tallies):
            tally.add(low[:, j] / (_RIVALS + 1), high[:, j] / (_RIVALS + 1))
    return tallies


def _renormalised_sticks(
    law: Sticks, shape: tuple[int, ...], rng: np.random.Generator
) -> np.ndarray:
    """In logarithms throughout, with Gamma(a) as Gamma(a + 1) U^(1/a)."""
    shapes = np.array([law.stick(j + 1) for j in range(shape[1])], float).T
    left, right = (
        np.log(rng.standard_gamma(a + 1, shape)) - rng.standard_exponential(shape) / a
        for a in shapes
    )
    logs = -np.logaddexp(0, right - left)
    logs[:, 1:] -= np.cumsum(np.logaddexp(0, left - right)[:, :-1], axis=1)
    weights = np.exp(logs - logs.max(axis=1, keepdims=True))
    return weights / weights.sum(axis=1, keepdims=True)
