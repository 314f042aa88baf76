"""The second judge confirms a right witness or closed form, and stops a wrong one."""

from dataclasses import replace

import pytest
from recheck.opinions import on_witness, opinion, step_of

from dpexact.model.results import Piece, Verdict
from dpexact.model.terms import ONE, ZERO, Term
from dpexact.recheck.verdicts import DEFAULT, second_opinion
from dpexact.verify.judge import judge_step

MEAN = "let a > 0; assume a < 5; X ~ Beta(a, 1); claim E[X] = 1/2"


@pytest.mark.parametrize(
    "a, sides, level",
    [
        (2, ("2/3", "1/2"), "instances"),
        (2, ("3/4", "1/2"), "disagrees"),
        (1, ("2/3", "1/2"), "disagrees"),
        (1, (None, None), "disagrees"),
        (-2, (None, None), "disagrees"),
        (7, ("7/8", "1/2"), "disagrees"),
    ],
)
def test_a_witness_lies_in_the_domain_and_has_the_sides_that_it_prints(a, sides, level):
    assert on_witness(MEAN, sides, a=a) == level


def test_a_side_that_is_called_undefined_must_be():
    pole = "let a > 0; X ~ Beta(a, 1); claim E[1/X] = a/(a - 1)"
    assert [on_witness(pole, undefined="so", a=a) for a in (1, 2)] == ["instances", "disagrees"]
    zero = "C ~ Bernoulli(1/2); claim integral(C (1 - C)/x, x = 0..1) = 0"
    assert on_witness(zero, undefined="so") == "disagrees"


@pytest.mark.parametrize(
    "claim, x, level",
    [
        ("X < 1/2", "3/4", "instances"),
        ("X < 1/2", "1/4", "disagrees"),
        ("X < 1/2", "2", "disagrees"),
        ("X != 1/2", "1/2", "disagrees"),
        ("0^((X - 1/2)^2) = 0", "1/2", "disagrees"),
    ],
)
def test_an_outcome_has_positive_probability(claim, x, level):
    assert on_witness(f"X ~ Beta(1, 1); claim {claim}", X=x) == level


@pytest.mark.parametrize(
    "source",
    [
        "let a, b > 0; X ~ Beta(a, b); claim X ~ Beta(b, a)",
        "(X, Y, Z) ~ Dirichlet(1, 2, 3); claim (X, Y, Z) ~ Dirichlet(2, 4, 6)",
        "(X, Y, Z) ~ Dirichlet(1, 2, 3); claim independent(X, Y)",
        "measure H; F ~ DP(1, H); claim F ~ DP(2, H)",
    ],
)
def test_the_moment_that_tells_two_laws_apart_is_computed_again(source):
    step = step_of(source)
    verdict = judge_step(step)
    assert verdict.recheck.level == "instances"
    wrong = replace(verdict, witness=replace(verdict.witness, left=Term("neg", ONE)))
    assert second_opinion(step.term, step.assumptions, wrong, DEFAULT).level == "disagrees"


def test_every_case_of_a_shown_form_is_tried():
    step = step_of("let s >= 0; show s/s")
    (s,) = step.term.free
    inside, edge = (Term("rel", ">", s, ZERO),), (Term("rel", "=", s, ZERO),)

    def level(*pieces):
        verdict = Verdict("shown", pieces=tuple(Piece(*piece) for piece in pieces))
        return second_opinion(step.term, (), verdict, DEFAULT).level

    assert level((inside, ONE), (edge, None)) == "instances"
    assert level(((), ONE)) == level(((), None)) == level((inside, ONE)) == "disagrees"
    assert level((inside, ZERO), (edge, None)) == "disagrees"


def test_what_is_out_of_reach_is_not_called_confirmed():
    found = opinion("F ~ DP(1, Normal(0, 1)); x[i] ~ F; claim P[distinct(x[1..40]) = 3] > 0")
    assert (found.level, "budget" in found.note) == ("none", True)
