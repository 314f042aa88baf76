"""Printed terms read back to the same value, and derived ones look as a textbook prints them."""

import math
from fractions import Fraction
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpexact.language.documents import read_file, read_question
from dpexact.model import algebra
from dpexact.model.algebra import add, div, mul, neg, power, sub
from dpexact.model.errors import Undefined
from dpexact.model.terms import EULER_E, HALF, ONE, PI, Name, Term, fresh, num, sym, unnamed
from dpexact.model.text import text

a, b, j, u, M = (sym(name, low=0, low_open=True) for name in ("a", "b", "j", "u", "M"))
k, m = sym("k", "integer", low=0), sym("m", "integer", low=0)
POINT = {a: Fraction(2, 3), b: Fraction(5, 7), j: Fraction(11, 2), k: Fraction(2)}


def value(term, point):
    """By Fraction arithmetic; ArithmeticError where that gives none."""
    op, args = term.op, term.args
    if op in ("num", "sym"):
        return point[term] if op == "sym" else Fraction(args[0])
    if op == "sum":
        return sum(value(args[0], {**point, args[1]: Fraction(index)}) for index in (1, 2))
    x = [value(arg, point) for arg in args]
    if op in ("pow", "factorial") and (x[-1].denominator != 1 or abs(x[-1]) > 30):
        raise ArithmeticError
    return {
        "add": lambda: sum(x),
        "mul": lambda: math.prod(x),
        "neg": lambda: -x[0],
        "div": lambda: x[0] / x[1],
        "pow": lambda: x[0] ** x[1],
        "abs": lambda: abs(x[0]),
        "factorial": lambda: Fraction(math.factorial(abs(int(x[0])))),
    }[op]()


def summed(body):
    index = fresh("j", "integer")
    return Term("sum", Term("mul", index, Term("add", body, index)), index, ONE, num(2))


def terms(build):
    numbers = st.sampled_from([-3, -1, 0, 1, 2, 5, Fraction(1, 2), Fraction(-3, 4)]).map(num)
    small = st.sampled_from([num(2), num(3), num(-1), num(-2), k, neg(k), Term("pow", k, k)])

    def node(op, *args):
        try:
            return build(op, *args)
        except Undefined:
            return ONE

    return st.recursive(
        numbers | st.sampled_from([*POINT, Term("factorial", k), Term("factorial", add(k, 1))]),
        lambda x: st.one_of(
            st.builds(node, st.sampled_from(["add", "mul", "div"]), x, x),
            st.builds(node, st.sampled_from(["add", "mul"]), x, x, x),
            st.builds(node, st.sampled_from(["neg", "neg", "abs"]), x),
            st.builds(node, st.just("pow"), x, small),
            x.map(summed),
        ),
        max_leaves=10,
    )


def outcome(term):
    try:
        return value(term, POINT)
    except ArithmeticError:
        return None


@settings(max_examples=500)
@given(terms(Term) | terms(algebra.build), st.booleans())
def test_text_reads_back_to_the_same_value(term, arrange):
    source = f"let a, b, j > 0; let k natural; show {text(term, arrange)}"
    assert outcome(read_question(source).steps[0].term) == outcome(term)


@pytest.mark.parametrize("name", ["beyond", "core", "dimension", "process", "traps"])
def test_the_cases_print_as_they_were_typed(name):
    for step in read_file(Path(__file__).parents[1] / "cases" / f"{name}.md").steps:
        if step.term and "0." not in step.text.replace("0..", ""):
            assert text(step.term).replace(" ", "") == step.text.replace(" ", "")


@pytest.mark.parametrize(
    "term, words",
    [
        (div(mul(a, b), mul(power(add(a, b), 2), add(a, b, 1))), "a b/((a + b)^2 (a + b + 1))"),
        (sub(1, u), "1 - u"),
        (sub(neg(a), b), "-a - b"),
        (add(1, b, a, power(b, 2), mul(2, a, b), power(a, 2)), "a^2 + 2 a b + b^2 + a + b + 1"),
        (div(mul(2, M), mul(add(M, 3), add(M, 1), add(M, 2))), "2 M/((M + 1) (M + 2) (M + 3))"),
        (div(neg(a), mul(8, b)), "-a/(8 b)"),
        (mul(-1, sub(a, b), power(M, -1)), "(b - a)/M"),
        (mul(power(M, k), power(add(M, 1), sub(neg(k), 1))), "M^k/(M + 1)^(k + 1)"),
        (power(u, sub(a, 1)), "u^(a - 1)"),
        (mul(a, power(EULER_E, neg(b))), "a exp(-b)"),
        (div(power(PI, 2), mul(6, power(a, HALF))), "pi^2/(6 sqrt(a))"),
        (Term("pow", a, Term("neg", ONE)), "1/a"),
        (mul(2, power(2, k)), "2 * 2^k"),
        (add(sym("a10"), sym("a2")), "a2 + a10"),
        (mul(sym("pi"), PI), "π pi"),
        (num(Fraction(-1, 126)), "-1/126"),
    ],
)
def test_derived_terms(term, words):
    assert text(term, arrange=True) == words


def test_huge_integers():
    assert text(num(-(10**20_000))) == "-1" + "0" * 20_000


def test_derived_parts_print_by_their_names():
    source = "let m natural; let c[j] > 0; (X, Y[0..m], Z) ~ Dirichlet(1, c[0..m], 1); Y[m+1]"
    beyond = unnamed(read_question(source).steps[0].term)
    draw, index = beyond.args[0], fresh("#3", "integer")

    def part(position):
        return Term("part", draw, algebra.as_term(position))

    assert [text(part(p)) for p in (1, 2, add(m, 2), add(m, 3))] == ["X", "Y[0]", "Y[m]", "Z"]
    assert text(beyond) == "Y[m + 1]"
    assert text(Term("given", part(1))) == "X"
    assert text(Term("sum", part(add(index, 2)), index, ONE, m)) == "sum(Y[j], j = 1..m)"
    assert text(Term("each", part(add(index, 1)), index, ONE, m)) == "Y[0..m - 1]"
    assert text(Term("sum", part(index), index, ONE, m)) == "sum((X, Y[0..m], Z)[j], j = 1..m)"


def test_lowered_variables():
    shapes = Term("vec", a, b)
    beta = Term("draw", Name("u"), Term("law", "Dirichlet", shapes), k)
    count = Term("draw", Name("h"), Term("law", "Multinomial", m, shapes))
    assert (
        text(Term("mul", Term("part", beta, ONE), Term("part", beta, num(2)))) == "u[k] (1 - u[k])"
    )
    assert text(Term("part", count, num(2))) == "m - h"


def test_cases_and_logic_are_in_words():
    small, large, even = Term("rel", "<", a, ONE), Term("rel", ">", a, b), Term("rel", "=", k, m)
    either = Term("and", Term("or", small, large), Term("not", even))
    assert text(either) == "(a < 1 or a > b), not (k = m)"
    assert text(Term("cases", a, either, ONE, Term("and"))) == (
        "(a if (a < 1 or a > b) and not (k = m); 1 otherwise)"
    )
