"""Each interval holds a value worked out by hand, and leaves out one that is 10% off."""

from fractions import Fraction
from itertools import product
from math import comb, exp, gamma, log, pi, sqrt

import pytest
from scipy.special import beta, digamma, polygamma
from scipy.stats import beta as beta_law
from scipy.stats import gamma as gamma_law
from scipy.stats import norm

from dpexact.language.documents import read_question
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import Term, num
from dpexact.simulate.steps import estimate

A = 1e-3
TINY = (
    "let a = 1e-3; X, U ~ Beta(a, 2a); (W, Y, Z, V) ~ Dirichlet(a, 2a, 3a, 0);"
    "g ~ Gamma(a, 2); h ~ Gamma(2a, 2); F ~ DP(a, Uniform(0, 1));"
)
COIN = "p ~ Beta(2, 3); h ~ Binomial(5, p); t[1..3] ~ Dirichlet(1, 2, 3);"
NORMALS = "m ~ Normal(0, 1); y ~ Normal(m, 1);"
STICKS = "u[j] ~ Beta(1, 2); let w[j] = u[j] prod(1 - u[l], l = 1..j-1);"
PROCESS = "F ~ DP(2, Uniform(0, 1)); x[i] ~ F;"
HIERARCHY = "H ~ DP(1, Uniform(0, 1)); G[j] ~ DP(2, H); r ~ G[1]; s ~ G[2];"
DICE = "G ~ DP(2, Dirichlet(1, 2, 3)); p[i] ~ G; N ~ Multinomial(2, p[1]); K ~ DP(1, G); q[i] ~ K;"


def simulated(source, **options):
    return estimate(read_question(source).steps[-1].term, **options)


def assert_pins_down(source, truth, **options):
    found = simulated(source, **options)
    assert truth in found
    assert 1.1 * truth not in found
    assert 0.9 * truth not in found


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        ("t[0..2] ~ Dirichlet(1, 2, 3); E[t[0]^2 t[1] t[2]]", 1 / 252),
        ("t[0..2] ~ Dirichlet(1, 2, 3); Cov[t[0], t[1]]", -1 / 126),
        ("(U, V, W) ~ Dirichlet(0.5, 0, 1.5); E[U^2 + V]", 1 / 8),
        ("X ~ Beta(2, 0); E[X]", 1),
        ("g ~ Gamma(3, 2); Var[g]", 3 / 4),
        ("x ~ Pareto(9); E[x]", 9 / 8),
        ("F ~ DP(1, Pareto(2)); E[F((2, oo))]", 1 / 4),
        ("s ~ Gamma(2, 1); x ~ Pareto(s); E[s | x = 2]", 3 / (1 + log(2))),
        ("x ~ Uniform(-1, 3); E[x^2]", 7 / 3),
        ("x ~ Normal(1, 2); E[x^2]", 5),
        ("b ~ Bernoulli(1/4); E[b]", 1 / 4),
        ("z ~ Categorical(1/2, 0, 1/2); E[z^2]", 5),
        (COIN + "Var[h]", 2),
        (COIN + "N[1..3] ~ Multinomial(4, t[1..3]); E[N[1] N[2]]", 12 * 2 / 42),
        ("n ~ Binomial(4, 1/2); k ~ Binomial(n, 1/2); Var[k]", 3 / 4),
        (COIN + "Cov[p, h]/sqrt(Var[p] Var[h])", 0.2 / sqrt(0.08)),
        (STICKS + "E[w[3]]", 4 / 27),
        (STICKS + "E[prod(1 - u[j], j = 1..100)^(1/100)]", (2 / 2.01) ** 100),
    ],
)
def test_laws(source, truth):
    assert_pins_down(source, truth, draws=200_000 if "t[" in source else 20_000)


