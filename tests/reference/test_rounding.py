import math
from concurrent.futures import ThreadPoolExecutor
from decimal import ROUND_HALF_EVEN, Context, Decimal
from fractions import Fraction

import mpmath
import numpy as np
import pytest
from flint import arb, ctx
from hypothesis import given
from hypothesis import strategies as st

from dpexact.model.errors import InputError, Undecided
from dpexact.reference import Value, beta, clusters, dirichlet, sticks, time_limit
from dpexact.reference import dirichlet_multinomial as counts


def both(number):
    """The number as a known rational, and as balls that fall back on it."""
    exact = Value.of(number)
    return exact, Value(exact.enclose, exact.rational)


def scaled(low, high):
    mantissas = st.one_of(st.fractions(-9, 9), st.integers(-(2**55), 2**55).map(Fraction))
    return st.builds(lambda m, e: m * Fraction(2) ** e, mantissas, st.integers(low, high))


@given(scaled(-1140, 960))
def test_float64_is_pythons_correctly_rounded_quotient(number):
    assert [value.float64.hex() for value in both(number)] == [float(number).hex()] * 2


@given(st.floats(allow_nan=False, allow_infinity=False, width=32), st.sampled_from([-1, 0, 1]))
def test_float32_on_and_beside_every_kind_of_tie(low, side):
    with np.errstate(over="ignore"):
        high = float(np.nextafter(np.float32(low), np.float32(np.inf)))
    middle = (Fraction(low) + Fraction(high if math.isfinite(high) else 2**128)) / 2
    even = low if np.float32(low).view(np.uint32) % 2 == 0 else high
    for value in both(middle + side * Fraction(1, 2**400)):
        assert value.float32 == {-1: low, 0: even, 1: high}[side]


@given(st.one_of(scaled(-90, 90), st.decimals(-99, 99, places=3).map(Fraction)), st.integers(1, 40))
def test_digits_are_the_decimal_modules(number, count):
    wanted = Context(count, ROUND_HALF_EVEN).divide(number.numerator, number.denominator)
    for text in (value.digits(count) for value in both(number)):
        assert Decimal(text) == wanted
        assert not number or len(Decimal(text).as_tuple().digits) == count


def test_spelling():
    spelled = {"9.996": "10.0", "999.6": "1.00e+3", "-123": "-123", "1e-5": "0.0000100", "0": "0"}
    assert {text: Value.of(text).digits(3) for text in spelled} == spelled


def test_overflow_and_signed_zero():
    assert Value.of(2**1024 - 2**970).float64 == math.inf
    assert Value.of(2**1024 - 2**970 - 1).float64 == np.finfo(float).max
    assert beta.logcdf(0.9, 2, 1e6).float64.hex() == "-0x0.0p+0"


def test_values_outside_the_float_range_keep_their_digits():
    assert beta.cdf("0.1", 10**20, 1).digits(3) == f"1.00e-{10**20}"
    assert beta.ppf("0.1", "1e-300", 1).digits(3) == f"1.00e-{10**300}"
    assert dirichlet.pdf(["1/1000"] * 1000, [1] * 1000).digits(5) == "4.0239e+2564"  # 999!


def test_more_digits_than_python_prints_of_an_int():
    with mpmath.workdps(4400):
        value = dirichlet.entropy([1, 1, 1])
        assert value.digits(4400) == f"-{Context(4400).ln(2)}"
        assert value.mpf == -mpmath.log(2)


@pytest.mark.parametrize(
    "value",
    [
        dirichlet.kl([0.3, 7e15, 1e-300], [0.3, 7e15, 1e-300]),
        dirichlet.kl([0.3], [7]),
        dirichlet.entropy([1, 1]),
        dirichlet.logpdf([0.5, 0.5], [2, 1]),
        dirichlet.logpdf(["1/4", "3/4"], ["1/2", 1]),
        dirichlet.grad_logpdf([0.25, 0.75], [0.5, 0.5])[0],
        beta.logpdf(Fraction(8, 27), Fraction(2, 3), 1),
        counts.logpmf([10**12], [0.3]),
        counts.logpmf([0, 0], [0.3, 4]),
        sticks.logpdf([0.3, 0.7], 1),
        clusters.logpmf(1, 1, 0.3, 0.2),
        clusters.concentration("15/8", 3, 0.5),
    ],
)
def test_exact_zeros_end(value):
    assert (value.float64.hex(), value.digits(50), value.exact) == ("0x0.0p+0", "0", 0)


def test_ties_end():
    eighths = [
        beta.cdf(0.5, 3, 1),
        beta.sf(0.75, 1, 1.5),
        beta.ppf(Fraction(11, 256), 2, 2),
        beta.pdf(Fraction(1, 16), 2, 1),
        counts.pmf([3, 4], [1, 1]),
        clusters.pmf(1, 8, 1),
        clusters.concentration(Fraction(10, 9), 2),
        sticks.remainder_mean(3, 1),
        sticks.remainder_sf(Fraction(49, 64), 1, 0.5),
        sticks.l1_bound(1, 5, 1),
    ]
    assert [value.digits(2) for value in eighths] == ["0.12"] * len(eighths)
    assert clusters.pmf(2, 3, 3).digits(1) == clusters.row(3, 3)[2].digits(1) == "0.4"  # 0.45
    assert beta.cdf(1 - 2**-27, 2, 1).float64 == float((1 - Fraction(1, 2**27)) ** 2)


def test_an_unrecognised_zero_is_undecided():
    with pytest.raises(Undecided, match="exactly zero or a tie"):
        float(Value(lambda: arb(2).sqrt() ** 2 - 2))


def test_the_time_limit_raises_and_the_value_can_be_asked_again():
    value = beta.ppf(0.3, 2.5, 3.5)
    with time_limit(0), pytest.raises(Undecided, match="time limit"):
        float(value)
    assert 0 < float(value) < 1


def test_comparisons_use_the_true_value():
    almost_one = beta.cdf(0.5, 2, 200)
    assert float(almost_one) == 1 and almost_one < 1 and almost_one != 1
    assert beta.cdf(0.5, 1e8, 1e8) == 0.5
    assert beta.logpdf(2, 1, 1) == -math.inf < almost_one < math.inf
    assert int(sticks.level(1e-6, 10, 0.99)) == 167


@pytest.mark.parametrize("count", [0, -1, 2.5, 10**6])
def test_bad_digit_counts(count):
    with pytest.raises(InputError, match="digits is"):
        Value.of(1).digits(count)


def test_threads_agree_and_leave_the_precision_alone():
    def digits(count):
        return beta.cdf(0.3, 200.5, 470.25).digits(count)

    before, wanted = (ctx.prec, ctx.cap), list(map(digits, range(5, 85)))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(digits, range(5, 85))) == wanted
    assert (ctx.prec, ctx.cap) == before
