"""Every public result can be sent to a process pool, and back."""

import pickle
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import pytest
import sympy

import dpexact as dp
from dpexact.audit import audit
from dpexact.reference import beta, dirichlet, terms
from dpexact.reference.vectors import cases, score

a, b = sympy.symbols("a b", positive=True)
j = sympy.Symbol("j", integer=True, positive=True)
p = dp.Beta("p", a, b)
heads = dp.Binomial("h", 3, p)


def sent(thing):
    return pickle.loads(pickle.dumps(thing))


def test_a_value_of_each_quantity():
    for case in {(case.quantity, case.tier): case for case in cases(tiers="ordinary")}.values():
        family, name = case.quantity.split(".")
        quantity = sent(getattr(getattr(dp.reference, family), name))
        value = sent(sent(quantity(**case.inputs)))
        for at in case.index:
            value = sent(value[at])
        assert value.digits(40) == case.decimal


def test_batches_limits_and_exact_forms():
    batch = beta.logpdf([[0, 0.3], [2, 1]], 0.5, 2)
    assert sent(batch).digits(20) == batch.digits(20)
    assert sent(dirichlet.mean_log([1, 2])[::-1]).exact == [-sympy.S.Half, -sympy.S(3) / 2]


def test_work_that_was_done_is_kept(monkeypatch):
    value = dirichlet.entropy([2.5, 1e20])
    digits = value.digits(50)
    monkeypatch.setattr(terms, "enclose", None)
    assert sent(value).digits(50) == digits


@pytest.mark.parametrize("counts", [[[4, 1], [0, 5]], [[i, 40 - i] for i in range(13)]])
def test_a_nested_posterior(counts):
    posterior = dp.nested(counts)
    assert posterior.is_exact == (len(counts) == 2)
    copy = sent(posterior)
    for field in ("rows", "new_row", "evidence", "log_evidence", "same_cluster", "base"):
        assert getattr(copy, field).digits(8) == getattr(posterior, field).digits(8)
    assert copy.counts == posterior.counts


def test_results_and_objects():
    alpha = sympy.IndexedBase("alpha", positive=True)
    things = [
        dp.check(dp.E(p), a),
        dp.check(p < 0.5),
        dp.run("let M > 0; u ~ Beta(1, M); show E[u]; refute E[u] = 1"),
        dp.law(p, heads),
        dp.Beta("u", 1, j, index=j),
        dp.DP("F", a, dp.Measure("F0"))(~dp.MeasurableSet("A")),
        dp.P(dp.Beta("Z", 5000, 7000) < 0.41),
        dp.P(dp.Gamma("G", 120, rate=1) < 1),
        audit(np.random.default_rng(0).beta(3, 2, 500), "Beta(2, 3)"),
        score(lambda *_: 0.0, cases("beta.cdf", tiers="boundary")),
    ]
    assert [str(sent(thing)) for thing in things] == list(map(str, things))
    assert sent(things[0]).witness == things[0].witness
    assert sent(dp.density(p))(0.5) == dp.density(p, 0.5)
    X = dp.Dirichlet("X", [alpha[1], alpha[2]])
    assert dp.E(sent(X)[0]) == dp.E(X[0])


def test_a_copy_is_the_same_variable():
    for X in (p, heads, heads.subs(a, 1), dp.Beta("u", a, j, index=j)[2]):
        assert sent(X) == X
    assert sent(p).subs(a, 1) == p.subs(a, 1)


def test_a_pool():
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(dp.E, p, heads).result() == (a + heads) / (a + b + 3)
        theirs = pool.submit(dp.Normal, "y", p, 1).result()
        assert dp.covariance(theirs, p) == dp.variance(p)
        assert (
            pool.submit(beta.cdf, 0.3, 2.5, 3.5).result().digits()
            == beta.cdf(0.3, 2.5, 3.5).digits()
        )
        with pytest.raises(dp.Undecided, match="budget"):
            pool.submit(dp.evaluate, dp.E((p + a) ** 10**6, evaluate=False)).result()
        with pytest.raises(dp.InputError, match="cannot happen"):
            pool.submit(dp.E, p, p > 2).result()