@pytest.mark.parametrize(
    ("term", "truth"),
    [
        ("E[log(X)]", digamma(A) - digamma(3 * A)),
        ("E[log(1 - X)]", digamma(2 * A) - digamma(3 * A)),
        ("Var[log(X)]", polygamma(1, A) - polygamma(1, 3 * A)),
        ("E[log(1 - W - Y)]", digamma(3 * A) - digamma(6 * A)),
        ("E[Y/(1 - W)]", 2 / 5),
        ("E[log(1 - Y/(1 - W))]", digamma(3 * A) - digamma(5 * A)),
        ("E[g/(g + h)]", 1 / 3),
        ("E[log(1 - g/(g + h))]", digamma(2 * A) - digamma(3 * A)),
        ("E[log(1 - (U + (1 - U) X))]", 2 * (digamma(2 * A) - digamma(3 * A))),
        ("E[(1 - X)^a]", beta(A, 3 * A) / beta(A, 2 * A)),
        ("P[X < U]", 1 / 2),
        ("E[log(F((0, 1/4]))]", digamma(A / 4) - digamma(A)),
        ("E[log(1 - F((0, 1/2]))]", digamma(A / 2) - digamma(A)),
    ],
)
def test_tiny_shapes(term, truth):
    assert_pins_down(TINY + term, truth, draws=200_000 if "Var" in term else 40_000)


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        ("integral(x^(-0.99) (2 - x)^(-0.99), x = 0..2)", 2**-0.98 * beta(0.01, 0.01)),
        ("integral(x^3 exp(-x), x = 0..oo)", 6),
        ("integral(exp(-x^2), x = -oo..oo)", sqrt(pi)),
        ("integral(exp(x), x = -oo..1)", exp(1)),
        ("integral(integral((1 - x - y)^(-1/2), y = 0..1-x), x = 0..1)", 4 / 3),
        ("integral((x y z)^(-3/4), simplex(x, y, z))", gamma(0.25) ** 3 / gamma(0.75)),
        ("integral(x^2 y^5 z^3, surface(x, y, z))", sqrt(3) / 332640),
        ("integral(prod(x[j], j = 1..4), simplex(x[1..4]))", 1 / 5040),
        ("sum(1/j^2, j = 1..oo)", pi**2 / 6),
        ("sum(2^j/j!, j = 0..oo)", exp(2)),
        ("prod(1 - 1/(j + 1)^2, j = 1..oo)", 1 / 2),
        ("sum(j, j = 5..2) + prod(j, j = 5..2) + 0^0", 2),
        ("rising(-3, 2) + rising(-3, 5) + rising(1/2, 2) + binomial(5, 2) + binomial(2, 5)", 16.75),
        ("Gamma(-1/2) + trigamma(1) + log(2)", -2 * sqrt(pi) + pi**2 / 6 + log(2)),
        (COIN + "density(p, 1/2)", 3 / 2),
        (COIN + "density(h, 0)", 1 / 6),
        (COIN + "density(t[1..3], (1/4, 1/4, 1/2))", 15 / 4),
        (COIN + "integral(density(p, s), s = 0..1/2)", 11 / 16),
        (NORMALS + "density(y, 0)", 1 / sqrt(4 * pi)),
    ],
)
def test_integrals_series_and_densities(source, truth):
    assert_pins_down(source, truth)


def test_a_density_by_a_window():
    assert_pins_down(COIN + "density(t[1] + t[2], 1/2)", 15 / 8, draws=1_000_000)


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        (STICKS + "sum(E[w[j]^2], j = 1..oo)", 1 / 3),
        (
            "v[j] ~ Beta(1/2, 1 + j/2); E[sum((v[j] prod(1 - v[l], l = 1..j-1))^2, j = 1..oo)]",
            1 / 4,
        ),
        (NORMALS + "E[abs(m - E[m])]", sqrt(2 / pi)),
        (COIN + "Var[E[h | p]]", 1),
        (COIN + "E[E[t[2] | t[1]]^2]", 4 / 25 * 30 / 42),
        (COIN + "E[E[p | h]^2]", 0.18),
    ],
)
def test_infinite_and_nested_means(source, truth):
    assert_pins_down(source, truth, draws=40_000 if "Var" in source else 8_000)


