import json
import math
from collections import Counter
from decimal import Decimal
from fractions import Fraction
from pathlib import Path

import mpmath
import numpy as np
import pytest
import sympy
from reference.second_opinion import confirms
from scipy import stats
from sympy.utilities.iterables import multiset_partitions

from dpexact.model.errors import InputError
from dpexact.reference import beta, clusters, dirichlet, partition, sticks
from dpexact.reference import dirichlet_multinomial as counts
from dpexact.reference.catalogue import quantities

ROOT = Path(__file__).parents[2]
ROWS = json.loads((ROOT / "tests/cases/values.json").read_text())


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row["quantity"])
def test_sample_values_to_all_30_digits(row, run):
    arguments = (f"{name}={text}" for name, text in row["args"].items())
    status, out, _ = run("value", row["quantity"], *arguments, "--json")
    assert status == 0
    assert Decimal(json.loads(out)["decimal"]) == Decimal(row["decimal"])


def test_json_of_a_vector_and_of_an_infinity(run):
    assert json.loads(
        run("value", "dirichlet.mean", "alpha=[1, 0x1p1]", "--json", "--digits", 3)[1]
    ) == {
        "quantity": "dirichlet.mean",
        "exact": ["1/3", "2/3"],
        "decimal": ["0.333", "0.667"],
        "float64": [(1 / 3).hex(), (2 / 3).hex()],
        "float32": ["0x1.5555560000000p-2", "0x1.5555560000000p-1"],
    }
    fields = json.loads(run("value", "beta.logpdf", "x", "=", "0", "a=2", "b=2", "--json")[1])
    assert list(fields.values()) == ["beta.logpdf", "-oo", "-inf", "-inf", "-inf"]


def test_the_listing_and_the_docs_name_every_quantity(run):
    listing, page = run("value")[1], (ROOT / "docs/catalogue.md").read_text()
    for quantity in quantities().values():
        assert quantity.usage in listing and quantity.usage in page


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("dirichlet.entropy alpha=1,-2", "alpha[1] is -2; it must be positive"),
        ("beta.cdf x=nan a=1 b=1", "x is nan; give a finite number"),
        ("beta.cdf x=0,5 a=1 b=1", "give one number, with a decimal point"),
        ("beta.cdf x=1/0 a=1 b=1", "divides by zero"),
        ("beta.cdf x=1e999999999999 a=1 b=1", "exponent past the limit"),
        ("beta.cdf x=9**9**9 a=1 b=1", "not a number"),
        ("beta.cdf x= a=1 b=1", "not a number"),
        ("beta.cdf x=0.5 a=1", "no value for b; the call is beta.cdf(x, a, b)"),
        ("beta.cdf x=0.5 alpha=1 b=1", "alpha is not an argument"),
        ("beta.cdf x=0.5 x=1", "given twice"),
        ("beta.cdf 0.5 1 1", "has no name"),
        ("beta.cfd x=0.5", "did you mean beta.cdf?"),
        ("beta.cdf x=0.5 a=0 b=0", "both 0"),
        ("beta.cdf x=0.5 a=1e999 b=1 --float64", "a is inf"),
        ("beta.cdf x=0.5 a=1 b=1 --normalise", "takes no point"),
        ("dirichlet.pdf x=0,0 alpha=1,2 --normalise", "x sums to 0"),
        ("dirichlet.pdf x=0.333333,0.666666 alpha=1,2", "--normalise"),
        ("dirichlet.grad_logpdf x=-1,2 alpha=1,2", "negative part"),
        ("beta.ppf p=1.5 a=1 b=1", "from 0 to 1"),
        ("dirichlet.pdf x=0.5,0.5 alpha=1,2,3", "x has 2 parts and alpha has 3"),
        ("dirichlet.pdf x=0.5,0.6 alpha=1,2", "x sums to 1.1"),
        ("dirichlet.pdf x=0,0,1 alpha=2,0.5,1", "no limit"),
        ("dirichlet_multinomial.pmf x=1.5,2 alpha=1,2", "x[0] is 1.5; it must be a whole"),
        ("sticks.logpdf w=1,0,0 M=1.5", "no limit"),
        ("clusters.mean n=5 M=-0.5 d=0.25", "above -d"),
        ("clusters.row n=1e9 M=1", "past the limit of 100,000"),
        ("clusters.concentration mean=7 n=5", "from 1 to 5"),
    ],
)
def test_bad_input(arguments, message, run):
    status, out, err = run("value", *arguments.split())
    assert (status, out) == (2, "") and message in err


@pytest.mark.parametrize(
    ("arguments", "exact"),
    [
        ("beta.cdf x=0.1 a=1 b=1 --float64", Fraction(0.1)),
        ("dirichlet.mean alpha=0.1,0.3 --float64", Fraction(0.1) / (Fraction(0.1) + Fraction(0.3))),
        ("dirichlet_multinomial.mean alpha=1 n=9007199254740993 --float64", 2**53 + 1),
        ("dirichlet.pdf x=0.333333,0.666666 alpha=1,2 --normalise", "4/3"),
        ("dirichlet.pdf x=-0.5,1.5 alpha=1,1", 0),
        ("dirichlet.logpdf x=-0.1,0,1.1 alpha=2,0.5,1", "-oo"),
        ("sticks.logpdf w=-0.5,1.5 M=1", "-oo"),
    ],
)
def test_how_arguments_are_read(arguments, exact, run):
    found = json.loads(run("value", *arguments.split(), "--json")[1])["exact"]
    assert (found[0] if isinstance(found, list) else found) == str(exact)


