import tracemalloc
from concurrent.futures import ThreadPoolExecutor
from itertools import product

import numpy as np
import pytest
from audit import samplers as s

from dpexact.audit import CRP, Beta, Dirichlet, DirichletMultinomial, Sticks, audit
from dpexact.testing import assert_draws

N = 10_000
LAW = "Dirichlet(2, 3, 5)"


@pytest.fixture
def rng():
    return np.random.default_rng(11)


@pytest.mark.parametrize(("law", "sample", "words"), s.FAULTY.values(), ids=s.FAULTY)
def test_faulty_samplers_are_diagnosed(rng, law, sample, words):
    with pytest.raises(AssertionError, match=words):
        assert_draws(sample(rng, N), law)


@pytest.mark.parametrize("name", s.FAULTY_IF_STRICT)
def test_relative_error_in_the_tails_fails_only_when_strict(rng, name):
    law, sample, words = s.FAULTY_IF_STRICT[name]
    draws = sample(rng, N)
    assert assert_draws(draws, law).rounding == "float64"
    assert words in str(audit(draws, law, strict=True))


@pytest.mark.parametrize(("shape", "store"), s.RIGHT.values(), ids=s.RIGHT)
def test_rounded_right_samplers_pass(rng, shape, store):
    result = audit(store(s.dirichlet(rng, N, [shape] * 3)), Dirichlet([shape] * 3))
    assert result.status == ("undecided" if shape == 1e15 else "pass")


@pytest.mark.parametrize("shape", [1e-4, 0.05, 3, 1e8])
def test_a_sampler_in_logarithms_passes_when_strict(rng, shape):
    assert_draws(s.dirichlet(rng, N, [shape] * 3), Dirichlet([shape] * 3), strict=True)


def test_false_alarms_stay_under_the_level(rng):
    stores = [np.float64, np.float32, lambda x: s.saved(x, "%.6f"), lambda x: s.saved(x, "%.3g")]
    cases = list(product([1e-4, 1e-2, 1, 1e4, 1e8], stores, range(15)))
    alarms = sum(
        audit(store(s.dirichlet(rng, 300, a * s.ALPHA)), Dirichlet(a * s.ALPHA), level=0.05).status
        == "fail"
        for a, store, _ in cases
    )
    assert alarms <= 0.05 * len(cases)


OTHER_LAWS = {
    "counts": (DirichletMultinomial(12, [1, 0, 2, 0.5]), lambda r, n: _counts_with_zero(r, n)),
    "restaurant": (CRP(1.5), lambda r, n: s.restaurant(r, n, 8, 1.5)),
    "Pitman-Yor": (CRP(-0.2, 0.5), lambda r, n: s.restaurant(r, n, 8, -0.2, 0.5)),
    "sticks": (Sticks(2, 0.3), lambda r, n: s.sticks(r, n, 2, 4, 0.3)),
    "open": (Sticks(2, 0, "open"), lambda r, n: s.sticks(r, n, 2, 3, 0, "open")),
    "renormalised": (
        Sticks(2, 0, "renormalised"),
        lambda r, n: s.sticks(r, n, 2, 4, 0, "renormalised"),
    ),
}


def _counts_with_zero(rng, n):
    return np.insert(s.counts(rng, n, 12, [1, 2, 0.5]), 1, 0, axis=1)


@pytest.mark.parametrize(("law", "sample"), OTHER_LAWS.values(), ids=OTHER_LAWS)
def test_other_laws_pass_their_samplers(rng, law, sample):
    assert_draws(sample(rng, 50_000), str(law))
    assert sum(not audit(sample(rng, 200), law, level=0.2) for _ in range(40)) <= 8


@pytest.mark.parametrize(
    ("sample", "runs", "wanted"),
    [
        (lambda r: r.dirichlet(s.ALPHA * 1.05, N), 50, 0.8),
        (lambda r: r.dirichlet(s.ALPHA * [1.05, 1, 1], N), 20, 0.95),
        (lambda r: r.dirichlet(s.ALPHA * 1.02, 10 * N), 5, 1),
        (lambda r: s.twisted(r, 10 * N, 0.2), 5, 1),
        (lambda r: s.with_rows_at_centre(r, N), 20, 0.95),
    ],
)
def test_power(rng, sample, runs, wanted):
    assert sum(audit(sample(rng), LAW).status == "fail" for _ in range(runs)) >= wanted * runs