@pytest.mark.parametrize(
    ("source", "truth"),
    [
        (COIN + "E[p | h = 5]", 7 / 10),
        (COIN + "E[p | p > 1/2]", 0.4 * beta_law.sf(0.5, 3, 3) / beta_law.sf(0.5, 2, 3)),
        (COIN + "E[h | p = 1/2]", 5 / 2),
        (COIN + "E[t[2]^2 | t[1] = 1/2]", 1 / 20),
        (COIN + "N[1..3] ~ Multinomial(4, t[1..3]); E[t[1] | N[1..3] = (3, 0, 1)]", 4 / 10),
        (COIN + "N[1..3] ~ Multinomial(4, t[1..3]); E[t[2] | N[1] = 3]", 2.4 / 10),
        (COIN + "z[l] ~ Categorical(t[1..3]); P[z[3] = 1 | z[1] = 1, z[2] = 2]", 1 / 4),
        (NORMALS + "Var[m | y = 1]", 1 / 2),
        ("r ~ Gamma(2, 1); g ~ Gamma(3, r); E[r | g = 4]", 1),
        ("s ~ Uniform(1, 2); x ~ Uniform(0, s); E[s | x = 3/2]", 0.5 / log(4 / 3)),
        (
            "z ~ Categorical(1/2, 1/2); (X, Y, Z) ~ Dirichlet(1, z, z); P[z = 1 | X = 1/2]",
            1 / (1 + 4 / 8),
        ),
    ],
)
def test_conditioning(source, truth):
    assert_pins_down(source, truth, draws=40_000)


@pytest.mark.parametrize(
    ("law", "cdf"),
    [
        (("Normal", 1, 2), norm(1, 2).cdf),
        (("Beta", 2, 3), beta_law(2, 3).cdf),
        (("Gamma", 2, 3), gamma_law(2, scale=1 / 3).cdf),
    ],
)
def test_masses_of_concrete_laws(law, cdf):
    term = read_question("measure m; m(union((0, 1/2], (1/4, 3/4]) & ~{1/3})").steps[-1].term
    found = estimate(term, {term.args[0]: Term("law", law[0], *map(num, law[1:]))})
    assert found.value == pytest.approx(cdf(0.75) - cdf(0), rel=1e-12)


@pytest.mark.parametrize("urn", [False, True])
@pytest.mark.parametrize(
    ("source", "truth"),
    [
        (PROCESS + "E[F((0, 1/2]) F((1/4, 1])]", 3 / 8 - 1 / 24),
        (PROCESS + "P[x[1] = x[2]]", 1 / 3),
        (DICE + "P[q[1] = q[2]]", 1 / 2 + 1 / 6),
        (DICE + "E[p[1][1] p[2][2]]", (2 / 42 + 2 / 18) / 3),
        (DICE + "E[p[2][1] | N = (2, 0, 0)]", (3 / 8 + 2 / 6) / 3),
        (DICE + "E[q[1][1] | p[1] = (0.8, 0.1, 0.1)]", (0.8 + 2 / 6) / 3),
        (DICE + "E[p[3][2] | p[1] = (0.2, 0.7, 0.1), p[2] = (0.2, 0.7, 0.1)]", (1.4 + 2 / 3) / 4),
        (DICE + "E[p[3][2] | p[1] = (0.2, 0.7, 0.1), p[2] = (0.2, 0.1, 0.7)]", (0.8 + 2 / 3) / 4),
        ("G ~ DP(1, Dirichlet(1e-3, 1e-3)); p[i] ~ G; P[p[1] = p[2]]", 1 / 2),
        ("G ~ DP(1, Dirichlet(1e-3, 1e-3)); p ~ G; E[log(1 - p[1])]", digamma(A) - digamma(2 * A)),
        (PROCESS + "E[(F - delta(2))((0, 1/2])]", 1 / 2),
        (PROCESS + "P[distinct(x[1..5]) = 2]", 200 / 720),
        (PROCESS + "E[mean(F)^2]", 1 / 4 + 1 / 36),
        (PROCESS + "P[x[3] in (0, 1/2] | x[1] = 0.2, x[2] = 0.3]", 3 / 4),
        (PROCESS + "E[F({0.2}) | x[1] = 0.2, x[2] = 0.2, x[3] = 0.7]", 2 / 5),
        ("F ~ DP(Uniform(0, 1) + delta(1/2)); x[i] ~ F; P[x[2] = 1/2 | x[1] = 1/2]", 2 / 3),
        ("F ~ DP(1, Gamma(1e-3, 1)); x[i] ~ F; P[x[1] = x[2]]", 1 / 2),
        ("F ~ DP(1, Bernoulli(1/2)); x[i] ~ F; P[x[1] = x[2]]", 3 / 4),
        ("F ~ DP(1000, Normal(0, 1)); E[F((0, oo))^2]", 1 / 4 + 1 / 4004),
        (HIERARCHY + "P[r = s]", 1 / 2),
        (HIERARCHY + "E[H({0.2}) | r = 0.2, s = 0.2]", 2 / 3),
        (
            "z ~ Categorical(1/2, 1/2); F ~ DP(z, Uniform(0, 1)); x[i] ~ F;"
            "P[z = 1 | x[1] = 0.1, x[2] = 0.1]",
            3 / 5,
        ),
    ],
)
def test_the_process_by_sticks_and_by_the_urn(source, truth, urn):
    assert_pins_down(source, truth, draws=30_000, urn=urn)


