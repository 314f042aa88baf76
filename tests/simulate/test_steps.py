from fractions import Fraction
from pathlib import Path

import pytest

from dpexact.language.documents import read_document, read_file
from dpexact.model.algebra import add, mul
from dpexact.model.terms import Term, num
from dpexact.model.text import text
from dpexact.simulate.steps import simulate_step

CASES = Path(__file__).parents[1] / "cases"
PARTS = "let a, b, c > 0; (X, Y, Z) ~ Dirichlet(a, b, c);"
PROCESS = "let M > 0; measure F0; set A, B; F ~ DP(M, F0); x[i] ~ F;"


def step_of(source):
    return read_document(source, "test.dp").steps[-1]


def disagrees(simulation):
    found = simulation.estimates
    if len(found) == 1:
        return found[0].value < 1
    return any(
        x.high < y.low or y.high < x.low for x, y in zip(found[::2], found[1::2], strict=True)
    )


def is_order(step):
    return step.term.op == "chain" and any(link.args[0] != "=" for link in step.term.args)


@pytest.mark.parametrize("name", ["core", "dimension", "process", "beyond"])
def test_the_true_claims_of_the_samples_agree_with_their_draws(name):
    for step in read_file(CASES / f"{name}.md").steps:
        if step.kind == "claim" and not is_order(step):
            simulation = simulate_step(step, draws=1_000)
            if "limit" in step.text:
                assert "limit" in simulation.note
            else:
                assert not simulation.note, step.text
                assert not disagrees(simulation), step.text


@pytest.mark.parametrize(
    ("model", "true", "false"),
    [
        (PARTS, "E[X] = a/(a + b + c)", "E[X] = a/(a + b)"),
        (PARTS, "X + Y + Z = 1", "X + Y = 1"),
        (PARTS, "X Y < 1/4", "X Y <= 1/5"),
        (PARTS, "X != Y", "X != 1 - Y - Z"),
        (PARTS, "(X, Y) = (1 - Y - Z, Y)", "(X, Y) = (Y, X)"),
        (PARTS, "X - E[X] = X - a/(a + b + c)", "X - E[X] = X"),
        (PARTS, "X ~ Beta(a, b + c)", "X ~ Beta(5a, 5b + 5c)"),
        (PARTS, "independent(X, Y/(1 - X))", "independent(X, Y + Z)"),
        (PARTS, "E[Y | X] = (1 - X) b/(b + c)", "E[Y | X] = b/(a + b + c)"),
        ("g, h ~ Gamma(1, 1);", "same_law(g/h, h/g)", "same_law(g/h, 2h/g)"),
        (PROCESS, "F | x[1] ~ DP(M F0 + delta(x[1]))", "F | x[1] ~ DP(M, F0)"),
        (PROCESS, "E[F] = F0", "E[F] = (F0 + delta(0))/2"),
    ],
)
def test_a_false_neighbour_disagrees(model, true, false):
    draws = 10_000 if model is PROCESS else 100_000
    right, wrong = (
        simulate_step(step_of(f"{model} claim {c}"), draws=draws) for c in (true, false)
    )
    assert not right.note and not wrong.note
    assert not disagrees(right)
    assert disagrees(wrong)


def test_each_side_of_each_link_has_an_estimate():
    found = simulate_step(step_of("u ~ Beta(1, 2); claim E[u] = 1/3 < 1")).estimates
    assert [e.label for e in found] == ["E[u]", "1/3", "1/3", "1"]
    assert [e.method for e in found[:2]] == ["empirical Bernstein", "floating point"]


def test_a_seed_fixes_the_result():
    step = step_of(PARTS + "show E[X Y]")
    assert simulate_step(step, seed=1) == simulate_step(step, seed=1) != simulate_step(step, seed=2)


def test_given_values_are_used():
    step = step_of(PROCESS + "let b[j] > 0; show E[F(A)] + b[2]")
    symbol = {text(s): s for line in step.context if line.kind == "let" for s in line.terms}
    atoms = [mul(Fraction(k, 3), Term("delta", num(k))) for k in (1, 2)]
    member = step.term.args[1]
    given = {symbol["F0"]: add(*atoms), symbol["A"]: Term("points", num(2)), member: num(5)}
    simulation = simulate_step(step, given, draws=2_000)
    assert given.items() <= simulation.values.items()
    assert 5 + 2 / 3 in simulation.estimates[0]
    assert 5.5 not in simulation.estimates[0]


def test_a_name_declared_again_in_a_later_section_gets_a_value():
    block = "# Section\n```dpexact\nlet a > 0\nX ~ Beta(a, a)\nshow E[X]\n```\n"
    for step in read_document(block * 2, "notes.md").steps:
        assert 1 / 2 in simulate_step(step, draws=1_000).estimates[0]


def test_generic_values_meet_the_assumptions():
    source = "let p, q in (0, 1); let n, k natural; assume p + q < 1/2; assume k > n + 2;"
    simulation = simulate_step(step_of(source + "show p q n k"))
    value = {text(symbol): number.args[0] for symbol, number in simulation.values.items()}
    assert 0 < value["p"] < Fraction(1, 2) - value["q"] < Fraction(1, 2)
    assert value["k"] > value["n"] + 2


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("let k natural; assume k >= 1000; show indicator(k >= 1000)", 1),
        ("let M > 0; assume M < 10^(-6); show indicator(0 < M < 10^(-6))", 1),
        ("let a[j] > 0; assume sum(a[j], j = 1..3) = 1; show a[1] + a[2] + a[3]", 1),
        (PROCESS + "assume F0(A) = 1/3; show 3 F0(A)", 1),
        (PROCESS + "show (2 E[F] - F0)(A)/F0(A)", 1),
        ("show mean(sum(delta(j)/2^j, j = 1..oo)) + sum(delta(j)/2^j, j = 1..oo)({1})", 2.5),
        ("show integral(exp(-s), s = oo..0)", -1),
        ("p ~ Beta(1, 1); h ~ Binomial(2, p); show p | h = 2", 3 / 4),
    ],
)
def test_unusual_steps(source, expected):
    found = simulate_step(step_of(source), draws=20_000).estimates[0]
    assert expected in found
    assert 1.2 * expected not in found


def test_generic_sets_overlap_unless_assumed_not_to():
    both = "show F0(A & B) F0(A & ~B) F0(B & ~A) F0(~A & ~B)"
    assert simulate_step(step_of(PROCESS + both)).estimates[0].low > 0
    apart = step_of(PROCESS + "assume F0(A & B) = 0; show F0(A & B)")
    assert simulate_step(apart).estimates[0].value == 0


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ('cite c: "A theorem"', "in words"),
        ("let M > 0; claim limit(1/M, M -> oo) = 0", "limit"),
        ("let a > 0; assume a > 10^9; assume a < 10^9 + 1; assume a^2 = 2; show a", "assumptions"),
        ("h ~ Binomial(10^30, 1/2); show E[h]", "too many trials"),
        ("let a > 0; claim 1/(a - a) = 1", "divides by 0"),
    ],
)
def test_a_note_says_why_not(source, words):
    assert words in simulate_step(step_of(source)).note