DIAGNOSES = [
    ("Beta(2, 3)", lambda r: r.beta(3, 2, N), "swapped .* fit Beta\\(3, 2\\)"),
    (LAW, lambda r: r.dirichlet([5, 2, 3], N), "fit Dirichlet\\(5, 2, 3\\)"),
    (LAW, lambda r: r.dirichlet(2 * s.ALPHA, N), "are (1.9|2)[.0-9]* times"),
    (LAW, lambda r: s.markov_chain(r, N), "autocorrelation"),
    (LAW, lambda r: np.tile(r.dirichlet(s.ALPHA, N // 2), (2, 1)), "share a seed"),
    ("Beta(1e-3, 1e-3)", lambda r: r.beta(2, 3, N), "other shapes"),
    ("Beta(1e300, 1e300)", lambda r: r.beta(2, 3, N), "part 1"),
    (LAW, lambda r: r.gamma(s.ALPHA, size=(N, 3)), "do not sum to 1"),
    ("Dirichlet(2, 0, 5)", lambda r: r.dirichlet([2, 0.01, 5], N), "part 2: .* shape is 0"),
    ("Beta(1e4, 1e4)", lambda r: np.full(N, 0.5), "exactly 0.5"),
    ("Beta(2, 3)", lambda r: np.append(r.beta(2, 3, N), 1e-9), "0.01% of draws \\(1\\)"),
    ("Beta(2, 3)", lambda r: np.append(r.beta(2, 3, N), 1.5), "row 10001"),
    ("Sticks(2)", lambda r: s.sticks(r, N, 3, 6), "another M"),
    ("Sticks(2)", lambda r: s.sticks(r, N, 2, 6, 0, "open"), "truncation=open"),
    ("Sticks(2, truncation=renormalised)", lambda r: s.sticks(r, N, 2, 6), "last takes the rest"),
    ("CRP(2)", lambda r: s.restaurant(r, N, 9, 2, by_size=False), "sits with"),
    ("CRP(2, 0.3)", lambda r: s.restaurant(r, N, 9, 3, 0.3), "another M"),
    ("DirMult(9, 2, 3, 5)", lambda r: r.multinomial(9, s.ALPHA / 10, N), "are multinomial"),
    ("DirMult(9, 2, 3, 5)", lambda r: s.counts(r, N, 8, s.ALPHA), "do not sum to 9"),
    ("DirMult(9, 2, 3, 5)", lambda r: 9 * r.dirichlet(s.ALPHA, N), "not whole"),
    ("DirMult(40, 2, 3, 5)", lambda r: r.multinomial(40, s.twisted(r, 10 * N, 1)), "dependence"),
]


@pytest.mark.parametrize(("law", "sample", "words"), DIAGNOSES, ids=[d[2] for d in DIAGNOSES])
def test_diagnoses(rng, law, sample, words):
    with pytest.raises(AssertionError, match=words):
        assert_draws(sample(rng), law)


def test_zero_shapes_and_single_points(rng):
    assert_draws(np.insert(rng.dirichlet([2, 3, 5], N), 1, 0, axis=1), "Dirichlet(2, 0, 3, 5)")
    for law, right, wrong in ("Beta(0, 3)", 0.0, 0.1), ("Beta(3, 0)", 1.0, 0.9):
        assert audit([right] * 5, law) and not audit([right, wrong], law)


def test_labels_matter_only_by_being_equal(rng):
    labels = s.restaurant(rng, 2000, 7, 2)
    atoms = np.take_along_axis(rng.normal(size=labels.shape), labels, 1)
    first, second = (audit(x, "CRP(2)").histograms[0].observed for x in (labels, atoms))
    assert first.tolist() == second.tolist() == np.bincount(labels.max(axis=1), None, 7).tolist()


def test_a_pass_says_what_it_could_have_seen(rng):
    result = audit(rng.beta(1, 1, N), "Beta(1, 1)")
    assert 0.02 < result.detectable < 0.04 and not result.blind
    draws = rng.random((20, N))  # move that much mass from above 1/2 to below it
    moved = np.where(draws > 1 - result.detectable, rng.random((20, N)) / 2, draws)
    assert sum(not audit(row, "Beta(1, 1)") for row in moved) >= 18
    assert "few draws" in str(audit([0.123456, 0.7], "Beta(1, 1)"))


def test_a_blind_audit_says_so_and_still_sees_gross_faults(rng):
    draws = rng.dirichlet([1e15] * 3, N).astype(np.float32)
    result = audit(draws, "Dirichlet([1e15] * 3)")
    assert result.blind and result.detectable == 1 and "nearly blind" in str(result)
    assert audit(draws, "Dirichlet(1e15, 1e15, 1.01e15)").findings


def test_histograms_hold_observed_and_expected_counts(rng):
    draws = rng.dirichlet(s.ALPHA, N)
    for histogram, column in zip(audit(draws, LAW).histograms, draws.T, strict=True):
        counts = np.bincount(
            np.searchsorted(histogram.edges, column), None, len(histogram.expected)
        )
        assert histogram.observed.tolist() == counts.tolist()
        assert histogram.expected.sum() == pytest.approx(N)


def test_a_thousand_parts(rng):
    assert_draws(rng.dirichlet([0.5] * 1000, 1000), "Dirichlet([0.5] * 1000)")
    assert not audit(rng.dirichlet([0.52] * 1000, 1000), "Dirichlet([0.5] * 1000)")


def test_memory_stays_within_twice_the_array_beside_it(rng):
    draws = rng.beta(2, 3, 4 * 10**6)
    tracemalloc.start()
    result = audit(draws, Beta(2, 3))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert result.ok and peak < 2 * draws.nbytes


def test_threads_agree_and_the_draws_are_left_alone(rng):
    draws = rng.dirichlet([2.5, 3, 5], 2000)
    draws.flags.writeable = False
    with ThreadPoolExecutor(4) as pool:
        assert len(set(pool.map(lambda _: str(audit(draws, "Dir(2.25, 3, 5)")), range(8)))) == 1
