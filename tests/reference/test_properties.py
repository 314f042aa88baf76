"""Identities over the whole range of shapes. Running out of time fails a test."""

import math
import os
from fractions import Fraction
from random import Random

import mpmath
import pytest
from flint import arb, fmpq
from hypothesis import given, settings
from hypothesis import strategies as st
from reference.second_opinion import confirms

from dpexact.kernel.incomplete_beta import beta_tails, log_kernel, regularized_beta, tails_at
from dpexact.kernel.precision import working_precision
from dpexact.reference import Value, beta, clusters, dirichlet, sticks
from dpexact.reference import dirichlet_multinomial as counts
from dpexact.reference.value import combine

SCALE = int(os.environ.get("DPEXACT_EXAMPLES_SCALE", 1))
many, few = settings(max_examples=100 * SCALE), settings(max_examples=12 * SCALE)

RANGES = [(-300, 15), (-4, 15), (-1, 4)]
shapes = st.one_of(*(st.floats(*ends).map(lambda power: 10**power) for ends in RANGES))
inside = st.floats(0, 1, exclude_min=True, exclude_max=True)


def exact(number):
    return Value.of(number).rational()


@st.composite
def beta_points(draw):
    """Anywhere in (0, 1), or within 40 standard deviations of the mean."""
    a, b = draw(shapes), draw(shapes)
    mean = a / (a + b)
    x = mean + draw(st.floats(-40, 40)) * math.sqrt(mean * (b / (a + b)) / (a + b + 1))
    return x if 0 < x < 1 and draw(st.booleans()) else draw(inside), a, b


@st.composite
def dirichlets(draw):
    """A point and two vectors of shapes."""
    size = draw(st.one_of(st.integers(2, 8), st.integers(2, 1000), st.just(1000)))
    rng, ends = Random(draw(st.integers(0, 2**32))), draw(st.sampled_from(RANGES))
    weights = [rng.random() for _ in range(size)]
    total = math.fsum(weights)
    vectors = ([10 ** rng.uniform(*ends) for _ in range(size)] for _ in range(2))
    return [weight / total for weight in weights], *vectors


def ball(value, bits):
    with working_precision(bits):
        return value.enclose()


def check_two_precisions(value):
    """The balls overlap, and the finer one lies within the 20 digits that were printed."""
    mantissa, _, power = value.digits(20).partition("e")
    coarse, fine = ball(value, 100), ball(value, 1500)
    with working_precision(1500):
        assert fine.is_finite() and coarse.overlaps(fine)
        printed = arb(mantissa) * arb(10) ** int(power or 0)
        assert abs(fine - printed) <= abs(printed) * 1e-19 or (value == 0 and fine.contains(0))


def agree(left, right):
    return left.rel_accuracy_bits() > 60 and right.rel_accuracy_bits() > 60 and left.overlaps(right)


@many
@given(beta_points())
def test_tails_overlap_at_two_precisions_and_sum_to_one(point):
    x, a, b = map(exact, point)
    with working_precision(64):
        coarse = beta_tails(x, a, b)
    with working_precision(300):  # another precision often means another method
        fine = regularized_beta(x, a, b), regularized_beta(1 - x, b, a)
        assert all(map(agree, coarse, fine)) and agree(sum(fine), arb(1))
    assert float(beta.cdf(*point)) + float(beta.sf(*point)) == pytest.approx(1, abs=2**-52)


@many
@given(beta_points())
def test_recurrence_of_the_incomplete_beta(point):
    """I_x(a, b) = I_x(a + 1, b) + x^a (1 - x)^b/(a B(a, b)), and its mirror for the upper tail."""
    x, a, b = map(exact, point)
    with working_precision(300):
        step = log_kernel(arb(x), arb(1 - x), a, b).exp() / a
    with working_precision(100):
        (lower, upper), (next_lower, next_upper) = beta_tails(x, a, b), beta_tails(x, a + 1, b)
        assert agree(lower, next_lower + step) and agree(next_upper, upper + step)


@few
@given(beta_points())
def test_log_tails_against_mpmath(point):
    assert confirms("beta.logcdf", point, beta.logcdf(*point).digits(40))
    assert confirms("beta.logsf", point, beta.logsf(*point).digits(40))


