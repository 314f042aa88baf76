"""The oracle knows truths from falsehoods, and would notice a wrong verdict."""

from fractions import Fraction
from pathlib import Path
from random import Random

import pytest
from soundness import oracle
from soundness.topics import TRUTHS
from soundness.writer import Writer

from dpexact.language.documents import read_document, read_file
from dpexact.model.results import Piece, Witness
from dpexact.model.terms import ONE, num

CASES = Path(__file__).parents[1] / "cases"


def step_of(source):
    return read_document(source, "test.dp").steps[0]


def named(step, **values):
    return {s: num(Fraction(values[s.args[0].name])) for s in oracle.symbols(step)}


@pytest.mark.parametrize("seed", range(len(TRUTHS)))
def test_truths_hold(seed):
    writer = Writer(Random(seed))
    step = step_of(writer.document(writer.write(TRUTHS[seed])))
    if "limit" not in step.text:  # a long product is beyond the oracle
        assert oracle.counterexample(step, Random(0), 2) is None


def test_it_agrees_with_the_core_cases():
    steps = [s for s in read_file(CASES / "core.md").steps if "truncated" not in s.text]
    for step in steps:
        if step.kind != "show":
            found = oracle.counterexample(step, Random(0), 2 if step.kind == "claim" else 10)
            assert (found is None) == (step.kind == "claim"), step.text


@pytest.mark.parametrize(
    "source",
    [
        "let a > 0; claim (a - 1)/(a - 1) = 1",
        "let k natural; claim sum(1, l = 3..k) = k - 2",
        "let a > 0; X ~ Beta(a, 2); claim E[1/X] = (a + 1)/(a - 1)",
        "let s >= 0; X ~ Beta(s, 1); claim X > 0",
        "let q in [0, 1]; claim sum(q^j, j = 0..oo) > 0",
        "measure H; F ~ DP(1, H); x[j] ~ F; claim P[x[1] = x[2]] = 1/2",
        "(X, Y, Z) ~ Dirichlet(1, 1, 1); claim E[max(X, Y, Z)] = 2/3",
    ],
)
def test_it_finds_a_counterexample(source):
    assert oracle.counterexample(step_of(source), Random(0), 20) is not None


def test_it_rejects_a_bad_witness():
    step = step_of("let a > 0; X ~ Beta(a, 1); claim E[X] = 1/2")
    verdicts = [oracle.confirms(step, Witness(named(step, a=a)), Random(0)) for a in (2, 1, -2)]
    assert verdicts == [True, False, False]


def test_it_rejects_an_outcome_that_has_no_probability():
    step = step_of("X ~ Beta(1, 1); claim X != 1/2")
    x = step.term.args[0].args[1]
    for value in (Fraction(1, 2), 2):
        assert not oracle.confirms(step, Witness({}, outcome={x: num(value)}), Random(0))


def test_it_rejects_a_piece_that_is_wrong_at_an_edge():
    step = step_of("let s >= 0; show s/s")
    assert oracle.wrong_piece(step, [Piece((), ONE)], Random(0), 10) == {oracle.symbols(step)[0]: 0}
