"""Rounding must neither hide a wrong sampler nor accuse a right one."""

import numpy as np
import pytest
from audit import samplers as s

from dpexact.audit import Beta, Dirichlet, Sticks, audit
from dpexact.testing import assert_draws

N = 20_000


@pytest.fixture
def rng():
    return np.random.default_rng(5)


def single(x):
    return x.astype(np.float32)


def half(x):
    return single(x.astype(np.float16))


def brain(x):
    """As bfloat16, held in float32."""
    bits = single(x).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) & 0xFFFF0000).view(np.float32)


def as_rows(x):
    return x / x.sum(axis=1, keepdims=True)


STORES = {
    "1 - 3 decimals": (lambda x: 1 - np.round(1 - x, 3), "3 decimals"),
    "1 - 6 decimals": (lambda x: 1 - np.round(1 - x, 6), "6 decimals"),
    "1 - 3 decimals in float32": (lambda x: 1 - np.round(single(1 - x), 3), "3 decimals"),
    "the same, printed": (lambda x: s.saved(1 - np.round(single(1 - x), 3), "%.9g"), "3 decimals"),
    "1 - 3 digits": (lambda x: 1 - s.saved(1 - x, "%.3g"), "3 "),
    "percentages": (lambda x: np.round(100 * single(x), 1) / 100, "3 decimals"),
    "float16": (half, "float16"),
    "float16 as float64": (lambda x: half(x).astype(float), "float16"),
    "float16, printed": (lambda x: s.saved(half(x), "%.8f"), "float16"),
    "1 - float16": (lambda x: 1 - half(1 - x), "float16"),
    "bfloat16": (brain, "bfloat16"),
    "bfloat16, printed": (lambda x: s.saved(brain(x), "%.6g"), "bfloat16"),
    "1 - bfloat16": (lambda x: 1 - brain(1 - x), "bfloat16"),
    "1 - float32": (lambda x: 1 - single(1 - x).astype(float), "float32"),
    "bytes": (lambda x: np.round(255 * x) / 255, "1/255"),
    "16 bits": (lambda x: single(np.round(x * 2**16) / 2**16), "1/65536"),
}


@pytest.mark.parametrize(("store", "words"), STORES.values(), ids=STORES)
@pytest.mark.parametrize(
    "alpha", [(2, 3), (0.1, 0.3), (30, 8), (2, 3, 5), (0.2, 0.1, 1, 4)], ids=str
)
def test_a_format_shows_through_later_arithmetic(rng, store, words, alpha):
    def draws(shapes):
        x = s.dirichlet(rng, N, shapes)
        return store(x if len(alpha) > 2 else x[:, 0])

    law = Dirichlet(alpha) if len(alpha) > 2 else Beta(*alpha)
    assert words in assert_draws(draws(alpha), law).rounding
    assert audit(draws([1.5 * alpha[0], *alpha[1:]]), law).findings


@pytest.mark.parametrize("decimals", [2, 3, 4])
@pytest.mark.parametrize("alpha", [[2, 3, 5], [0.2] * 6], ids=str)
def test_rounded_and_then_divided_by_the_sum(rng, decimals, alpha):
    assert_draws(as_rows(s.dirichlet(rng, N, alpha).round(decimals)), Dirichlet(alpha))


@pytest.mark.parametrize("store", [half, brain])
def test_half_precision_sticks_and_rows_normalised_in_it(rng, store):
    assert_draws(store(s.sticks(rng, N, 2, 12)), Sticks(2))
    gammas = store(rng.standard_gamma(s.ALPHA, (N, 3)))
    assert_draws(store(gammas / store(gammas.sum(axis=1, keepdims=True))), Dirichlet(s.ALPHA))


@pytest.mark.parametrize("store", [np.float64, np.float32])
@pytest.mark.parametrize("shape", [1e-3, 0.05, 2, 1e6])
def test_full_precision_is_not_taken_for_a_coarser_format(rng, store, shape):
    for _ in range(10):
        draws = store(s.dirichlet(rng, 300, [shape] * 3))
        assert audit(draws, Dirichlet([shape] * 3)).rounding == store.__name__


SMALL = {
    "Beta": lambda r, b: (Beta(2, b), r.beta(2, b, 1000)),
    "narrow Beta": lambda r, b: (Beta(1e4, b), r.beta(1e4, b, 1000)),
    "first part": lambda r, b: (Dirichlet([2, 3, b]), r.dirichlet([2, 3, b], 1000)),
    "last part": lambda r, b: (Dirichlet([b, b, 2]), r.dirichlet([b, b, 2], 1000)),
    "sticks": lambda r, b: (Sticks(b), s.sticks(r, 1000, b, 4)),
    "open sticks": lambda r, b: (Sticks(b, 0, "open"), s.sticks(r, 1000, b, 4, 0, "open")),
}


@pytest.mark.parametrize("sample", SMALL.values(), ids=SMALL)
@pytest.mark.parametrize(
    ("store", "size"),
    [
        (np.float64, 1e17),
        (np.float64, 1e100),
        (np.float32, 1e8),
        (np.float32, 1e20),
        (brain, 1e9),
        (lambda x: s.saved(x, "%.6g"), 1e9),
    ],
    ids=["float64", "float64 far", "float32", "float32 far", "bfloat16", "6 digits"],
)
def test_a_law_of_small_values_is_still_tested(rng, sample, store, size):
    law, right = sample(rng, size)
    assert not audit(store(right), law).findings
    assert audit(store(sample(rng, 10 * size)[1]), law).findings
    if store in (np.float64, np.float32):
        assert_draws(store(right), law)
        assert audit(store(np.where(right < 1e-3, 0, right)), law).findings


@pytest.mark.parametrize(("store", "size"), [(np.float64, 1e14), (np.float32, 1e6)])
def test_a_subtraction_that_shows_is_not_a_fault(rng, store, size):
    assert not audit(1 - store(rng.beta(size, 2, N)), Beta(2, size)).findings
    draws = s.last_by_subtraction(store(rng.dirichlet([size, size, 2], N)))
    assert_draws(draws, Dirichlet([size, size, 2]))


BLIND = {
    "ones": (lambda r: np.ones(1000), "Beta(1e17, 2)"),
    "zeros": (lambda r: np.zeros(1000), "Beta(1e-20, 1)"),
    "below the least float": (lambda r: np.zeros(1000, np.float32), "Beta(2, 1e60)"),
    "three values": (lambda r: r.beta(1e6, 1e6, 1000).round(3), "Beta(1e6, 1e6)"),
    "a corner": (lambda r: np.tile([1.0, 0, 0], (1000, 1)), "Dirichlet(1, 1e-9, 1e-9)"),
    "one customer": (lambda r: np.ones((1000, 1)), "CRP(3)"),
    "one stick": (lambda r: np.ones((1000, 1)), "Sticks(3)"),
}


@pytest.mark.parametrize(("sample", "law"), BLIND.values(), ids=BLIND)
def test_draws_that_can_show_nothing_do_not_pass(rng, sample, law):
    result = audit(draws := sample(rng), law)
    assert (result.status, bool(result), result.findings) == ("undecided", False, [])
    with pytest.raises(AssertionError, match="^undecided: 1,000 draws"):
        assert_draws(draws, law)
