"""Identities that the kernel must find, and the edges at which a tempting rewrite fails."""

from fractions import Fraction

import pytest
from kernel.samples import a, b, c, d, k, n, p, x, y, z
from kernel.values import mp, value

from dpexact.derive.probability.engine import new_context
from dpexact.kernel.balls import constant_sign
from dpexact.kernel.facts import ANY, NEG, NIL, NONNEG, NONPOS, POS
from dpexact.kernel.normal import is_zero, normal
from dpexact.model.algebra import add, div, gamma, mul, neg, power, sub
from dpexact.model.terms import HALF, ONE, PI, ZERO, Term, num, sym

i, j = sym("i", "integer"), sym("j", "integer")


def at(family, index):
    return Term("member", family, index)


def run(op, family, high):
    return Term(op, at(family, j), j, ONE, high)


def digamma(argument):
    return Term("polygamma", ZERO, argument)


def log(argument):
    return Term("log", argument)


IDENTITIES = [
    (gamma(add(a, 2)), mul(a, add(a, 1), gamma(a))),
    (digamma(add(a, 1)), add(digamma(a), div(1, a))),
    (power(gamma(HALF), 2), PI),
    (Term("rising", a, n), div(gamma(add(a, n)), gamma(a))),
    (power(mul(4, a), HALF), mul(2, power(a, HALF))),
    (power(power(x, 2), HALF), Term("abs", x)),
    (log(mul(a, k)), add(log(a), log(k))),
    (run("sum", d, add(n, 1)), add(run("sum", d, n), at(d, add(n, 1)))),
    (run("prod", c, n), Term("prod", at(c, add(i, 1)), i, ZERO, sub(n, 1))),
]
NEAR_MISSES = [
    (power(power(x, 2), HALF), x),
    (power(0, n), ZERO),
    (Term("sum", ONE, j, k, n), add(n, neg(k), 1)),
    (run("sum", d, add(z, 1)), add(run("sum", d, z), at(d, add(z, 1)))),
    (run("sum", d, sub(n, 1)), sub(run("sum", d, n), at(d, n))),
    (
        Term("sum", Term("sum", mul(at(c, i), at(c, j)), i, ONE, j), j, ONE, n),
        Term("sum", Term("sum", power(at(c, i), 2), i, ONE, j), j, ONE, n),
    ),
]


@pytest.mark.parametrize(("left", "right"), IDENTITIES)
def test_identities_have_the_normal_form_zero(left, right):
    assert is_zero(sub(left, right), new_context())


@pytest.mark.parametrize(("left", "right"), NEAR_MISSES)
def test_near_misses_do_not(left, right):
    assert not is_zero(sub(left, right), new_context())


@pytest.mark.parametrize(
    ("term", "signs"),
    [
        (sub(p, power(p, 2)), NONNEG),
        (add(power(x, 2), neg(x), 1), POS),
        (sub(log(a), sub(a, 1)), NONPOS),
        (run("sum", c, n), NONNEG),
        (run("sum", c, k), POS),
        (power(b, neg(y)), NONNEG),
        (power(x, mul(2, n)), NONNEG),
    ],
)
def test_signs_are_exactly_those_that_occur(term, signs):
    assert new_context().signs(term) == signs


def test_a_power_with_a_negated_exponent_may_be_zero():
    assert new_context().assume(z, NONPOS).signs(power(x, neg(z))) & NIL


def test_a_longer_product_of_factors_of_either_sign_may_be_smaller():
    scope = new_context().assume(sub(k, n), NONNEG).assume(run("prod", d, n), NONNEG)
    assert scope.signs(sub(run("prod", d, k), run("prod", d, n))) & NEG


def test_a_root_stays_defined_where_an_even_factor_vanishes():
    inside = mul(power(x, 2), z)
    root = normal(power(inside, HALF), new_context().assume(inside, NONNEG))
    assert value(root, {x: Fraction(0), z: Fraction(-1)}) == 0


def test_what_a_range_implies_stays_inside_it():
    scope = new_context()
    assert scope.between(scope.index(), ONE, n).holds(sub(n, scope.index()), NONNEG)
    assert scope.signs(n) == NONNEG


def test_an_impossible_fact_gives_no_scope():
    assert new_context().assume(n, POS).assume(sub(n, 1), NEG) is None


def test_constants_that_agree_to_fifty_digits_are_told_apart():
    below = Fraction(int(mp.floor(mp.pi * 10**50)), 10**50)
    assert constant_sign(sub(PI, below)) == POS
    assert constant_sign(sub(PI, below + Fraction(1, 10**50))) == NEG


def test_a_ball_never_shows_that_a_constant_is_zero():
    assert constant_sign(sub(log(num(4)), mul(2, log(num(2))))) == ANY
