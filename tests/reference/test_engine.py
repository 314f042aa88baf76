"""The catalogue's formulas against the symbolic engine, which derives them by its own rules."""

import re

import pytest

import dpexact
from dpexact.reference import beta, clusters, dirichlet, partition, sticks
from dpexact.reference import dirichlet_multinomial as counts

MODEL = """
(X, Y, Z) ~ Dirichlet(1/2, 2, 7/2)
N[1..3] ~ Multinomial(6, X, Y, Z)
B ~ Beta(3, 4)
u[j] ~ Beta(1, 3/2)
let R[k] = prod(1 - u[l], l = 1..k)
G, H ~ Beta(1, 1)
t[j] ~ Beta(1, 2)
v[j] ~ Beta(1/2, 1 + j/2)
measure F0 nonatomic
F ~ DP(3/2, F0)
x[i] ~ F
let own = Gamma(6)/(Gamma(1/2) Gamma(2) Gamma(7/2))
let other = Gamma(6)/(Gamma(1) Gamma(2) Gamma(3))
"""
ALPHA, M = ["1/2", 2, "7/2"], "3/2"
OWN_LOG_DENSITY = "log(own) - log(X)/2 + log(Y) + 5 log(Z)/2"

TIES = {
    "E[Z]": dirichlet.mean(ALPHA)[2],
    "Var[Y]": dirichlet.cov(ALPHA)[1, 1],
    "Cov[X, Z]": dirichlet.cov(ALPHA)[2, 0],
    "E[X^(1/2) Y^3/Z]": dirichlet.moment(["1/2", 3, -1], ALPHA),
    "E[log(X)]": dirichlet.mean_log(ALPHA)[0],
    "log(1/4) - E[log(Y)]": dirichlet.grad_logpdf(["1/2", "1/4", "1/4"], ALPHA)[1],
    f"-E[{OWN_LOG_DENSITY}]": dirichlet.entropy(ALPHA),
    f"E[{OWN_LOG_DENSITY} - log(other) - log(Y) - 2 log(Z)]": dirichlet.kl(ALPHA, [1, 2, 3]),
    "(1/2) (1/4)^2/integral(q r^2, simplex(p, q, r))": dirichlet.pdf([0.25, 0.5, 0.25], [1, 2, 3]),
    "density(B, 1/3)": beta.pdf("1/3", 3, 4),
    "log(density(B, 1/3))": beta.logpdf("1/3", 3, 4),
    "P[B <= 1/3]": beta.cdf("1/3", 3, 4),
    "P[B > 1/3]": beta.sf("1/3", 3, 4),
    "log(P[B <= 1/3])": beta.logcdf("1/3", 3, 4),
    "-E[2 log(B) + 3 log(1 - B) - log(Beta(3, 4))]": beta.entropy(3, 4),
    "P[N[1..3] = (1, 3, 2)]": counts.pmf([1, 3, 2], ALPHA),
    "E[N[2]]": counts.mean(ALPHA, 6)[1],
    "Var[N[1]]": counts.cov(ALPHA, 6)[0, 0],
    "Cov[N[1], N[3]]": counts.cov(ALPHA, 6)[0, 2],
    "log(density(u[1], 1/2) density(u[2], 3/4)/(1/2))": sticks.logpdf([0.5, 0.375, 0.125], M),
    "E[R[5]]": sticks.remainder_mean(5, M),
    "2 E[R[5]]": sticks.set_bound(5, M),
    "P[u[1] < 3/4]": sticks.remainder_sf("1/4", 1, M),
    "4 (1 - E[(1 - R[3])^4])": sticks.l1_bound(4, 3, M),
    "P[distinct(x[1..5]) = 3]": clusters.pmf(3, 5, M),
    "P[distinct(x[1..5]) = 4]": clusters.row(5, M)[4],
    "log(P[distinct(x[1..5]) = 2])": clusters.logpmf(2, 5, M),
    "log(P[B > 1/3])": beta.logsf("1/3", 3, 4),
    "log(P[N[1..3] = (0, 6, 0)])": counts.logpmf([0, 6, 0], ALPHA),
    "E[(1 - t[1]) (1 - t[2]) abs(G - H)]": sticks.set_error("1/2", 2, 2),
    "sum(E[v[j]^2 prod((1 - v[l])^2, l = 1..j-1)], j = 1..oo)": clusters.pmf(1, 2, 1, "1/2"),
    "E[distinct(x[1..5])]": clusters.mean(5, M),
    "Var[distinct(x[1..5])]": clusters.var(5, M),
    "log(P[x[1] = x[2], x[1] != x[3]])": partition.logpmf([2, 1], M),
}


def spelled(value):
    return re.sub(r"\bgamma\b", "Gamma", value.exact_text).replace("EulerGamma", "(-digamma(1))")


@pytest.mark.parametrize("expression", TIES)
def test_the_engine_proves_the_exact_value(expression):
    report = dpexact.run(f"{MODEL}claim {expression} = {spelled(TIES[expression])}")
    assert report.results[0].status == "proved"


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("P[B <= {}] = 233/729", beta.ppf("233/729", 3, 4)),
        ("P[B > {}] = 496/729", beta.isf("496/729", 3, 4)),
        ("E[R[{0}]] <= 1/100 < E[R[{0} - 1]]", sticks.level("1/100", M)),
    ],
)
def test_the_engine_proves_that_an_inverse_solves_its_equation(template, value):
    assert dpexact.run(f"{MODEL}claim {template.format(spelled(value))}").ok


def test_the_engine_brackets_the_concentration_for_a_mean():
    near = clusters.concentration(3, 5).digits(20)
    for shift, sign in (("-", "<"), ("+", ">")):
        model = f"measure H nonatomic; F ~ DP({near} {shift} 10^(-18), H); x[i] ~ F"
        assert dpexact.run(f"{model}; claim E[distinct(x[1..5])] {sign} 3").ok


def test_the_engine_proves_that_a_confident_level_is_the_least():
    k = int(sticks.level("1/10", M, confidence="9/10"))
    model = f"g ~ Gamma({k}, {M}); h ~ Gamma({k - 1}, {M})"  # the law of -log R[k], and one before
    assert dpexact.run(f"{model}; claim P[h >= log(10)] < 9/10 <= P[g >= log(10)]").ok


def test_the_engine_refutes_the_value_at_other_shapes():
    wrong = spelled(dirichlet.entropy(["1/2", 2, "5/2"]))
    assert (
        dpexact.run(f"{MODEL}claim -E[{OWN_LOG_DENSITY}] = {wrong}").results[0].status == "refuted"
    )
