import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import sympy
from sympy import Eq, Or, Piecewise, Product, Rational, Sum

import dpexact as dp

a, b, c, M = sympy.symbols("a b c M", positive=True)
j, m = sympy.symbols("j m", integer=True, positive=True)
k = sympy.Symbol("k", integer=True, nonnegative=True)
p, q = sympy.symbols("p q")
X, B = dp.Dirichlet("X", [a, b, c]), dp.Beta("B", a, b)
u = dp.Beta("u", 1, a + b + c)
cell = dp.Multinomial("D", 1, dp.Vector([a, b, c]) / (a + b + c))


def test_a_witness_is_keyed_by_the_users_symbols():
    verdict = dp.check(dp.E(X[0]), a / (a + b))
    assert (verdict.status, verdict.witness) == ("refuted", {a: 1, b: 1, c: 1})
    assert verdict.sides == (Rational(1, 3), Rational(1, 2))
    assert dp.check(dp.E(X[0]), a / (a + b + c)).witness is None


def test_verdicts_and_reports_have_no_truth_value():
    for result in (dp.check(1, 1), dp.run("claim 1 = 1")):
        with pytest.raises(TypeError, match="neither true nor false"):
            bool(result)


def test_the_statement_is_echoed_as_received():
    assert dp.check((a - 1) / (a - 1), 1).statement == "1 = 1"
    kept = sympy.Mul(a - 1, 1 / (a - 1), evaluate=False)
    assert str(dp.check(kept, 1)).startswith(f"refuted  {kept} = 1")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ((dp.variance(B) < Rational(1, 4),), "proved"),
        ((dp.variance(B) < Rational(1, 5),), "refuted"),
        (([B > 0, B < 1],), "proved"),
        (((B > 0) & (B < 0.5),), "refuted"),
        ((Or(p > 0, p < 1),), "proved"),
        ((Or(p < 0, p > 1),), "refuted"),
        ((Eq(sum(X), 1),), "proved"),
        ((a < 0,), "refuted"),
        ((sympy.Ne(X, (X[0], 2, 3)),), "proved"),
        ((1 - B, dp.Beta(b, a)), "proved"),
        ((dp.Beta(b, a), B), "refuted"),
        ((dp.law(B), dp.Beta(a, b)), "proved"),
        ((u * cell + (1 - u) * X, dp.Dirichlet([a, b, c])), "proved"),
        ((u * cell + (1 - u) * X, X), "refuted"),
        (([X[0] + X[2], X[1]], dp.Dirichlet([a + c, b])), "proved"),
        ((B, dp.Beta(a + 1, b), Eq(dp.Bernoulli("hit", B), 1)), "proved"),
        ((Piecewise((a, a > 1), (1, True)) >= 1,), "proved"),
        ((Piecewise((a, a > 1)), a), "refuted"),
        ((Piecewise((sympy.nan, a > 1), (a, True)), a), "refuted"),
        ((Sum(j, (j, 5, 4)), 0), "proved"),
        ((sympy.harmonic(k + 1) - sympy.harmonic(k), 1 / (k + 1)), "proved"),
        ((sympy.ff(a + k - 1, k), sympy.rf(a, k)), "proved"),
        ((sympy.rf(a, b), sympy.gamma(a + b) / sympy.gamma(a)), "proved"),
        ((sympy.zeta(2, a), sympy.trigamma(a)), "proved"),
    ],
)
def test_statements(arguments, status):
    assert dp.check(*arguments).status == status


def test_check_cannot_lose_a_condition():
    formula = (a + b - 1) / (a - 1)
    assert dp.check(dp.E(1 / B), formula).witness[a] <= 1
    assert dp.check(dp.E(1 / B) > 0).status == "refuted"
    assert dp.check(dp.E(1 / B), formula, assume=a > 1).status == "proved"


@pytest.mark.parametrize(
    ("traits", "holds", "fails"),
    [
        ({}, lambda s: s**2 + 1 >= 2 * s, lambda s: s + 9 >= 0),
        ({"positive": True}, lambda s: s + 1 / s >= 2, lambda s: s >= 1),
        ({"nonnegative": True}, lambda s: s**3 + 2 >= 3 * s, lambda s: s > 0),
        ({"negative": True}, lambda s: s + 1 / s <= -2, lambda s: s <= -1),
        ({"nonzero": True}, lambda s: s**2 + s**-2 >= 2, lambda s: s > 0),
        ({"integer": True, "positive": True}, lambda s: s**2 >= s, lambda s: s**2 > s),
    ],
)
def test_assumptions_become_domains(traits, holds, fails):
    s = sympy.Symbol("s", **traits)
    assert dp.check(holds(s)).status == "proved"
    value = dp.check(fails(s)).witness[s]
    assert not fails(value)
    assert all(getattr(value, f"is_{trait}") for trait in traits)


