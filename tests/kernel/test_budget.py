"""Work is paid for beforehand, so none of these huge results is ever begun."""

from contextlib import suppress
from fractions import Fraction

import pytest

from dpexact.derive.probability.engine import new_context
from dpexact.kernel.budget import Exhausted, budget, spend
from dpexact.kernel.normal import expanded, is_zero
from dpexact.model.algebra import add, gamma, mul, power
from dpexact.model.errors import Undecided
from dpexact.model.terms import ONE, Term, num, sym

xs = [sym(f"x{i}") for i in range(60)]
HUGE = {
    "a power of a long sum": power(add(*xs), 60),
    "a very high power": power(add(xs[0], 1), 10**9),
    "a product of many sums": mul(*[add(x, 1) for x in xs]),
    "a long rising product": Term("rising", xs[0], num(19_000)),
    "a long shift of digamma": Term("polygamma", ONE, num(19_000 + Fraction(1, 3))),
}


@pytest.mark.parametrize("name", HUGE)
def test_big_work_is_refused(name):
    with pytest.raises(Exhausted), budget(100_000):
        is_zero(add(HUGE[name], 1), new_context())


def test_a_huge_number_is_refused_under_any_budget():
    with pytest.raises(Undecided, match="bits"):
        power(9, 9**9)


def test_gamma_of_a_huge_number_is_not_written_out():
    with budget(100_000):
        assert is_zero(add(gamma(10**12 + 1), mul(-(10**12), gamma(10**12))), new_context())


def test_inner_work_is_charged_to_the_outer_budget():
    with budget(100) as outer:
        with budget(1000):
            spend(60)
        with pytest.raises(Exhausted), budget(1000):
            spend(60)
    assert outer.spent == 60


def test_the_same_work_costs_the_same():
    def cost():
        with budget() as account:
            expanded(power(add(*xs[:4]), 5), new_context())
        return account.spent

    assert cost() == cost() > 0


def test_a_rule_cannot_take_the_end_of_the_budget_for_a_refusal():
    with pytest.raises(Exhausted), budget(10), suppress(Undecided):
        spend(11)


def test_memory_is_refused_even_where_the_work_would_be_allowed():
    with pytest.raises(Exhausted), budget(1e30):
        is_zero(add(HUGE["a power of a long sum"], 1), new_context())
