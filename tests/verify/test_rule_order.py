"""A rule's proof may rest only on earlier rules, so no two rules can prove each other."""

from itertools import combinations

import pytest
from verify.running import results

from dpexact.derive.rules import RULES, with_dependents

PROVABLE = [name for name, rule in RULES.items() if rule.statement]

# A claim that the engine proves by the rule.
USES = {
    "splitting": """let a, b, c > 0; (X, Y, Z) ~ Dirichlet(a, b, c)
        claim lemma: E[sqrt(X + Y)] = Beta(a + b + 1/2, c)/Beta(a + b, c)""",
    "gamma_shares": """let a, b > 0; G ~ Gamma(a, 1); K ~ Gamma(b, 1)
        claim lemma: E[G/(G + K)] = a/(a + b)""",
}


def proof(rule, using="lemma"):
    return f"{RULES[rule].statement} using {using} proves {rule}"


def test_of_two_rules_the_first_cannot_use_the_second():
    for first, second in combinations(PROVABLE, 2):
        assert with_dependents(first) > with_dependents(second) >= {second}


@pytest.mark.parametrize(
    "files",
    [
        [f"{USES['gamma_shares']}\n{proof('splitting')}"],
        [USES["gamma_shares"], proof("splitting")],
        [proof("splitting", "between"), "claim between: 1 < 2 using lemma", USES["gamma_shares"]],
        [USES["gamma_shares"], 'argue prose from lemma: "so"', proof("splitting", "prose")],
    ],
    ids=["one file", "two files", "two lemmas", "through prose"],
)
def test_a_lemma_does_not_bring_a_later_rule_in(files):
    (found,) = [result.verdict for result in results(*files) if result.step.proves]
    assert found.status == "undecided"
    assert "it uses lemma, which needs the rule gamma_shares" in found.reason


def test_a_lemma_may_bring_an_earlier_rule_in():
    lemma, later = results(USES["splitting"], proof("gamma_shares"))
    assert "splitting" in lemma.verdict.rules
    assert later.verdict.status == "proved"
