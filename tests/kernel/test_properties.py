"""The kernel against evaluation at points: normal forms keep values, and claimed signs hold."""

from contextlib import suppress
from random import Random

import pytest
from kernel.samples import Terms, random_point
from kernel.values import NoValue, Unclear, are_close, sign, value

from dpexact.derive.probability.engine import new_context
from dpexact.kernel.budget import budget
from dpexact.kernel.facts import ANY, NEG, NIL, NONNEG, NONPOS, NONZERO, POS
from dpexact.kernel.normal import expanded, normal
from dpexact.model.errors import Undecided, Undefined

KINDS = {
    "rational": ["whole_power"],
    "powers": ["power", "power", "whole_power", "abs"],
    "logarithms": ["log", "exp", "power"],
    "indicators": ["indicator", "abs", "whole_power"],
    "gamma": ["gamma", "rising", "polygamma"],
    "incomplete": ["betainc", "gammainc"],
    "ranges": ["range", "range", "power", "indicator"],
}
MASKS = {-1: NEG, 0: NIL, 1: POS}
TRIALS = 100
WORK = 100_000


def values_at(term, points):
    for point in points:
        with suppress(NoValue, Unclear):
            yield point, value(term, point)


def random_case(random, kinds):
    """A term, a scope with up to two facts, and its values at points where the facts hold."""
    terms, scope = Terms(random, kinds), new_context()
    points = [random_point(random) for _ in range(16)]
    for _ in range(random.choice([0, 0, 1, 2])):
        fact = terms.term(random.choice([0, 0, 1]))
        signs = random.choice([NEG, NIL, POS, NONNEG, NONPOS, NONZERO])
        points = [point for point, x in values_at(fact, points) if MASKS[sign(x)] & signs]
        if not points:
            raise Unclear
        scope = scope.assume(fact, signs)
        assert scope is not None, f"{fact} can have the signs {signs}"
    term = terms.term(random.choice([1, 2, 2, 3]))
    found = list(values_at(term, points[:6]))
    if not found:
        raise Unclear
    return term, scope, found


def random_cases(name, trials):
    for seed in range(trials):
        try:
            with budget(WORK):
                case = random_case(Random(f"{name} {seed}"), KINDS[name])
        except (Unclear, Undecided, Undefined):
            continue
        yield case


def keeps_values(form, term, scope, found):
    """The number of points at which the values could be compared."""
    compared = 0
    with suppress(Undecided), budget(WORK):
        result = form(term, scope)
        for point, expected in found:
            with suppress(Unclear):
                assert are_close(expected, value(result, point)), (term, result, point)
                compared += 1
    return compared


def has_claimed_signs(term, scope, found):
    """Whether anything was claimed."""
    claimed = ANY
    with suppress(Undecided), budget(WORK):
        claimed = scope.signs(term)
    for point, x in found:
        with suppress(Unclear):
            assert MASKS[sign(x)] & claimed, (term, scope.facts, claimed, point)
    return claimed != ANY


@pytest.mark.parametrize("name", KINDS)
def test_normal_forms_keep_values(name):
    cases = list(random_cases(name, TRIALS))
    for form in (normal, expanded):
        assert sum(keeps_values(form, *case) for case in cases) > 2 * TRIALS


@pytest.mark.parametrize("name", KINDS)
def test_claimed_signs_hold(name):
    assert sum(has_claimed_signs(*case) for case in random_cases(name, TRIALS)) > TRIALS / 5
