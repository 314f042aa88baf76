"""The parts of a vector, and the outcomes of counts."""

from itertools import product

import pytest

from dpexact.derive.calculus.draws import new_draw, part_at
from dpexact.derive.laws.counts.listing import compositions
from dpexact.derive.probability.engine import new_context
from dpexact.kernel.normal import normal
from dpexact.model.algebra import vector
from dpexact.model.terms import HALF, ONE, Term


def test_a_part_of_a_named_vector_is_that_of_its_meaning():
    named = Term("named", new_draw("X", "Dirichlet", vector([ONE, ONE])), "Y")
    context = new_context()
    assert normal(context.evaluate(Term("E", part_at(named, 1))), context) is HALF


@pytest.mark.parametrize("size", [1, 2, 3, 4])
def test_compositions_are_all_the_tuples_of_a_total_in_order(size):
    for total in range(5):
        every = [row for row in product(range(total + 1), repeat=size) if sum(row) == total]
        assert list(compositions(total, size)) == every


def test_one_cell_takes_a_huge_total_at_once():
    assert list(compositions(10**30, 1)) == [(10**30,)]
