"""With no help from the engine, the second judge tells a true claim from a near miss."""

from random import Random

import pytest
from recheck.opinions import opinion
from soundness.topics import TRUTHS
from soundness.writer import Writer

from dpexact.recheck.verdicts import THOROUGH

BETA = "let a, b > 0; X ~ Beta(a, b); "
THREE = "let a, b, c > 0; (X, Y, Z) ~ Dirichlet(a, b, c); "
STICKS = "let M > 0; let k natural; u[j] ~ Beta(1, M); let R[l] = prod(1 - u[j], j = 1..l); "
PROCESS = "let M > 0; let n natural; measure H; set A, B; F ~ DP(M, H); x[i] ~ F; "
URN = "let M > 0; F ~ DP(M, Uniform(0, 1)); x[i] ~ F; "
COINS = "let n, k natural; let p in (0, 1); b[j] ~ Bernoulli(p); "

# A declaration, a claim with a gap, what makes it true, and what makes it false.
PAIRS = [
    ("let a > 0; ", "(a {} 1)/(a {} 1) = 1", "+", "-"),
    ("let k natural; ", "sum(1, l = 3..k) = {}", "max(k - 2, 0)", "k - 2"),
    ("let q in [0, 1]; ", "q^2 {} q", "<=", "<"),
    ("let a, b > 0; assume a + b = 1, a < b; ", "a {} 1/2", "<", ">"),
    ("let d in [0, 1); let M > -d; ", "M + {} > 0", "d", "d/2"),
    ("let a[j] > 0; let m natural; ", "sum(a[j], j = 1..m) = sum(a[{}], j = 1..m)", "m+1-j", "1"),
    (BETA, "E[X^2] = a (a + {})/((a + b) (a + b + 1))", "1", "2"),
    (BETA, "E[log(X)] = digamma(a) - digamma({})", "a + b", "b"),
    (BETA, "Var[log(X)] = trigamma(a) {} trigamma(a + b)", "-", "+"),
    (BETA, "E[sqrt(X)] = Beta(a + {}, b)/Beta(a, b)", "1/2", "1"),
    (BETA, "P[X < 1/3] = betainc(1/3, {})", "a, b", "b, a"),
    (BETA, "density(X, 1/2) Beta(a, b) = 2^({} - a - b)", "2", "1"),
    (BETA, "1 - X ~ Beta({})", "b, a", "a, b"),
    (BETA + "assume a > 1; ", "E[X^(-{})] > 0", "1", "2"),
    ("let s >= 0; X ~ Beta(s, 1); ", "X {} 0", ">=", ">"),
    (THREE, "E[Y | X] = (1 - X) b/({})", "b + c", "a + b + c"),
    (THREE, "independent(X, Y/{})", "(1 - X)", "(1 - Z)"),
    ("(X, Y, Z) ~ Dirichlet(1, 1, 1); ", "E[max(X, Y, Z)] = {}", "11/18", "2/3"),
    ("X ~ Beta(2, 3); Y ~ Beta(3, 2); ", "P[X < Y] = {}/70", "53", "52"),
    ("let a, r > 0; G ~ Gamma(a, r); ", "E[exp(-G)] = (r/(r + {}))^a", "1", "2"),
    ("G ~ Gamma(2, 1); ", "P[G > 2] = {} exp(-2)", "3", "2"),
    ("Z ~ Normal(1, 2); ", "E[exp(Z)] = exp({})", "3", "2"),
    (COINS, "E[prod(1 + b[j], j = 1..n)^b[n+1]] = {}", "1 - p + p (1 + p)^n", "(1 + p^2)^n"),
    (COINS, "limit(b[1]/(b[1] + p^n), n -> oo) = {}", "b[1]", "1"),
    ("K ~ Binomial(3, 1/2); L ~ Binomial(K, 1/2); ", "E[L/K | L {} 0] = 28/37", ">", ">="),
    (STICKS, "E[R[k]] = (M/(M + {}))^k", "1", "2"),
    (STICKS, "limit(E[R[k]], k -> oo) = {}", "0", "1/100"),
    (STICKS, "sum(E[(u[l] R[l - 1])^2], l = 1..oo) = 1/(M + {})", "1", "2"),
    (STICKS, "sum(u[l] R[l - 1], l = {}..oo) = 1", "1", "2"),
    ("let q in [0, 1]; ", "sum((q/{})^j, j = 0..oo) > 0", "2", "1"),
    ("", "sum(1/j^{}, j = 1..oo) > 1", "2", "1"),
    ("let a > 0; ", "integral(t^(a - {}), t = 0..1) > 0", "1", "2"),
    ("", "integral(x y, simplex(x, y, z)) = 1/{}", "24", "12"),
    (PROCESS, "Cov[F(A), F(B)] = ({} - H(A) H(B))/(M + 1)", "H(A & B)", "0"),
    (PROCESS, "P[x[1] = x[2]] {} 1/(M + 1)", ">=", "="),
    (PROCESS, "F | x[1..n] ~ DP(M H + sum(delta(x[{}]), i = 1..n))", "i", "1"),
    (PROCESS, "F | each(x[1], j = 0..n) ~ DP(M H + {} delta(x[1]))", "1", "(n + 1)"),
    (PROCESS + "u ~ Beta(1, M); ", "u delta({}) + (1 - u) F ~ DP(M, H)", "y", "x[1]"),
    (URN, "P[x[2] > 0 | x[1] = 0] = {}", "M/(M + 1)", "1"),
    (URN, "P[x[3] = 1/2 | x[1] = 1/2, x[2] = 1/2] = {}/(M + 2)", "2", "1"),
    (URN, "Var[mean(F)] = 1/({} (M + 1))", "12", "6"),
    (URN + "t ~ Uniform(0, 1); ", "integral(indicator(y = {}), y ~ F) = 0", "t", "x[1]"),
    ("measure H with 2 moments; x ~ H; ", "E[x^{}] >= 0", "2", "4"),
]


