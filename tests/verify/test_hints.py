"""`using` and `by induction`: what they add, and what they must never prove."""

import pytest
from verify.running import results, statuses, verdict

from dpexact.kernel.budget import budget
from dpexact.language.documents import read_document
from dpexact.verify.lemmas import Lemma
from dpexact.verify.prover import prove


def is_proved_from_first(source):
    """Whether the last claim follows from the first, which is taken as true."""
    lemma, goal = read_document(source, "lemma.dp", markdown=False).steps
    link = goal.term.args[0] if goal.term.op == "chain" else goal.term
    assert prove(link, goal.assumptions) is not None, "it needs no lemma"
    return prove(link, goal.assumptions, [Lemma(lemma.term, lemma.assumptions)]) is None


# The first claims are out of the engine's reach, or false, so only the lemma can give the second.
@pytest.mark.parametrize(
    "source",
    [
        "let a > 0; claim Gamma(a) > 1/2; let b > 1; claim Gamma(b) > 1/3",
        "let n natural; claim 2^n > n^9; let k natural; claim 2^(k + 1) > (k + 1)^9",
        "X ~ Beta(1, 2); claim X < 1/2; Y ~ Beta(1, 2); claim Y < 2/3",
        "X ~ Beta(1, 2); claim X < 1/2; u[j] ~ Beta(1, 2); claim u[3] < 2/3",
        "X, Y ~ Beta(1, 2); claim X + Y ~ Beta(1, 1); V, W ~ Beta(1, 2); claim V + W ~ Beta(1, 1)",
    ],
)
def test_a_lemma_applies_within_its_domain_to_the_same_joint_law(source):
    assert is_proved_from_first(source)


@pytest.mark.parametrize(
    "source",
    [
        "let a > 0; claim Gamma(a) > 1/2; let b in (-1, 0); claim Gamma(b) > 1/3",
        "let a > 0; assume a > 4; claim Gamma(a) > 6; let b > 0; claim Gamma(b) > 6",
        "let n natural; claim 2^n > n^9; let x > 0; claim 2^x > x^9",
        "X ~ Beta(1, 2); claim X < 1/2; Y ~ Beta(2, 1); claim Y < 2/3",
        "X, Y ~ Beta(1, 2); claim X + Y < 1; V ~ Beta(1, 2); claim V + V < 1",
        "X, Y ~ Beta(1, 2); claim X + Y > 1; (U, V, W) ~ Dirichlet(1, 1, 1); claim U + V > 1",
    ],
)
def test_a_lemma_does_not_apply_elsewhere(source):
    assert not is_proved_from_first(source)


PAIR = "X, Y ~ Beta(1, 1); claim l: independent(X, Y); "
MISUSES = {
    "one variable twice": PAIR + "claim independent(X, X)",
    "the parts of a vector": PAIR + "(V, W) ~ Dirichlet(1, 1); claim independent(V, W)",
    "indices that may be equal": PAIR
    + "let i, k natural >= 1; u[j] ~ Beta(1, 1); claim independent(u[i], u[k])",
    "a random parameter": """let p in (0, 1); X, Y ~ Bernoulli(p); claim l: independent(X, Y)
        q ~ Beta(1, 1); V, W ~ Bernoulli(q); claim independent(V, W)""",
    "a random measure": """measure F0; x, y ~ F0; claim l: independent(x, y)
        F ~ DP(1, F0); v, w ~ F; claim independent(v, w)""",
    "a base with atoms": """measure F0 nonatomic; claim l: F0({1}) = 0
        measure G0; claim G0({1}) = 0""",
    "a family that is not whole": """let a[j] natural; claim l: a[1]^2 >= a[1]
        let b[j] > 0; claim b[1]^2 >= b[1]""",
    "a mean that diverges": "U ~ Uniform(0, 1); claim l: U < 1; claim E[1/U] < 1",
    "the mean of a nonzero variable": """h ~ Bernoulli(1/2); Z ~ Normal(h, 1); claim l: Z != 0
        claim E[Z | h] = 1""",
    "a condition of probability 0": """u ~ Beta(2, 2); claim l: abs(u - 1/2) > 0
        claim E[u | u = 1/2] = 7""",
    "an indicator of probability 0": """u ~ Uniform(0, 1); claim l: indicator(u = 1/2) = 0
        claim E[u | u = 1/2] = 7""",
    "families that agree at one index": """u[j] ~ Uniform(0, 1); v[j] ~ Uniform(0, j)
        claim l: u[2] < 1 + u[1]; claim E[v[2] | v[2], v[1]] < 1 + v[1]""",
    "such families, under an event": """u[j] ~ Binomial(1, 1/2); v[j] ~ Binomial(j, 1/2)
        claim l: u[3] <= 1 + u[1]; claim E[1 + v[1] | v[3] = 3] = 7""",
    "a law that the induction moves": """let k natural; X ~ Binomial(k, 1/2); claim l: X <= k
        claim E[X | X] <= 0 by induction on k""",
}


@pytest.mark.parametrize("name", MISUSES)
def test_a_true_lemma_gives_no_false_claim(name):
    assert statuses(MISUSES[name] + " using l") == ["proved", "refuted"]


def test_a_lemma_that_undoes_itself_is_not_applied_for_ever():
    source = "U ~ Uniform(0, 1); claim l: 1 - U ~ Uniform(0, 1); claim U^2 ~ Beta(1/2, 1) using l"
    with budget(500_000):
        assert statuses(source) == ["proved", "proved"]


@pytest.mark.parametrize(
    "source",
    [
        "let k natural; claim 2^k >= k + 1",
        "let k natural; let x >= 0; claim (1 + x)^k >= 1 + k x",
        "let k natural; let a[j] in [0, 1]; claim prod(1 - a[j], j=1..k) >= 1 - sum(a[j], j=1..k)",
    ],
)
def test_induction_proves(source):
    found = verdict(source + " by induction on k")
    assert found.status == "proved"
    assert "induction" in found.rules


@pytest.mark.parametrize(
    ("source", "first_failure"),
    [
        ("let k natural; claim sum(j, j = 1..k) = k (k + 1)/2 + 1", 0),
        ("let k natural; claim k (k - 1) (k - 2) (k - 3) = 0", 4),
        ("let k natural; claim 1/(k - 2) != 0", 2),
        ("let k natural; assume k != 2; claim k <= 1", 3),
        ("let k natural; X ~ Binomial(k, 1/2); claim X = 0", 1),
        ("let k natural; let x real; assume x = k; claim x = 0", 1),
        ("let k natural >= 100; claim k <= 64", 100),
        ("let k natural; assume k >= 100; claim k <= 64", 100),
    ],
)
def test_a_false_induction_is_refuted_where_it_first_fails(source, first_failure):
    (result,) = results(source + " by induction on k")
    assert result.verdict.status == "refuted"
    assert result.verdict.witness.values[result.step.induction].args[0] == first_failure
