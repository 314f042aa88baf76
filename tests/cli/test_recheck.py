"""What users see of the second judge."""

import mpmath
import pytest
import sympy

import dpexact as dp
from dpexact.model.algebra import add
from dpexact.model.errors import Undecided
from dpexact.recheck import verdicts
from dpexact.verify import answers, judge

NOTES = """let a, b > 0; let n natural; X ~ Beta(a, b)
claim E[X^n] = rising(a, n)/rising(a + b, n)
refute E[X] = 1/2
show Var[X]
claim limit(E[X], a -> oo) = 1
F ~ DP(1, Normal(0, 1)); x[i] ~ F
claim P[distinct(x[1..40]) = 1] = 1/40
cite book: "a book"
"""


def test_json_says_how_far_each_verdict_was_confirmed(dpexact):
    def levels(*options):
        outcome = dpexact("check", "n.dp", "--json", *options, files={"n.dp": NOTES})
        return [result["recheck"] for result in outcome.results]

    assert levels() == ["instances"] * 4 + ["none"] * 2
    assert levels("--recheck", "--timeout", "60") == (
        ["symbolic", "instances", "symbolic", "instances", "none", "none"]
    )


def test_text_says_so_only_when_asked(dpexact):
    assert "recheck" not in dpexact("eval", "let a > 0; X ~ Beta(a, 1); E[X]").out
    asked = dpexact("eval", "let a > 0; X ~ Beta(a, 1); E[X]", "--recheck")
    assert asked.out == "a/(a + 1)\nrechecked in SymPy for all a\n"


def test_python_has_the_option():
    a = sympy.Symbol("a", positive=True)
    X, Y = dp.Beta("X", a, 1), dp.Beta("Y", 1, a)
    mean = dp.E(X, evaluate=False)
    assert dp.check(mean, a / (a + 1)).recheck == "instances"
    assert "rechecked in SymPy for all a" in repr(dp.check(mean, a / (a + 1), recheck=True))
    assert dp.same_law(X, 1 - Y, recheck=True).recheck == "symbolic"
    assert dp.independent(X, Y, recheck=True).recheck == "symbolic"
    assert dp.run("let a > 0; claim a + 1 > 1", recheck=True).results[0].recheck == "symbolic"


@pytest.mark.planted
def test_a_false_proof_is_undecided_and_is_no_lemma(dpexact, monkeypatch):
    monkeypatch.setattr(judge, "prove", lambda *_: None)
    outcome = dpexact("eval", "let a > 0; X ~ Beta(a, 1); E[X] = 1/2", "--json")
    (result,) = outcome.results
    assert (outcome.status, result["status"], result["recheck"]) == (3, "undecided", "disagrees")
    assert "a fault of ours" in result["explanation"][0]
    assert "at a = 2" in result["explanation"][0]


@pytest.mark.planted
def test_a_wrong_closed_form_is_not_printed(dpexact, monkeypatch):
    monkeypatch.setattr(answers, "tidy", lambda value, _: add(value, 1))
    outcome = dpexact("eval", "X ~ Beta(1, 2); E[X]", "--json")
    assert (outcome.status, outcome.results[0]["value"]) == (3, None)
    with pytest.raises(Undecided, match="a fault of ours"):
        dp.E(dp.Beta("X", 1, 2))


@pytest.mark.planted
def test_a_failure_of_the_second_judge_confirms_nothing(dpexact, monkeypatch):
    monkeypatch.setattr(verdicts, "findings", None)
    (result,) = dpexact("eval", "1 + 1 = 2", "--json").results
    assert (result["status"], result["recheck"]) == ("proved", "none")


def test_the_precision_of_mpmath_is_left_alone(dpexact):
    with mpmath.workprec(20):
        outcome = dpexact("eval", "X ~ Beta(1/2, 1); E[log(X)] = -2", "--json")
        assert (outcome.results[0]["recheck"], mpmath.mp.prec) == ("instances", 20)