@pytest.mark.parametrize("urn", [False, True])
def test_a_nested_process_against_its_two_partitions(urn):
    def evidence(heads, tails):
        return beta(1 + heads, 1 + tails)

    truth = (evidence(5, 4) + evidence(4, 1) * evidence(1, 3)) / (
        evidence(4, 4) + evidence(3, 1) * evidence(1, 3)
    )
    source = "G ~ DP(1, Beta(1, 1)); p[i] ~ G; h[i] ~ Binomial(4, p[i]); E[p[1] | h[1..2] = (3, 1)]"
    assert_pins_down(source, truth, draws=5_000, urn=urn)


def test_a_discrete_model_against_enumeration():
    def chance(k):
        return comb(3, k) * Fraction(1, 4) ** k * Fraction(3, 4) ** (3 - k)

    rows = [(a, b) for a, b in product(range(4), repeat=2) if a + b == 2 and a != b]
    truth = sum(a**2 * chance(a) * chance(b) for a, b in rows) / sum(
        chance(a) * chance(b) for a, b in rows
    )
    assert_pins_down("a, b ~ Binomial(3, 1/4); E[a^2 | a + b = 2, a != b]", float(truth))


@pytest.mark.parametrize(
    ("source", "bounded"),
    [
        (COIN + "E[t[2]/(1 - t[1])]", True),
        (TINY + "E[(g/(g + h))^2]", True),
        (COIN + "Var[h p]", True),
        (PROCESS + "E[distinct(x[1..4]) x[1]]", True),
        (COIN + "E[log(p)]", False),
        (COIN + "E[t[3]/t[2]]", False),
        (NORMALS + "E[m]", False),
    ],
)
def test_the_method_follows_the_bounds_of_the_term(source, bounded):
    method = simulated(source, draws=1_000).method
    assert method.startswith("empirical Bernstein" if bounded else "normal approximation")


@pytest.mark.parametrize(
    ("source", "truth"),
    [(COIN + "E[p^3]", 4 / 35), (COIN + "E[p | h = 5]", 0.7), (COIN + "E[log(p)]", -13 / 12)],
)
def test_intervals_hold_the_truth_on_many_seeds(source, truth):
    term = read_question(source).steps[-1].term
    assert all(truth in estimate(term, draws=1_000, seed=seed) for seed in range(60))


def test_an_infinite_mean_is_called_unreliable():
    assert "unreliable" in simulated("X ~ Beta(1/2, 1); E[1/X]").method


@pytest.mark.parametrize(
    ("source", "error", "words"),
    [
        (TINY + "E[log(V)]", Undefined, "undefined"),
        ("sum(1/j, j = 1..oo)", Undecided, "not settled"),
        (COIN + "E[p | h = 6]", Undecided, "only 0 of"),
        (COIN + "E[t[1] | t[1] + t[2] = 1/2]", Undecided, "only 0 of"),
        (COIN + "E[E[p | indicator(h = 1)]^2]", Undecided, "function of the variables"),
        (COIN + "E[E[t[1] | t[1] + t[2]]^2]", Undecided, "function of the variables"),
        ("F ~ DP(1, Beta(1e-3, 1e-3)); x[i] ~ F; P[x[1] = x[2]]", Undecided, "round to 1"),
        ("F ~ DP(1000, Uniform(0, 1)); E[log(F((0, 1/2]))]", Undecided, "urn"),
        (DICE + "E[mean(G)]", Undecided, "atoms are vectors"),
        (DICE + "y ~ G/2 + K/2; E[y]", Undecided, "atoms are vectors"),
        (STICKS + "E[sum(u[j], j = 1..10^6)]", Undecided, "too many terms"),
    ],
)
def test_what_cannot_be_simulated_is_refused(source, error, words):
    with pytest.raises(error, match=words):
        simulated(source)
