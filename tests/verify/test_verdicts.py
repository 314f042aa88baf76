"""Declarations that make no sense, witnesses, mends, limits and threads."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from flint import ctx
from verify.running import results, spelled, statuses, verdict

from dpexact.model.errors import InputError
from dpexact.model.text import text


@pytest.mark.parametrize(
    ("declarations", "message"),
    [
        ("X ~ Beta(-1, 2)", "the law of X is invalid"),
        ("X ~ Beta(0, 0)", "the law of X is invalid"),
        ("X ~ Uniform(1, 1)", "the law of X is invalid"),
        ("X ~ Categorical(1/2, 1/3)", "the law of X is invalid"),
        ("let p > 0; X ~ Bernoulli(p)", "it needs p <= 1"),
        ("u[j] ~ Beta(1, 3 - j)", "the law of u may be invalid"),
        ("Z ~ Normal(0, 1); X ~ Gamma(Z, 1)", "the law of X"),
        ("let a, b > 0; assume a < b, b < a", "no values satisfy"),
        ("let n natural; assume 0 < n < 1", "no values satisfy"),
        ("let n, k natural; assume 2 n = 2 k + 1", "no values"),
        ("assume 1 > 2", "no values satisfy"),
    ],
)
def test_senseless_declarations_are_errors(declarations, message):
    with pytest.raises(InputError) as error:
        results(f"\n{declarations}\nclaim 1 = 2")
    assert message in error.value.message
    assert error.value.place.line == 2


@pytest.mark.parametrize(
    ("source", "values", "sides"),
    [
        ("let a > 0; X ~ Beta(a, 1); claim Var[X] = a/(a + 1)^2", {"a": "1"}, ("1/12", "1/4")),
        ("let n natural; claim 0^n = 0", {"n": "0"}, ("1", "0")),
        ("let x real; claim sqrt(x^2) = x", {"x": "-1"}, ("1", "-1")),
        ("let x > 0; claim (7 x - 22)^2 > 0", {"x": "22/7"}, ("0", "0")),
        ("let n natural; let a[j] > 0; claim sum(a[j], j = 1..n) > 0", {"n": "0"}, ("0", "0")),
        (
            "let i, k natural >= 1; u[j] ~ Beta(1, 1); claim E[u[i] u[k]] = 1/4",
            {"i": "1", "k": "1"},
            ("1/3", "1/4"),
        ),
    ],
)
def test_the_witness_is_the_simplest(source, values, sides):
    witness = verdict(source).witness
    assert spelled(witness.values) == values
    assert (text(witness.left), text(witness.right)) == sides


def test_the_first_bad_link_of_a_chain_is_named():
    assert text(verdict("let a > 0; claim a < a + 1 = a + 2 < 0").link) == "a + 1 = a + 2"


@pytest.mark.parametrize(
    ("declarations", "claim", "fix"),
    [
        ("let M > 0", "(M - 1)/(M - 1) = 1", "M != 1"),
        ("let x real", "exp(log(x)) = x", "x > 0"),
        ("let a > 0; X ~ Beta(a, 1)", "E[1/X] = a/(a - 1)", "a > 1"),
    ],
)
def test_the_fix_for_an_undefined_side_makes_the_claim_true(declarations, claim, fix):
    found = verdict(f"{declarations}; claim {claim}")
    assert found.status == "refuted" and found.witness.undefined
    assert text(found.fix) == fix
    assert statuses(f"{declarations}; assume {fix}; claim {claim}") == ["proved"]


@pytest.mark.parametrize(
    "source",
    [
        "let b >= 0; let z <= 0; claim b^(-z) > 0",
        "let x real; let z integer <= 0; claim x^(-z) != 0",
        """let m, n natural; let a[j] in [-1, 1]; assume n >= m, prod(a[j], j = 1..m) >= 0
        claim prod(a[j], j = 1..n) >= prod(a[j], j = 1..m)""",
        """let n natural >= 1; u[j] ~ Uniform(0, 1)
        claim indicator(sum(u[j]/2^j, j = 1..n) = u[1]/2) = 0""",
        "let n natural; let a[j] > 0; claim sum((a[j] + 1)/n, j = 1..n) >= 1",
        "let m natural >= 1; let a[j] > 0; X[1..m] ~ Dirichlet(a[1..m]); claim X[1] < 1",
    ],
)
def test_a_claim_that_fails_at_an_edge_is_refuted(source):
    assert statuses(source) == ["refuted"]


@pytest.mark.parametrize(
    "source",
    [
        "X ~ Beta(1, 2); claim P[X = 0 | X = 0] = 0",
        "X ~ Gamma(1, 1); claim P[X > 0 | X = 0] = 1",
        "let t in [0, 1]; X ~ Beta(1, 1); claim P[X < 1 | X = t] = 1",
        "X ~ Beta(1, 2); claim E[1/(X - 1/2) - 1/(X - 1/2) | X = 1/2] = 0",
    ],
)
def test_an_almost_sure_fact_is_not_used_at_an_observed_value(source):
    assert statuses(source) != ["proved"]


def test_measures_that_agree_on_one_set_may_differ():
    assert statuses("claim delta(0) != delta(1)") != ["refuted"]


def test_an_equation_between_variables_can_happen():
    source = "(X, Y, Z) ~ Dirichlet(1, 1, 1); claim E[X | X = 1/2 - Y] = 1/4"
    assert statuses(source) != ["refuted"]


def test_a_claim_over_budget_is_undecided_and_the_rest_go_on():
    first, second = results(
        "let x > 1; claim (x + 1)^(10^9) - x^(10^9) = (x + 2)^(10^9); claim x > 0"
    )
    assert first.verdict.status == "undecided"
    assert "budget" in first.verdict.reason
    assert second.verdict.status == "proved"


def test_threads_get_the_same_verdicts_and_leave_the_precision_alone():
    sources = [
        f"let a > 0; X ~ Beta(a, {n}); claim E[X] = a/(a + {n}); claim Gamma({n} + 1/3) < pi"
        for n in range(1, 9)
    ]
    before = ctx.prec, ctx.cap
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(statuses, sources))
    assert found == [["proved", "proved"]] * 3 + [["proved", "refuted"]] * 5
    assert (ctx.prec, ctx.cap) == before
