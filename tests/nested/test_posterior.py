import doctest
import math
import random
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction
from importlib import import_module

import mpmath
import numpy as np
import pytest
from flint import ctx
from nested.partition_listing import listed

from dpexact.model.errors import InputError, Undecided
from dpexact.reference.nested import nested

PENNIES = [(heads, 5 - heads) for heads in (4, 4, 3, 4, 1, 4, 3)]
COINS = [(8, 2)] * 7 + [(7, 3)] * 2 + [(0, 9)]


def fraction(value):
    return Fraction(str(value.rational()))


def spread(rows):
    return [(i % 10, 9 - i % 10) for i in range(rows)]


def test_the_docstring_example():
    assert doctest.testmod(import_module("dpexact.reference.nested")) == (0, 1)


def test_seven_pennies():
    posterior = nested(PENNIES, base="1/2,1/2")
    assert fraction(posterior.new_row[0]) == Fraction(6237994896529, 9871713784576)
    assert fraction(posterior.rows[4][0]) == Fraction(1693278939013, 3701892669216)


def test_mangled_coins():
    posterior = nested(COINS)
    assert posterior.is_exact
    assert Fraction("0.0505357") < fraction(posterior.rows[9][0]) < Fraction("0.0505358")


@pytest.mark.parametrize("seed", range(64))
def test_random_tables_equal_a_listing_of_set_partitions(seed):
    rng = random.Random(seed)
    width, most = rng.choice([2, 2, 3, 5]), rng.choice([1, 2, 6])
    rows = [[rng.randint(0, most) for _ in range(width)] for _ in range(seed % 8 + 1)]
    concentration, *base = (
        Fraction(rng.randint(1, 12), rng.randint(1, 7)) for _ in range(width + 1)
    )
    posterior = nested(rows, concentration=concentration, base=base)
    means, new_row, ties, evidence = listed(rows, concentration, base)
    assert posterior.rows.map(fraction) == means
    assert posterior.new_row.map(fraction) == new_row
    assert posterior.same_cluster.map(fraction) == ties
    assert fraction(posterior.evidence) == evidence
    assert float(posterior.log_evidence) == pytest.approx(math.log(evidence), rel=1e-12)


def test_the_evidence_sums_to_one_over_all_tables():
    tables = [[(a, 2 - a), (b, 3 - b), (c, 2 - c)] for a, b, c in np.ndindex(3, 4, 3)]
    assert sum(fraction(nested(t, concentration=3, base=(1, 2)).evidence) for t in tables) == 1


def test_agrees_with_stick_breaking():
    rng, draws = np.random.default_rng(0), 100_000
    left = np.cumprod(1 - rng.beta(1, 2, (draws, 40)), axis=1)
    picks = [(left[:, :-1] > rng.random((draws, 1))).sum(1) for _ in range(3)]
    atoms = rng.beta(1, 2, (draws, 40))
    p = [atoms[np.arange(draws), pick] for pick in picks]
    likelihood = 3 * p[0] ** 2 * (1 - p[0]) * (1 - p[1]) ** 2
    posterior = nested([(2, 1), (0, 2)], concentration=2, base=(1, 2))
    assert float(posterior.evidence) == pytest.approx(likelihood.mean(), rel=0.03)
    for value, sample in [
        (posterior.rows[0][0], p[0]),
        (posterior.new_row[0], p[2]),
        (posterior.same_cluster[0][1], picks[0] == picks[1]),
    ]:
        assert float(value) == pytest.approx(np.average(sample, weights=likelihood), abs=0.01)


def test_a_large_table_predicts_as_its_evidence_does():
    """A new row's chance of heads is the evidence with one more flip over that without."""
    rows = spread(23)
    before, after = nested(rows), nested([*rows, (1, 0)])
    assert before.method == "quadrature"
    ratio = float(after.evidence) / float(before.evidence)
    assert float(before.new_row[0]) == pytest.approx(ratio, rel=1e-12)


