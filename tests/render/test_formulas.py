"""LaTeX to MathML, and the breaking of long formulas."""

import re
from html import unescape
from pathlib import Path

import pytest
from latex2mathml.converter import Converter

from dpexact.language.documents import read_file
from dpexact.report.latex import latex
from dpexact.report.page.formulas import typeset
from dpexact.report.page.mathml import UnknownLatex, markup, parse


def mathml(source):
    return "".join(map(markup, parse(source, Converter())))


def glyphs(html):
    return unescape(re.sub(r"<[^>]*>", "", html))


@pytest.mark.parametrize(
    "source, expected",
    [
        (r"\mathbf{1}", "𝟏"),
        (r"\mathcal{FA}", "<mi>ℱ</mi><mi>𝒜</mi>"),
        (r"\boldsymbol\alpha", "𝜶"),
        (r"\Gamma", '<mi mathvariant="normal">Γ</mi>'),
        (r"\mathrm{B}", '<mi mathvariant="normal">B</mi>'),
        (r"X \sim Y", "<mo>∼</mo>"),
        (r"\sum_{j=1}^k", "<munderover>"),
        (r"a = -1", '<mo form="prefix">−</mo>'),
        (r"\begin{aligned} a &= b \\ &= c \end{aligned}", "<mtable"),
    ],
)
def test_what_browsers_do_not_infer(source, expected):
    assert expected in mathml(source)


@pytest.mark.parametrize("source", [r"\nonsense", r"\left( x", "x_1_2", r"\def\a{\a\a}\a"])
def test_what_cannot_be_set(source):
    with pytest.raises(UnknownLatex):
        mathml(source)


@pytest.mark.parametrize("case", ["core", "process", "beyond", "dimension", "traps"])
def test_breaking_loses_and_moves_nothing(case):
    steps = read_file(Path(__file__).parents[1] / "cases" / f"{case}.md").steps
    for source in [latex(step.term) for step in steps if step.term]:
        assert glyphs(str(typeset(source, Converter(), True))) == glyphs(mathml(source))


def test_a_relation_breaks_before_a_sign_and_a_sign_before_a_bracket():
    html = typeset("f(a+b+c+d+e+g+h) + f(i+j+k) = x+y+z", Converter())
    boxes = [glyphs(box) for box in re.findall("<math>.*?</math>", html)]
    assert boxes[-2:] == ["+f(i+j+k)", "=x+y+z"]
