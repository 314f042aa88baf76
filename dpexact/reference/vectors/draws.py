"""Seeded inputs that are the same on every platform.

Only `Random.random`, whose stream Python keeps fixed, and correctly rounded operations are used.
"""

import math
from random import Random


class Draw:
    """The inputs of one case. About half the cases have mantissas that fit in a float32."""

    def __init__(self, seed: str) -> None:
        self._uniform = Random(seed).random
        self.bits = 24 if self._uniform() < 0.5 else 53

    def whole(self, low: int, high: int) -> int:
        return low + int(self._uniform() * (high - low + 1))

    def fit(self, number: float) -> float:
        """Cut to this case's mantissa."""
        mantissa, exponent = math.frexp(number)
        return math.ldexp(int(math.ldexp(mantissa, self.bits)), exponent - self.bits)

    def between(self, low: float, high: float) -> float:
        return self.fit(low + (high - low) * self._uniform())

    def unit(self) -> float:
        return self.between(0.01, 0.99)

    def scale(self, low: int, high: int) -> float:
        """From 2^low to 2^high, evenly over the binades."""
        return math.ldexp(self.between(1, 2), self.whole(low, high - 1))

    def scales(self, count: int, low: int, high: int) -> list[float]:
        return [self.scale(low, high) for _ in range(count)]

    def count(self, low: int, high: int) -> int:
        return int(self.scale(low, high))

    def near_one(self) -> float:
        return 1 - math.ldexp(self.whole(1, 255), -self.whole(16, self.bits))

    def simplex(self, weights: list[float]) -> list[float]:
        """A point near the normalised weights whose parts sum to exactly 1, in any order."""
        whole, total = 1 << self.bits, math.fsum(weights)
        shares = [max(1, int(weight / total * whole)) for weight in weights]
        shares[shares.index(max(shares))] += whole - sum(shares)
        return [share / whole for share in shares]

    def near_mean(self, a: float, b: float, deviations: float) -> float:
        """A point within that many standard deviations of the mean of Beta(a, b)."""
        mean = a / (a + b)
        deviation = math.sqrt(mean) * math.sqrt(b / (a + b)) / math.sqrt(a + b + 1)
        point = self.fit(mean + deviation * self.between(-deviations, deviations))
        return point if 0 < point < 1 else self.fit(mean / 2)
