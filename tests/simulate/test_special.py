"""The simulator's special functions, against SciPy."""

from itertools import product

import numpy as np
import pytest
from scipy import special as scipy

from dpexact.simulate.special import betainc, gammainc, polygamma

SHAPES = [1e-8, 0.03, 0.5, 1, 2, 7.5, 300, 3000, 1e6]


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def test_incomplete_beta():
    x, a, b = np.array(list(product([0, 1e-30, 1e-4, 0.3, 0.4999, 0.97, 1], SHAPES, SHAPES))).T
    assert betainc(x, a, b) == pytest.approx(scipy.betainc(a, b, x), rel=1e-7, abs=1e-8)


def test_incomplete_gamma():
    a, share = np.array(list(product(SHAPES, [0, 1e-9, 0.5, 0.999, 1, 1.002, 4, 1e9, np.inf]))).T
    assert gammainc(a, a * share) == pytest.approx(scipy.gammainc(a, a * share), rel=1e-7)


@pytest.mark.parametrize("order", [0, 1, 2, 5, 20])
def test_polygamma(order):
    x = np.array([*SHAPES, -2.3, -40.6])
    assert polygamma(order, x) == pytest.approx(scipy.polygamma(order, x), rel=1e-10, abs=0)


def test_no_value_outside_the_domain():
    assert np.isnan([betainc(1.5, 1, 1), betainc(0.5, 0, 1), gammainc(1, -1)]).all()
    assert np.isnan(polygamma(1, np.array([0.0, -3.0]))).all()