@pytest.mark.parametrize(("a", "b", "atom"), [(2, 0, 1), (0, 2, 0)])
def test_a_zero_shape_is_a_point_mass(a, b, atom):
    x = np.array([-1, 0, 0.5, 1, 2])
    assert list(beta.cdf(x, a, b).float64) == list(atom <= x)
    assert list(beta.sf(x, a, b).float64) == list(atom > x)
    assert list(beta.logcdf(x, a, b).float64) == list(np.where(atom <= x, 0, -np.inf))
    assert list(beta.logsf(x, a, b).float64) == list(np.where(atom > x, 0, -np.inf))
    assert beta.ppf(0.3, a, b) == beta.isf(0.3, a, b) == atom


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("dirichlet.entropy alpha=0.3,0.4 --digits 100000 --timeout 2", "would not be certain"),
        ("sticks.l1_bound n=1e99999 k=300 M=0.3", "would not be certain"),
        ("clusters.pmf k=2 n=3e4 M=1 d=0.5 --digits 100000", "ask for fewer digits"),
        ("clusters.concentration mean=2 n=1e20000", "would need over"),
    ],
)
def test_work_that_cannot_end_in_time_is_not_begun(arguments, reason, run):
    status, _, err = run("value", *arguments.split())
    assert status == 3 and reason in err


def test_out_of_time_is_status_3(run):
    assert run("value", "beta.ppf", "p=0.3", "a=2.5", "b=3.5", "--timeout", 0)[0] == 3


@pytest.mark.parametrize("bad", [math.nan, np.float32("nan"), mpmath.nan, math.inf, -1, 0, 1j, {}])
def test_bad_shapes_from_python(bad):
    with pytest.raises(InputError, match=r"alpha\[1\] is"):
        dirichlet.entropy([1, bad])


@pytest.mark.parametrize(
    "quarter",
    ["1/4", "0x1p-2", " .25 ", "25E-2", Fraction(1, 4), Decimal("0.25"), np.float32(0.25)]
    + [np.array(0.25), mpmath.mpf(0.25), sympy.Rational(1, 4), sympy.Float(0.25)],
)
def test_numbers_of_every_type(quarter):
    assert beta.cdf(quarter, np.int64(2), 1).exact == sympy.Rational(1, 16)


def test_a_point_within_rounding_is_scaled_onto_the_simplex():
    alpha = [1e15, 2e15, 7e15]
    for x in [0.1, 0.2, 0.7], np.float32([0.1, 0.2, 0.7]):
        exact = [Fraction(float(part)) for part in x]
        assert sum(exact) != 1
        scaled = [part / sum(exact) for part in exact]
        assert dirichlet.logpdf(x, alpha).digits() == dirichlet.logpdf(scaled, alpha).digits()
    for x in [0.1, 0.2, 0.7 + 1e-14], [Fraction(1, 2), Fraction(1, 2), Fraction(1, 10**20)]:
        with pytest.raises(InputError, match="sums to 1.* from 1"):
            dirichlet.logpdf(x, alpha)


@pytest.mark.parametrize("quantity", [dirichlet.logpdf, dirichlet.pdf, dirichlet.grad_logpdf])
def test_points_that_fit_either_axis_need_it_named(quantity):
    x, alpha = np.array([[0.5, 0.3, 0.2], [0.2, 0.5, 0.3], [0.3, 0.2, 0.5]]), [2, 3, 5]
    for layout in x, x.tolist(), x.astype(np.float32), np.stack([x, x], axis=1):
        with pytest.raises(InputError, match="axis=-1 .* axis=0"):
            quantity(layout, alpha)
    for axis, points in [(0, x.T), (-2, x.T), (1, x), (-1, x)]:
        wanted = [quantity(point, alpha).digits(20) for point in points]
        assert quantity(x, alpha, axis=axis).digits(20) == wanted
        assert quantity(x.tolist(), [alpha] * 3, axis=axis).digits(20) == wanted
    assert quantity(x[0], alpha, axis=0).digits(20) == quantity(x[0], alpha).digits(20)
    with pytest.raises(InputError, match="axis is 2"):
        quantity(x, alpha, axis=2)


