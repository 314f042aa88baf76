"""A law's parameters by name, and a law that is known by its signature alone."""

import subprocess
import sys

import pytest
import sympy

import dpexact as dp

v = sympy.Symbol("v", positive=True)


@pytest.mark.parametrize(
    ("law", "mean", "variance"),
    [
        ("Normal(1, var = v)", 1, v),
        ("Normal(sd = v, mean = 2)", 2, v**2),
        ("Gamma(2, scale = v)", 2 * v, 2 * v**2),
        ("Gamma(rate = v, shape = 2)", 2 / v, 2 / v**2),
        ("Exponential(scale = 0.5)", 0.5, 0.25),
        ("Binomial(p = 0.5, n = 4)", 2, 1),
        ("Categorical(chances = (0.5, 0.5))", 1.5, 0.25),
    ],
)
def test_parameters_by_name(law, mean, variance):
    expected = [sympy.nsimplify(mean), sympy.nsimplify(variance)]
    report = dp.run(f"let v > 0; X ~ {law}; show E[X]; show Var[X]")
    assert [result.value for result in report.results] == expected
    X = dp.draw("X", eval(f"dp.{law}"))
    assert [dp.E(X), dp.variance(X)] == expected


@pytest.mark.parametrize(
    ("law", "cause"),
    [
        ("Normal(0, variance = 1)", "no parameter `variance`, only mean, sd, var"),
        ("Normal(0, 1, var = 1)", "`sd` of Normal is given twice, once as `var`"),
        ("Beta(1, a = 1)", "`a` of Beta is given twice"),
        ("Normal(var = 1)", "`mean` of Normal is missing"),
        ("DP(concentration = 1)", "`base` of DP is missing"),
        ("Beta(1, 2, 3)", "too many"),
        ("Exponential(1, shape = 2)", "no parameter `shape`"),
        ("Normal(0, var = 0)", "cannot be the variance"),
        ("Normal(0, var = 1 - 2)", "cannot be the variance"),
        ("Gamma(1, scale = 0)", "cannot be the scale"),
        ("Gamma(1, scale = -0.5)", "cannot be the scale"),
    ],
)
def test_mistakes_in_parameters(law, cause):
    with pytest.raises(dp.InputError, match=f"<text>:1:.*{cause}"):
        dp.run(f"X ~ {law}; show E[X]")
    with pytest.raises(dp.InputError, match=cause):
        eval(f"dp.{law}")


@pytest.mark.parametrize(
    ("law", "noun"), [("Normal(0, var = v)", "variance"), ("Gamma(2, scale = v)", "scale")]
)
@pytest.mark.parametrize("declaration", ["let v real", "let v >= 0"])
def test_a_symbolic_parameter_is_blamed_by_its_own_name(law, noun, declaration):
    with pytest.raises(dp.InputError, match=f"its {noun} is not positive; it needs v > 0"):
        dp.run(f"{declaration}; X ~ {law}; show E[X]")


NEW_LAW = """
import dpexact.model.laws as laws
laws.SIGNATURES["Cauchy"] = laws.Signature(("location", "scale"), "real")
laws.LAWS.append("Cauchy")
from dpexact import *
from dpexact.language.documents import read_question
from dpexact.report.expressions import Translator
from dpexact.report.latex import latex
law = read_question("X ~ cauchy(scale = 2, location = 1); X").statements[0].draws[0].law
assert law is Cauchy(1, scale=2).term
print(Cauchy(-1, 2), latex(law), Translator()(law))
"""


def test_a_signature_is_all_that_the_front_ends_need():
    printed = subprocess.check_output([sys.executable, "-c", NEW_LAW], text=True)
    assert printed == "Cauchy(-1, 2) \\operatorname{Cauchy}(1, 2) Cauchy(1, 2)\n"
