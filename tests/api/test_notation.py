"""Terms in SymPy and in LaTeX."""

import re
from fractions import Fraction
from pathlib import Path
from xml.etree import ElementTree

import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st
from latex2mathml.converter import convert

import dpexact as dp
from dpexact.language.documents import read_file, read_question
from dpexact.model import algebra
from dpexact.model.terms import Term, num, sym
from dpexact.report import polynomials
from dpexact.report.expressions import Translator
from dpexact.report.latex import latex

CASES = sorted((Path(__file__).parents[1] / "cases").glob("*.md"))
NAMES = ("a", "a10", "a2", "M")
HUGE = num(10**9)


@settings(max_examples=40)
@given(
    st.dictionaries(
        st.tuples(*[st.integers(0, 2)] * len(NAMES)),
        st.sampled_from([1, -1, 2, -3, 70, Fraction(1, 2), Fraction(-5, 3)]),
        min_size=polynomials.MIN_TERMS,
    )
)
def test_a_long_polynomial_is_what_sympy_would_build(coefficients):
    ours, theirs = [*map(sym, NAMES)], sympy.symbols(NAMES, real=True)
    total = algebra.add(
        *[algebra.mul(c, *map(algebra.power, ours, n)) for n, c in coefficients.items()]
    )
    expected = sympy.Add(*[sympy.Mul(c, *map(pow, theirs, n)) for n, c in coefficients.items()])
    assert polynomials.polynomial(total, Translator()) == expected


def test_a_long_sum_that_can_combine_is_left_to_sympy():
    x, powers = sym("x"), [algebra.power(sym("x"), n) for n in range(30)]
    for extra in (x, Term("mul", x, x), Term("mul", x, num(2)), Term("pow", Term("e"), x)):
        total = Term("add", *powers, extra)
        assert Translator()(total) == sympy.Add(*map(Translator(), total.args))


@pytest.mark.parametrize(
    "term",
    [
        Term("gamma", HUGE),
        Term("factorial", HUGE),
        Term("rising", sym("a"), HUGE),
        Term("binomial", num(2 * 10**9), HUGE),
        Term("polygamma", num(0), HUGE),
        Term("pow", sym("a"), HUGE),
        Term("sqrt", num(10**4000 + 7)),
    ],
)
def test_nothing_heavy_is_evaluated(term):
    value = Translator()(algebra.add(1, Term("div", sym("b"), term)))
    assert "1000000000" in str(value)


def test_a_vast_power_is_refused():
    with pytest.raises(dp.Undecided, match="bits"):
        Translator()(Term("pow", Term("mul", num(3), sym("a")), HUGE))


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("let a, b > 0; -(a - b)^2/2", r"-\frac{(a - b)^{2}}{2}"),
        ("let alpha_1, θ > 0; 2 * 3 alpha_1 θ", r"2 \cdot 3 \, \alpha_{1} \, \theta"),
        ("let n natural; sum(j + 1, j = 1..n) n", r"\left(\sum_{j = 1}^{n} (j + 1)\right) \, n"),
        ("let n natural; (n^2)^n + (n + 1)!", r"(n^{2})^{n} + (n + 1)!"),
        ("u[j] ~ Beta(1, 2); E[u[2] | u[1] <= 1]", r"\mathbb{E}[u_{2} \mid u_{1} \le 1]"),
        ("measure F0; set A, B; F0(~(A & B))", r"F_{0}((A \cap B)^{\mathsf{c}})"),
    ],
)
def test_latex_keeps_what_was_typed(source, expected):
    assert latex(read_question(source).steps[0].term) == expected


@pytest.mark.parametrize(
    "path", [path for path in CASES if "```dpexact" in path.read_text("utf-8")]
)
def test_every_sample_step_typesets(path):
    for step in read_file(path).steps:
        if step.term is not None:
            shown = "".join(ElementTree.fromstring(convert(latex(step.term))).itertext())
            assert "\\" not in shown, step.text


def test_notebook_forms():
    a = sympy.Symbol("a", positive=True)
    assert (
        dp.Beta(a / 2, 1)
        ._repr_latex_()
        .endswith(r"\operatorname{Beta}\left(\frac{a}{2}, 1\right)$")
    )
    verdict = dp.check(a / 2, a)._repr_latex_()
    assert r"\textbf{refuted}" in verdict
    assert r"\frac{a}{2} = a" in verdict


def test_quoted_text_stays_text_in_a_notebook():
    page = dp.run(r'cite c: "$} \href{x}{y} <script> 5%"')._repr_latex_()
    assert not re.search(r"\\href|<script|(?<!\\)[$%]", page[1:-1])
    assert len(re.findall(r"(?<!\\)\{", page)) == len(re.findall(r"(?<!\\)\}", page))


def test_decimals_and_primes_are_set_as_typed():
    report = dp.run("let a' > 0; claim 0 < gammainc(a', 1e-3) + 1 < 0.0488988")
    assert r"\mathrm{P}({a'}, 1 \times 10^{-3}) + 1 < 0.0488988" in report._repr_latex_()
    assert "fails is gammainc(a', 1e-3) + 1 < 0.0488988" in repr(report)