def test_batches_agree_with_scipy():
    rng, alpha = np.random.default_rng(0), [2.0, 0.5, 3.0]
    x, a = rng.random((4, 1)), np.array([0.5, 2, 30])
    np.testing.assert_allclose(beta.cdf(x, a, 2), stats.beta.cdf(x, a, 2), 1e-12, strict=True)
    for size in 3, 5:  # at 3 the array is square
        points = rng.dirichlet(alpha, size)
        for layout in points, points.T, points.T.tolist():
            wanted = stats.dirichlet.logpdf(points.T, alpha)
            np.testing.assert_allclose(dirichlet.logpdf(layout, alpha), wanted, 1e-12, strict=True)
    shapes, n = rng.random((2, 1, 3)), np.array([4, 9])
    wanted = stats.dirichlet_multinomial.cov(shapes, n)
    np.testing.assert_allclose(counts.cov(shapes, n), wanted, 1e-12, strict=True)
    assert counts.cov(shapes, n)[:, 1, 0].float32.shape == (2, 3)
    assert beta.cdf(np.array([]), 1, 1).shape == (0,)
    with pytest.raises(InputError, match="x has 2 and a has 3"):
        beta.cdf([0.1, 0.2], a, 1)
    with pytest.raises(InputError, match=r"entry \[0, 1\] of the batch, b is -1"):
        beta.cdf(x, 1, [1, -1])


@pytest.mark.parametrize(
    "value",
    [
        dirichlet.pdf(["1/3", "1/6", "1/2"], ["1/3", "5/2", 2]),
        dirichlet.entropy(["1/2", "1/2"]),
        dirichlet.kl(["1/3", 2], ["5/4", "1/2"]),
        dirichlet.mean_log([1, 2, 3])[0],
        dirichlet.moment(["1/2", 1], [2, 3]),
        beta.cdf("1/2", "1/2", 3),
        beta.logsf("1/3", 2, "3/2"),
        beta.ppf("1/2", 3, 1),
        sticks.set_error("1/2", 3, 1),
        clusters.var(6, "1/2", "1/3"),
        clusters.var(6, "1/2"),
        clusters.logpmf(3, 6, "1/2", "1/3"),
    ],
)
def test_exact_forms_have_the_certified_value(value):
    assert abs(value.exact.evalf(40) / sympy.Float(value.digits(40), 40) - 1) < 1e-35


@pytest.mark.parametrize(("M", "d"), [("3/2", 0), ("1/3", "1/4"), ("-1/5", "1/2"), (0, "1/2")])
def test_clusters_against_every_partition(M, d):
    n, chances = 6, Counter()
    for blocks in multiset_partitions(n):
        chances[len(blocks)] += sympy.exp(partition.logpmf(list(map(len, blocks)), M, d).exact)
    assert clusters.row(n, M, d).exact == [chances[k] for k in range(n + 1)]
    mean, square = (sum(k**j * chance for k, chance in chances.items()) for j in (1, 2))
    assert sum(chances.values()) == 1
    assert (clusters.mean(n, M, d).exact, clusters.var(n, M, d).exact) == (mean, square - mean**2)
    assert clusters.concentration(mean, n, d).exact == sympy.Rational(M)


@pytest.mark.parametrize("d", [0, 0.3])
def test_the_row_and_single_entries_take_different_roads_to_one_value(d):
    row = clusters.row(600, 2.5, d)
    assert math.fsum(row.float64) == pytest.approx(1, abs=1e-15)
    for k in 1, 2, 33, 300, 599, 600:
        assert row[k].digits(20) == clusters.pmf(k, 600, 2.5, d).digits(20)


def test_clusters_for_a_huge_n():
    n = 10**12
    with mpmath.workdps(40):
        assert abs(clusters.pmf(2, n, 1).mpf * n / mpmath.harmonic(n - 1) - 1) < 1e-38
    chances = clusters.pmf(range(120), n, 1).float64
    assert chances @ np.arange(120) == pytest.approx(float(clusters.mean(n, 1)), rel=1e-13)


@pytest.mark.parametrize(("k", "M"), [(3, 0.01), (2, 1e-30), (12, 2.5)])
def test_l1_bound_past_the_reach_of_inclusion_exclusion(k, M, monkeypatch):
    monkeypatch.setattr(sticks, "_MOST_ALTERNATING_TERMS", 2)
    assert confirms("sticks.l1_bound", [60, k, M], sticks.l1_bound(60, k, M).digits(40))


def test_truncation_errors_against_simulated_sticks():
    rng, size, (p, k, M, n) = np.random.default_rng(1), 200_000, (0.3, 3, 2.0, 4)
    remainder = np.prod(1 - rng.beta(1, M, (k, size)), axis=0)
    gap = abs(np.subtract(*rng.beta(M * p, M * (1 - p), (2, size))))
    assert float(sticks.set_error(p, k, M)) == pytest.approx(np.mean(remainder * gap), rel=0.02)
    assert float(sticks.remainder_sf(0.2, k, M)) == pytest.approx(np.mean(remainder > 0.2), 0.02)
    escapes = np.mean(1 - (1 - remainder) ** n)
    assert float(sticks.l1_bound(n, k, M)) == pytest.approx(4 * escapes, rel=0.02)
    assert sticks.set_error(p, k, M) < sticks.set_bound(k, M)


@pytest.mark.parametrize("power", [6, 400])
def test_two_clusters_among_very_many_draws(power):
    """At M = 1, P[K = 2] is the harmonic number H_(n - 1) over n."""
    n = 10**power
    with mpmath.workdps(40):
        assert abs(clusters.pmf(2, n, 1).mpf * n / mpmath.harmonic(n - 1) - 1) < 1e-35
