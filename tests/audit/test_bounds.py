"""Each bound against the exact probability, by enumeration."""

from fractions import Fraction
from math import comb, exp

import numpy as np
import pytest
from scipy import stats

from dpexact.audit.bins import FINE, beta_binomial, beta_bins, count_bins
from dpexact.audit.bounds import binomial_tail, binomial_z, chi_square_tail, sum_tail
from dpexact.audit.tally import Tally


@pytest.mark.parametrize("n", [1, 2, 7, 60])
@pytest.mark.parametrize(
    "p", [Fraction(1, 10**9), Fraction(1, 30), Fraction(1, 2), Fraction(9, 10)]
)
def test_binomial_bounds_are_above_the_tail(n, p):
    for k in range(n + 1):
        tail = float(sum(comb(n, j) * p**j * (1 - p) ** (n - j) for j in range(k, n + 1)))
        arguments = k, n - k, float(p), float(1 - p)
        assert exp(binomial_tail(*arguments)) >= tail * (1 - 1e-12)
        z = binomial_z(*arguments)
        assert z == 0 or stats.norm.sf(z) >= tail * (1 - 1e-12)


def test_binomial_bound_is_near_the_tail():
    assert 1 < exp(binomial_tail(5250, 4750, 0.5, 0.5)) / stats.binom.sf(5249, 10**4, 0.5) < 1.15


@pytest.mark.parametrize("degrees", [1, 2, 12, 57])
def test_chi_square_bound(degrees):
    for x in degrees * np.array([0.5, 2, 9]):
        assert exp(chi_square_tail(x, degrees)) >= stats.chi2.sf(x, degrees) * (1 - 1e-12)
    assert exp(chi_square_tail(40, 12)) == pytest.approx(stats.chi2.sf(40, 12))


@pytest.mark.parametrize("n", [1, 5, 300])
def test_sum_bound_is_above_the_convolved_tail_and_near_it(n):
    masses = [np.array([0.6, 0.3, 0.099, 0.001]), np.array([0.1, 0.5, 0.4])]
    scores = [np.arange(len(m)) - np.arange(len(m)) @ m for m in masses]
    law = np.ones(1)
    for m in masses * n:
        law = np.convolve(law, m)
    tails, least = np.cumsum(law[::-1])[::-1], n * sum(s[0] for s in scores)
    for k in np.flatnonzero(tails > 1e-30):
        bound = exp(sum_tail(least + k, n, scores, masses))
        assert bound >= tails[k] * (1 - 1e-9)
        assert n < 300 or tails[k] > 1e-3 or bound < 4 * tails[k]


@pytest.mark.parametrize(("a", "b"), [("2", "8"), ("1/10", "1/5"), ("1/1000", "3"), ("1e6", "1e7")])
def test_beta_bins_hold_their_mass_and_cover_the_body(a, b):
    a, b = Fraction(a), Fraction(b)
    bins = beta_bins(a, b, 1e-14, 1e-12, FINE)
    assert bins.below == pytest.approx(stats.beta.cdf(bins.edges, float(a), float(b)), rel=1e-5)
    assert bins.masses.sum() == pytest.approx(1, abs=1e-12)
    assert bins.masses[1:-1].max() < 1.1 / FINE


@pytest.mark.parametrize("n", [1, 9, 3000])
def test_beta_binomial_masses(n):
    masses = beta_binomial(n, Fraction(1, 4), Fraction(7))
    assert masses == pytest.approx(stats.betabinom.pmf(range(n + 1), n, 0.25, 7), rel=1e-9)
    bins = count_bins(masses)
    assert bins.below == pytest.approx(np.cumsum(masses)[bins.edges])


def test_a_tally_of_intervals_encloses_the_true_counts_and_sums():
    rng, bins = np.random.default_rng(0), beta_bins(Fraction(2), Fraction(3), 1e-9, 1e-9, FINE)
    x = rng.beta(2, 3, 500)
    odds, scores = x / (1 - x), rng.normal(size=len(bins.masses))
    tally = Tally("x", bins).add(odds * 0.97, odds * 1.01)
    below = (x[:, None] <= bins.edges).sum(axis=0)
    assert (tally.fewest <= below).all() and (below <= tally.most).all() and tally.doubt > 0
    assert tally.least_sum(scores) <= scores[np.searchsorted(bins.edges, x)].sum()
