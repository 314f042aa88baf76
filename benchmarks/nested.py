"""`nested` against the 3^n recursion over subsets in `Fraction`, and at the sizes it must reach."""

import random
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from fractions import Fraction
from functools import cache
from math import factorial, prod

from dpexact.reference.nested import nested

HALF = Fraction(1, 2)


@cache
def rising(start, length):
    return prod((start + i for i in range(length)), start=Fraction(1))


def subset_recursion(rows):
    """Each row's posterior mean of heads, for concentration 1 and base Beta(1/2, 1/2)."""
    full = 2 ** len(rows) - 1
    weight, mean, total = {}, {}, {0: Fraction(1)}
    for mask in range(1, full + 1):
        block = [row for i, row in enumerate(rows) if mask >> i & 1]
        heads, tails = map(sum, zip(*block, strict=True))
        chance = rising(HALF, heads) * rising(HALF, tails) / factorial(heads + tails)
        weight[mask] = factorial(len(block) - 1) * chance
        mean[mask] = (HALF + heads) / (1 + heads + tails)
        lowest = mask & -mask
        part = rest = mask ^ lowest
        total[mask] = weight[lowest] * total[rest]
        while part:
            total[mask] += weight[part | lowest] * total[rest ^ part]
            part = (part - 1) & rest
    shares = {mask: weight[mask] * total[full ^ mask] * mean[mask] for mask in weight}
    return [
        sum(share for mask, share in shares.items() if mask >> i & 1) / total[full]
        for i in range(len(rows))
    ]


def spread(count):
    """Rows of 9 flips over all ten kinds evenly, which is the hardest case."""
    return [(i % 10, 9 - i % 10) for i in range(count)]


def pressed(count, rng):
    """Rows of 9 flips of coins whose chances of heads are Beta(8, 3)."""
    chances = [rng.betavariate(8, 3) for _ in range(count)]
    heads = [sum(rng.random() < chance for _ in range(9)) for chance in chances]
    return [(h, 9 - h) for h in heads]


def distinct(count, outcomes, rng):
    return [[rng.randrange(10) for _ in range(outcomes)] for _ in range(count)]


def timed(function, *arguments):
    start = time.process_time()
    return function(*arguments), time.process_time() - start


def compare(label, rows):
    posterior, seconds = timed(nested, rows)
    means, slow = timed(subset_recursion, rows)
    assert [Fraction(str(row[0].rational())) for row in posterior.rows] == means
    print(f"{label:38}{seconds:7.3f} s; Fraction {slow:.1f} s, {slow / seconds:.0f} times as long")


def reach(label, rows):
    """Run in a process of its own, so that the peak memory is this job's."""
    start = time.process_time()
    posterior = nested(rows)
    posterior.rows.digits(10)  # raises unless all ten are certified
    seconds = time.process_time() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20
    print(f"{label:38}{seconds:7.3f} s; {peak:.2f} GiB, {posterior.method}", flush=True)


def main():
    rng = random.Random(1)
    coins = [(8, 2)] * 7 + [(7, 3)] * 2 + [(0, 9)]
    nested(coins)
    seconds = timed(lambda: [nested(coins, concentration=k) for k in range(1, 26)])[1]
    print(f"{'mangled coins, each concentration':38}{seconds / 25:7.4f} s")
    compare("14 rows of 9 flips, pressed", pressed(14, rng))
    compare("14 rows of 9 flips, evenly spread", spread(14))
    for label, rows in [
        ("40 rows of 9 flips, pressed", pressed(40, rng)),
        ("40 rows of 9 flips, evenly spread", spread(40)),
        ("12 distinct rows, 500 outcomes", distinct(12, 500, rng)),
        ("18 distinct rows, 5 outcomes", distinct(18, 5, rng)),
    ]:
        with ProcessPoolExecutor(1) as pool:
            pool.submit(reach, label, rows).result()


if __name__ == "__main__":
    main()