def claim(declarations, template, filling):
    return f"{declarations}{'y ~ H; ' * (filling == 'y')}claim {template.replace('{}', filling)}"


@pytest.mark.parametrize("declarations, template, true, false", PAIRS, ids=[p[1] for p in PAIRS])
def test_a_truth_is_confirmed_and_its_near_miss_stopped(declarations, template, true, false):
    assert opinion(claim(declarations, template, true)).level == "instances"
    assert opinion(claim(declarations, template, false)).level == "disagrees"


def test_a_pole_at_an_atom_is_found_though_the_smooth_part_is_out_of_reach():
    claim = "claim integral((y - {0})/(y - {0}), y ~ F) = 1"
    assert opinion(URN + claim.format("x[1]")).level == "disagrees"
    assert opinion(URN + "t ~ Uniform(0, 1); " + claim.format("t")).level != "disagrees"


@pytest.mark.parametrize("seed", range(len(TRUTHS)))
def test_generated_truths_are_confirmed(seed):
    writer = Writer(Random(seed))
    assert opinion(writer.document(writer.write(TRUTHS[seed]))).level == "instances"


@pytest.mark.parametrize(
    "source",
    [
        "claim 1 + exp(-200) > 1",
        "claim 1/(exp(10^(-70)) - 1) > 0",
        "claim indicator(log(2) + log(3) = log(6)) = 1",
        "claim sum(indicator(j = 100), j = 1..oo) = 1",
        "claim sum(100^j/j!, j = 0..oo) = exp(100)",
        "let n natural; claim limit(10^40/(10^40 + n), n -> oo) = 0",
        "let n natural; claim limit(1/log(log(n + 3)), n -> oo) = 0",
        "U ~ Uniform(0, 1); let n natural; claim E[limit((n + 1) U^n, n -> oo)] = 0",
        "U, V ~ Uniform(0, 1); claim E[(U - V)/(U - V)] = 1",
        "X ~ Beta(1000, 1/100); claim sum(X^j, j = 0..oo) = 1/(1 - X)",
        "G ~ Gamma(1, 1); claim P[G < 10^(-30)] > 0",
        "G ~ Gamma(1, 1); claim density(G, 0) = 1",
        "X ~ Beta(1/100, 1); claim P[X^(1/100) < 1/2] = 1/2",
        "X, Y ~ Beta(1000, 1000); claim P[X < Y] = 1/2",
        "X ~ Beta(2, 3); claim E[X^(10^9)] > 0",
    ],
)
def test_rounding_and_extrapolation_never_contradict_a_truth(source):
    assert opinion(source).level in ("instances", "none")


@pytest.mark.parametrize(
    "source",
    [
        THREE + "let i, j natural; claim E[X^i Y^j] = rising(a, i) rising(b, j)/rising(a+b+c, i+j)",
        THREE + "claim X + Y ~ Beta(a + b, c)",
        PROCESS + "u ~ Beta(1, M); y ~ H; claim u delta(y) + (1 - u) F ~ DP(M, H)",
        STICKS + "claim 2 E[R[k]] = 2 (M/(M + 1))^k",
        BETA + "let s > 0; claim E[X^s] = Beta(a + s, b)/Beta(a, b)",
        BETA + "claim Var[X] < 1/4 + E[X]",
        "let d in [0, 1); let M > -d; V ~ Beta(1 - d, M + d); claim E[V] = (1 - d)/(M + 1)",
    ],
)
def test_sympy_confirms_for_all_real_parameters(source):
    assert opinion(source, effort=THOROUGH).level == "symbolic"


@pytest.mark.parametrize(
    "source, level",
    [
        ("let a > 0; claim a + exp(-150 - a) = a", "disagrees"),
        ("let a > 0; claim (a - 17/3)/(a - 17/3) = 1", "instances"),
        ("let a > 0; claim abs(a - 100) = 100 - a", "instances"),
        ("let a > 0; claim a < 100", "instances"),
    ],
)
def test_what_holds_only_at_small_instances_is_not_called_symbolic(source, level):
    assert opinion(source).level == "instances"
    assert opinion(source, effort=THOROUGH).level == level
