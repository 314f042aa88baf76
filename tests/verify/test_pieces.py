"""`show` on random formulas: at a point exactly one piece applies, and it has the true value."""

from contextlib import suppress
from random import Random

import pytest
from kernel.samples import Terms, random_point
from kernel.values import NoValue, Unclear, are_close, value

from dpexact.kernel.budget import budget
from dpexact.model.errors import InputError, Undecided, Undefined
from dpexact.model.results import Piece
from dpexact.model.terms import Term
from dpexact.verify.judge import closed_form

KINDS = {
    "powers": ["power", "whole_power", "abs", "log", "exp"],
    "indicators": ["indicator", "abs", "whole_power"],
    "gamma": ["gamma", "rising", "polygamma", "whole_power"],
    "ranges": ["range", "range", "range", "power", "whole_power", "indicator", "abs", "rising"],
}
TRIALS = 60


def value_or_none(term, point):
    with suppress(NoValue):
        return None if term is None else value(term, point)


def applies(piece, point):
    return all(value_or_none(Term("indicator", event), point) for event in piece.when)


def pieces_of(term):
    try:
        with budget(100_000):
            return closed_form(term)
    except InputError:
        return [Piece((), None)]


def check_at(term, pieces, point):
    chosen = [piece for piece in pieces if applies(piece, point)]
    assert len(chosen) == 1, (term, pieces, point)
    expected, shown = value_or_none(term, point), value_or_none(chosen[0].value, point)
    assert (expected is None) == (chosen[0].value is None) == (shown is None), (term, pieces, point)
    assert expected is None or are_close(expected, shown), (term, pieces, point)


def points_checked(name, seed):
    random, checked = Random(f"{name} {seed}"), 0
    with suppress(Undecided, Undefined):
        term = Terms(random, KINDS[name]).term(random.choice([1, 2, 2]))
        pieces = pieces_of(term)
        for _ in range(8):
            with suppress(Unclear):
                check_at(term, pieces, random_point(random))
                checked += 1
    return checked


@pytest.mark.parametrize("name", KINDS)
def test_each_piece_is_right_where_it_applies(name):
    assert sum(points_checked(name, seed) for seed in range(TRIALS)) > 4 * TRIALS
