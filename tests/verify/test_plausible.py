"""Random relations that hold at two points: those that are proved must hold at all the others."""

from contextlib import suppress
from random import Random

import pytest
from kernel.samples import Terms, random_point
from kernel.values import RELATIONS, NoValue, Unclear, sign, value

from dpexact.kernel.budget import budget
from dpexact.model.errors import Undecided, Undefined
from dpexact.model.terms import ZERO, Term
from dpexact.verify.prover import prove

KINDS = {
    "powers": ["power", "whole_power", "abs", "log", "exp", "indicator"],
    "gamma": ["gamma", "rising", "polygamma", "log"],
    "ranges": ["range", "range", "range", "power", "abs", "indicator"],
}
TRIALS = 60


def holds(relation, point):
    with suppress(NoValue):
        return RELATIONS[relation.args[0]](sign(value(relation.args[1], point)), 0)
    return False


def plausible(term, random):
    points = [random_point(random) for _ in range(2)]
    relations = [Term("rel", name, term, ZERO) for name in RELATIONS]
    random.shuffle(relations)
    return next((r for r in relations if all(holds(r, point) for point in points)), None)


def is_proved_rightly(name, seed):
    random = Random(f"{name} {seed}")
    terms = Terms(random, KINDS[name])
    with suppress(Unclear, Undecided, Undefined), budget(60_000):
        goal = plausible(terms.term(random.choice([1, 2, 2])), random)
        assumed = [plausible(terms.term(1), random) for _ in range(random.randint(0, 1))]
        induction = random.choice([None, *terms.symbols[2:]])
        if goal and all(assumed) and prove(goal, assumed, induction=induction) is None:
            for point in (random_point(random) for _ in range(30)):
                with suppress(Unclear):
                    if all(holds(event, point) for event in assumed):
                        assert holds(goal, point), (goal, assumed, point)
            return True
    return False


@pytest.mark.parametrize("name", KINDS)
def test_what_is_proved_holds_everywhere(name):
    assert sum(is_proved_rightly(name, seed) for seed in range(TRIALS)) >= 5
