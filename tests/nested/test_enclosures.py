"""Each route in floats or balls must enclose the true answer, and tightly."""

import random

import numpy as np
import pytest
from flint import arb, fmpq

from dpexact.kernel.precision import working_precision
from dpexact.model.errors import Undecided
from dpexact.reference.nested import nodes, quadrature, routes, subsets
from dpexact.reference.nested.posterior import Enclosed, decimal
from dpexact.reference.nested.problem import BALLS, FLOATS, Problem
from dpexact.reference.nested.wide import Wide


@pytest.fixture(autouse=True)
def precision():
    with working_precision(400):
        yield


def ignore(steps):
    pass


def answers(summary):
    ties = [summary.ties[pair] for pair in sorted(summary.ties)]
    return [*np.concatenate(summary.means), *summary.new_row, *ties, summary.evidence]


def assert_encloses(summary, truth):
    for ball, true in zip(answers(summary), answers(truth), strict=True):
        assert ball.contains(arb(true))
        assert ball.rel_accuracy_bits() > 38


def random_problem(seed, width):
    rng = random.Random(seed)
    most = rng.choice([1, 4, 30])
    kinds = [tuple(rng.randint(0, most) for _ in range(width)) for _ in range(rng.randint(1, 5))]
    sizes = [fmpq(1, 10**20), fmpq(1, 1000), fmpq(1, 2), fmpq(1), fmpq(7, 3), fmpq(20)]
    concentration = rng.choice([*sizes, fmpq(1, 10**30), fmpq(10**30)])
    rows = rng.choices(kinds, k=rng.randint(1, 12))
    return Problem.grouping(rows, concentration, rng.choices(sizes, k=width))


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("arithmetic", [BALLS, FLOATS], ids=["balls", "floats"])
def test_the_subset_recursion(seed, arithmetic):
    problem = random_problem(seed, 2 + seed % 3)
    truth = routes.solve_exactly(problem, ignore)
    assert_encloses(routes.solve(problem, arithmetic, ignore), truth)


@pytest.mark.parametrize("seed", range(40))
def test_the_recursion_at_nodes(seed):
    problem = random_problem(seed, 2)
    rule = quadrature.certified_rule(*problem.base, problem.total(problem.trials))
    assert nodes.fits_floats(problem, rule)
    truth = routes.solve_exactly(problem, ignore)
    assert_encloses(routes.solve_at_nodes(problem, rule, ignore), truth)


def test_nodes_with_likelihoods_that_underflow():
    problem = Problem.grouping([(400, 0), (400, 0), (1, 500), (200, 200)], fmpq(1), [fmpq(1)] * 2)
    rule = quadrature.certified_rule(*problem.base, 1701)
    truth = routes.solve_exactly(problem, ignore)
    assert_encloses(routes.solve_at_nodes(problem, rule, ignore), truth)


def test_nodes_are_not_used_where_floats_could_overflow():
    problem = Problem.grouping([(1, 2)], fmpq(1, 10**200), [fmpq(1)] * 2)
    assert not nodes.fits_floats(problem, quadrature.certified_rule(*problem.base, 3))


@pytest.mark.parametrize("batch", [1, 7, 100])
def test_splitting_the_products_changes_nothing(monkeypatch, batch):
    rows = [(1, 2), (3, 0), (3, 0), (2, 2), (2, 2), (2, 2), (0, 1)]
    problem = Problem.grouping(rows, fmpq(2), [fmpq(1, 3)] * 2)
    truth = routes.solve_exactly(problem, ignore)
    monkeypatch.setattr(subsets, "_BATCH", batch)
    assert answers(routes.solve_exactly(problem, ignore)) == answers(truth)
    assert_encloses(routes.solve(problem, FLOATS, ignore), truth)


def test_the_certificate_rejects_a_short_or_shifted_rule():
    a, b = fmpq(1, 2), fmpq(3)
    rule = quadrature.certified_rule(a, b, 360)
    assert len(rule.nodes) < 100
    assert not quadrature.is_accurate(quadrature.gauss_jacobi(a, b, 60), a, b, 360)
    shifted = quadrature.Rule(rule.nodes * (1 + arb(2) ** -58), rule.weights)
    assert not quadrature.is_accurate(shifted, a, b, 360)


def test_wide_sums_hold_terms_that_plain_floats_would_drop():
    balls = [arb(1)] + [arb(2) ** -54] * 999 + [arb(2) ** -5000]
    terms = Wide.from_balls(balls)
    assert terms.run_sums(np.array([0])).ball(0).contains(sum(balls))
    assert terms.reshape(-1, 1).sum(0).ball(0).contains(sum(balls))
    assert terms.run_sums(np.array([0, 1000])).ball(1).contains(balls[-1])


def test_a_decimal_shows_only_certain_digits():
    near_a_tie = Enclosed(arb("0.12345 +/- 1e-9"))
    assert near_a_tie.digits(3) == "0.123"
    assert near_a_tie.digits(4) == "0.12345"
    assert decimal(near_a_tie, 17) == "0.12345000"
    with pytest.raises(Undecided):
        near_a_tie.digits(12)
