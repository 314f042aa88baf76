"""Means with poles and conditions, on counts with random laws, against a list of all outcomes."""

from fractions import Fraction
from itertools import product
from math import comb
from random import Random

import pytest
from verify.running import verdict

from dpexact.model.errors import InputError
from dpexact.model.text import text as spelling

MODEL = "K ~ Binomial(2, 1/3); L ~ Binomial(K, 1/2); C ~ Bernoulli(K/2); B ~ Bernoulli(C/2)"


def binomial(k, n, p):
    return comb(n, k) * p**k * (1 - p) ** (n - k) if k <= n else 0


def outcomes():
    half = Fraction(1, 2)
    for K, L, C, B in product(range(3), range(3), range(2), range(2)):
        chance = binomial(K, 2, Fraction(1, 3)) * binomial(L, K, half)
        if chance := chance * binomial(C, 1, K * half) * binomial(B, 1, C * half):
            yield chance, (K, L, C, B, 1)


def linear_form(random):
    """Its text, and its value on an outcome."""
    slopes = [*[random.choice([0, 0, 0, 1, 1, -1, 2]) for _ in range(4)], random.choice([0, 0, 1])]
    text = " + ".join(f"({c}) * {name}" for c, name in zip(slopes, "KLCB1", strict=True))
    return f"({text})", lambda values: sum(c * x for c, x in zip(slopes, values, strict=True))


def question(random):
    """Its text, and its value; None if it is undefined."""
    (top, f), (bottom, g), (side, h) = (linear_form(random) for _ in range(3))
    sign, holds = random.choice([(">", (0).__lt__), ("=", (0).__eq__), ("!=", (0).__ne__)])
    event = [(chance, values) for chance, values in outcomes() if holds(h(values))]
    text = f"E[{top}/{bottom} | {side} {sign} 0]"
    if not event or any(g(values) == 0 for _, values in event):
        return text, None
    mean = sum(chance * Fraction(f(values), g(values)) for chance, values in event)
    return text, mean / sum(chance for chance, _ in event)


@pytest.mark.parametrize("seed", range(3))
def test_a_mean_is_that_of_the_list_of_outcomes(seed):
    random, decided = Random(seed), 0
    for text, value in (question(random) for _ in range(40)):
        try:
            found = verdict(f"{MODEL}; show {text}")
        except InputError:
            assert value is None, text
            decided += 1
            continue
        if found.status == "shown":
            assert found.pieces[0].value.args == (value,), text
            decided += 1
    assert decided >= 30


def test_the_cases_of_an_answer_leave_out_the_pole_of_a_sign():
    pieces = verdict("let a > 0; show ((1 + a)/(1 - a))^(-1/2)").pieces
    assert [spelling(piece.when[0]) for piece in pieces if piece.value] == ["a < 1"]
