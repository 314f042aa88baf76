"""The nested posterior by listing every set partition in `Fraction`, as an oracle."""

from fractions import Fraction
from functools import cache
from math import factorial, prod


def set_partitions(items):
    if not items:
        yield []
        return
    for partition in set_partitions(items[1:]):
        yield [(items[0],), *partition]
        for at, block in enumerate(partition):
            yield [*partition[:at], (items[0], *block), *partition[at + 1 :]]


def rising(start, length):
    return prod((start + i for i in range(length)), start=Fraction(1))


def listed(rows, concentration, base):
    """Row means, the new row, the matrix of ties and the evidence."""
    n, outcomes = len(rows), range(len(base))

    @cache
    def shapes(block):
        return [base[k] + sum(rows[i][k] for i in block) for k in outcomes]

    @cache
    def weight(block):
        chance = prod(rising(base[k], sum(rows[i][k] for i in block)) for k in outcomes)
        chance /= rising(sum(base), sum(sum(rows[i]) for i in block))
        return concentration * factorial(len(block) - 1) * chance

    total, mass = 0, {}
    for partition in set_partitions(tuple(range(n))):
        term = prod(map(weight, partition))
        total += term
        for block in partition:
            mass[block] = mass.get(block, 0) + term

    means = [[0] * len(base) for _ in rows]
    ties = [[0] * n for _ in rows]
    new_row = [concentration / (concentration + n) * part / sum(base) for part in base]
    for block, term in mass.items():
        for k in outcomes:
            share = term / total * shapes(block)[k] / sum(shapes(block))
            new_row[k] += share * len(block) / (concentration + n)
            for i in block:
                means[i][k] += share
        for i in block:
            for j in block:
                ties[i][j] += term / total
    orders = prod(factorial(sum(row)) // prod(map(factorial, row)) for row in rows)
    return means, new_row, ties, orders * total / rising(concentration, n)