def test_assume_takes_what_symbols_cannot_carry():
    assert dp.check(p * q < Rational(1, 4), assume=[p > 0, q > 0, p + q < 1]).status == "proved"
    assert dp.check(p * q < Rational(1, 4), assume=(p > 0) & (q > 0)).status == "refuted"


def test_same_law_and_independence():
    assert dp.same_law(X, u * cell + (1 - u) * X).status == "proved"
    assert dp.same_law(X, X[::-1]).status == "refuted"
    assert dp.independent(X[0], X[1] / (1 - X[0])).status == "proved"
    assert dp.check(dp.independent(X[0], X[1])).status == "refuted"


def test_a_witness_holds_measures_and_sets():
    F0, A = dp.Measure("F0"), dp.MeasurableSet("A")
    witness = dp.check(dp.E(dp.DP("F", M, F0)(A)) > 0).witness
    assert witness[F0](witness[A]) == 0


@pytest.mark.parametrize("moments", [0, 1, 2, 3, True, sympy.Integer(4), sympy.oo])
def test_a_measure_has_only_the_moments_that_are_declared(moments):
    F0 = dp.Measure("F0", moments=moments)
    fourth = dp.E(dp.draw("x", F0) ** 4, evaluate=False)
    verdict = dp.check(fourth >= 0)
    if moments is True or moments >= 4:
        assert verdict.status == "proved"
        return
    heavy = verdict.witness[F0]
    assert heavy == dp.Pareto(*heavy.parameters) and moments < heavy.parameters[0] <= 4
    assert verdict.reason.endswith("write dp.Measure('F0', moments=4)")
    with pytest.raises(dp.InputError, match="diverges"):
        dp.evaluate(fourth.subs(F0, heavy))


def test_a_question_names_the_moments_that_it_needs():
    x = dp.draw("x", dp.Measure("H", nonatomic=True))
    for question, order in [
        (lambda: dp.E(x), 1),
        (lambda: dp.evaluate(dp.E(x**m, evaluate=False)), True),
    ]:
        with pytest.raises(dp.Undecided, match=rf"Measure\('H', nonatomic=True, moments={order}\)"):
            question()
    assert dp.E(dp.Pareto("X", 3) ** 2) == 3


def test_stick_breaking_by_induction():
    F0, v = dp.Measure("F0"), dp.Beta("v", 1, M, index=j)
    atom, G = dp.draw("theta", F0, index=j), dp.DP("G", M, F0)
    once = dp.check(v[1] * dp.delta(atom[1]) + (1 - v[1]) * G, dp.DP(M, F0))
    sticks = Sum(v[m] * Product(1 - v[j], (j, 1, m - 1)) * dp.delta(atom[m]), (m, 1, k))
    whole = sticks + Product(1 - v[j], (j, 1, k)) * G
    assert dp.check(whole, dp.DP(M, F0), induction=k, using=once).status == "proved"


def test_run_gives_values_in_sympy(tmp_path):
    source = 'let M > 0; u ~ Beta(1, M); show E[u]; claim E[u] = 1/2; cite c: "A"'
    (tmp_path / "notes.dp").write_text(source)
    for report in (dp.run(source), dp.run(tmp_path / "notes.dp")):
        shown, claim, cited = report.results
        assert (report.ok, shown.value, shown.witness) == (False, 1 / (M + 1), None)
        assert (claim.status, claim.witness, claim.value) == ("refuted", {"M": 2}, None)
        assert (cited.kind, cited.label, cited.ok) == ("cite", "c", True)


def test_run_does_not_import_sympy():
    script = (
        "import dpexact, sys; assert dpexact.run('claim 1 < 2').ok; print('sympy' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "False\n"


def test_every_export_exists():
    assert {"Beta", "check"} < set(dp.__all__) <= set(dir(dp)) - {"Simplex"}
    assert all(callable(getattr(dp, name)) for name in dp.__all__)


def test_threads_agree():
    with ThreadPoolExecutor(4) as pool:
        moments = list(pool.map(lambda n: dp.E(dp.Beta("u", 1, 1) ** n), range(16)))
    assert moments == [Rational(1, n + 1) for n in range(16)]