@many
@given(inside, shapes, shapes)
def test_ppf_inverts_cdf(p, a, b):
    """The true quantile lies between the neighbours of its rounding."""
    with mpmath.workprec(53):
        _, mantissa, exponent, size = beta.ppf(p, a, b).mpf._mpf_
    with working_precision(1300):
        x, step = arb((mantissa, exponent)), arb((1, exponent + size - 53))
        below, above = (
            tails_at(lambda end=end: (end, 1 - end), exact(a), exact(b))[0] if end < 1 else arb(1)
            for end in (x - step, x + step)
        )
        assert below < p < above


@few
@given(dirichlets())
def test_dirichlet_at_two_precisions(drawn):
    x, alpha, other = drawn
    for value in dirichlet.logpdf(x, alpha), dirichlet.entropy(alpha), dirichlet.kl(alpha, other):
        check_two_precisions(value)
    assert dirichlet.kl(alpha, other) > 0 and dirichlet.kl(alpha, alpha).digits() == "0"


@few
@given(dirichlets())
def test_dirichlet_recurrences(drawn):
    """One more in the first shape multiplies the density by x/mean; so does one more count."""
    x, alpha, _ = drawn
    first, total = Fraction(alpha[0]), sum(map(Fraction, alpha))
    raised, share = [first + 1, *alpha[1:]], Fraction(x[0]) / sum(map(Fraction, x))
    gain = combine(lambda a, b: a / b, dirichlet.pdf(x, raised), dirichlet.pdf(x, alpha))
    assert agree(ball(gain, 250), ball(Value.of(share * total / first), 250))
    seen = [int(part * 5000) for part in x]
    n, more = sum(seen), [seen[0] + 1, *seen[1:]]
    gain = combine(lambda a, b: a / b, counts.pmf(more, alpha), counts.pmf(seen, alpha))
    urn = (first + seen[0]) / (total + n) * (n + 1) / more[0]
    assert agree(ball(gain, 250), ball(Value.of(urn), 250))


@many
@given(st.integers(1, 60), st.integers(0, 60), shapes, st.sampled_from([0, 1e-300, 0.3, 1 - 1e-9]))
def test_cluster_recurrence(k, extra, M, d):
    """The next draw joins one of k clusters or opens the kth."""
    n, M, d = k + extra, exact(M), exact(d)
    same, fewer = ball(clusters.pmf(k, n, M, d), 1300), ball(clusters.pmf(k - 1, n, M, d), 1300)
    with working_precision(1300):
        seated = (same * (n - k * d) + fewer * (M + (k - 1) * d)) / (M + n)
        assert agree(clusters.row(n + 1, M, d)[k].enclose(), seated)
    check_two_precisions(clusters.logpmf(k, n + 1, M, d))


@many
@given(inside, shapes, inside)
def test_levels_are_least(eps, M, confidence):
    k = int(sticks.level(eps, M))
    assert sticks.remainder_mean(k, M) <= eps < sticks.remainder_mean(k - 1, M)
    k, risk = int(sticks.level(eps, M, confidence)), 1 - Fraction(confidence)
    assert sticks.remainder_sf(eps, k, M) <= risk < sticks.remainder_sf(eps, k - 1, M)


@pytest.mark.parametrize("bits", [30, 200, 1500])
@pytest.mark.parametrize(
    ("x", "a", "b"),
    [
        ("1/3", 3, 5),
        ("1/2", 150, 170),
        ("9/10", 3000, 4),
        ("499/500", 3000, 4),
        ("2/5", 1500, 2200),
    ],
)
def test_each_method_encloses_the_binomial_sum(x, a, b, bits):
    x, n = fmpq(x), a + b - 1
    true = sum(math.comb(n, j) * x.p ** (n - j) * (x.q - x.p) ** j for j in range(b)) / fmpq(x.q**n)
    with working_precision(bits):
        found = regularized_beta(x, fmpq(a), fmpq(b))
    with working_precision(5000):
        assert found.contains(arb(true)) and found.rel_accuracy_bits() >= bits