def test_large_tables_give_the_digits_of_the_exact_answer():
    rows = [(7, 2)] * 9 + [(6, 3)] * 8 + [(8, 1)] * 6 + [(5, 4)] * 6 + [(0, 9), (9, 0)]
    decimals, exact = nested(rows), nested(rows, exact=True)
    assert (decimals.method, exact.method) == ("quadrature", "rationals")
    assert decimals.rows.digits(10) == exact.rows.digits(10)
    assert decimals.same_cluster.digits(10) == exact.same_cluster.digits(10)
    assert decimals.log_evidence.digits(10) == exact.log_evidence.digits(10)
    assert np.array(decimals.rows) == pytest.approx(np.array(exact.rows), rel=1e-12)
    with pytest.raises(Undecided, match="known only as"):
        decimals.new_row[0].digits(20)
    assert nested(rows, digits=40).new_row.digits(40) == exact.new_row.digits(40)


def test_floats_that_leave_a_digit_open_give_way_to_balls():
    """The evidence is so near 1 that floats give no digit of its logarithm."""
    rows = [(1, 0)] * 70 + [(2, 0)] * 60
    assert nested(rows, base=(1, 1)).method == "quadrature"
    posterior = nested(rows, base=(1, "1e-15"))
    assert posterior.method == "balls"
    assert -190e-15 < float(posterior.log_evidence) < -1e-15


def test_huge_counts_and_a_tie_far_below_the_floats():
    rows = [(10**9, 3), (5, 10**9)]
    posterior = nested(rows, base=1, digits=20)
    with mpmath.workdps(60):
        apart = mpmath.beta(10**9 + 1, 4) * mpmath.beta(6, 10**9 + 1)
        together = mpmath.beta(10**9 + 6, 10**9 + 4)
        assert (
            abs(mpmath.mpf(posterior.same_cluster[0][1].digits(20)) * apart / together - 1) < 1e-19
        )


def test_rows_with_no_trials_keep_the_prior():
    posterior = nested([(0, 0)] * 600, concentration=3, base=(1, 3))
    assert posterior.rows[0].digits(5) == ["0.25000", "0.75000"]
    assert posterior.same_cluster[0][1].digits(5) == "0.25000"
    assert posterior.log_evidence.digits(5) == "0"


def test_the_default_base_is_one_observation_spread_evenly():
    assert nested([(2, 0, 1)]).rows[0].map(fraction) == [Fraction(n, 12) for n in (7, 1, 4)]


@pytest.mark.parametrize("rows", [PENNIES, spread(22), [(i, 1, 9) for i in range(15)]])
def test_progress_rises_to_one(rows):
    shares = []
    nested(rows, progress=shares.append)
    assert shares == sorted(shares)
    assert shares[-1] == 1


@pytest.mark.parametrize(
    ("rows", "options", "words"),
    [
        (spread(320), {}, "320 rows, 10 of them distinct, form 1.5e15 different blocks"),
        ([(i, 1, 2) for i in range(2000)], {}, "form 1.1e602 different blocks"),
        (spread(40), {"exact": True}, "ask for decimals"),
        (spread(40), {"digits": 30}, "ask for 10 digits"),
        (spread(40), {"budget": 1}, "limits are 1 s .* raise the budget"),
        ([(1, 1)] * 2001, {}, "limits are 2,000 rows"),
    ],
)
def test_a_job_past_reach_is_refused_before_any_work(rows, options, words):
    with pytest.raises(Undecided, match=words):
        nested(rows, progress=pytest.fail, **options)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"concentration": 0}, "concentration is 0; it must be positive"),
        ({"concentration": math.inf}, "concentration is inf"),
        ({"base": (1, -1)}, "part 2 of base is -1"),
        ({"base": (1, 1, 1)}, "base has 3 parts and the table has 2 outcomes"),
        ({"base": "a,b"}, "part 1 of base is 'a'"),
        ({"base": []}, "base is empty"),
        ({"digits": 0}, "digits is 0"),
        ({"budget": -1}, "budget is -1"),
    ],
)
def test_bad_options(options, words):
    with pytest.raises(InputError, match=words):
        nested(PENNIES, **options)


def test_threads_agree_and_leave_the_precision_alone():
    def answer(concentration):
        return nested(spread(21), concentration=concentration).new_row.digits(10)

    before = ctx.prec
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(answer, (1, 2, 3))) == [answer(1), answer(2), answer(3)]
    assert ctx.prec == before
