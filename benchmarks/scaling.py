"""Each feature at a small size, a usual one and ten times that: one table of CPU milliseconds.

Python and text run warm in this process; the command line starts cold. Every run draws new inputs.
Name features to time only those.
"""

import contextlib
import random
import sys
import time
from collections.abc import Callable, Iterable
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np
import sympy
from sympy import Eq, Product, Rational
from timing import cold_seconds

import dpexact as dp
from dpexact.audit import audit
from dpexact.reference import beta, clusters, dirichlet
from dpexact.reference.nested import nested

RANDOM, RNG, SERIALS = random.Random(1), np.random.default_rng(1), count()


class Job(NamedTuple):
    """One question by each route that can ask it."""

    python: Callable[[], object] | None
    text: Callable[[], object] | None
    command: list[str]


def shapes(size: int) -> list[Rational]:
    return [Rational(RANDOM.randint(1, 40), RANDOM.choice([1, 2, 4, 5])) for _ in range(size)]


def listed(values: Iterable) -> str:
    return ",".join(map(str, values))


def positive() -> sympy.Symbol:
    return sympy.Symbol(f"a{next(SERIALS)}", positive=True)


def as_stated(source: str) -> None:
    assert dp.run(source).ok, source[:200]


def document(python: Callable[[], object] | None, source: str) -> Job:
    Path("job.dp").write_text(source, encoding="utf-8")
    return Job(python, lambda: as_stated(source), ["check", "job.dp"])


def parts(size: int) -> Job:
    """Covariance, parts"""

    def python() -> object:
        X = dp.Dirichlet("X", shapes(size))
        return dp.covariance(X[0] + X[1], X[size - 1])

    law = f"X ~ Dirichlet({listed(shapes(size))})"
    return document(python, f"{law}; show Cov[X[1] + X[2], X[{size}]]")


def means(size: int) -> Job:
    """Mean vector, parts"""
    source = f"X ~ Dirichlet({listed(shapes(size))}); show E[X]"
    return document(lambda: dp.E(dp.Dirichlet("X", shapes(size))), source)


def power(size: int) -> Job:
    """Moment of a linear form, order"""

    def python() -> object:
        X = dp.Dirichlet("X", shapes(3))
        return dp.E((X[0] + 3 * X[1] + 7 * X[2]) ** size)

    law = f"(X, Y, Z) ~ Dirichlet({listed(shapes(3))})"
    return document(python, f"{law}; show E[(X + 3Y + 7Z)^{size}]")


def sticks(size: int) -> Job:
    """Stick's second moment, breaks"""
    a, b, j = positive(), positive(), sympy.Symbol("j", integer=True, positive=True)

    def python() -> object:
        u = dp.Beta("u", 1, a, index=j)
        return dp.E(u[size] ** 2 * Product((1 - u[j]) ** 2, (j, 1, size - 1)))

    question = f"E[u[{size}]^2 prod((1 - u[j])^2, j = 1..{size - 1})]"
    return document(python, f"let {b} > 0; u[j] ~ Beta(1, {b}); show {question}")


def posterior(size: int) -> Job:
    """Posterior mean, observations"""
    seen, j = RNG.integers(1, 4, size).tolist(), sympy.Symbol("j", integer=True, positive=True)

    def python() -> object:
        X = dp.Dirichlet("X", shapes(3))
        z = dp.Categorical("z", X, index=j)
        return dp.E(X[0], [Eq(z[i], value) for i, value in enumerate(seen, 1)])

    model = f"X ~ Dirichlet({listed(shapes(3))}); z[j] ~ Categorical(X)"
    return document(python, f"{model}; show E[X[1] | z[1..{size}] = ({listed(seen)})]")


def process(size: int) -> Job:
    """Moment of a DP's mean, order"""
    M, N = shapes(2)
    source = f"F ~ DP({N}, Uniform(0, 1)); show E[mean(F)^{size}]"
    return document(lambda: dp.E(dp.mean(dp.DP("F", M, dp.Uniform(0, 1))) ** size), source)


def comparison(size: int) -> Job:
    """P[X < Y] for Betas, shapes"""
    a, b, c, d = (size + RANDOM.randint(0, size // 2) for _ in range(4))
    source = f"X ~ Beta({d}, {c}); Y ~ Beta({b}, {a}); show P[X < Y]"
    return document(lambda: dp.P(dp.Beta("X", a, b) < dp.Beta("Y", c, d)), source)


def verdicts(size: int, slip: int, status: str) -> Job:
    """E[X (1 - X)] for Beta(a, s), with `slip` added to its denominator."""

    def python() -> None:
        a = positive()
        for s in shapes(size):
            X = dp.Beta("X", a, s)
            right = a * s / ((a + s) * (a + s + 1 + slip))
            assert dp.check(dp.E(X * (1 - X)), right).status == status

    b, word = positive(), "refute" if slip else "claim"
    lines = [
        f"X ~ Beta({b}, {s}); {word} E[X (1 - X)] = {b} ({s})/(({b} + {s}) ({b} + {s + 1 + slip}))"
        for s in shapes(size)
    ]
    return document(python, "\n".join([f"let {b} > 0", *lines]))


def proofs(size: int) -> Job:
    """True claims"""
    return verdicts(size, 0, "proved")


def refutations(size: int) -> Job:
    """False claims"""
    return verdicts(size, 1, "refuted")


def simulation(size: int) -> Job:
    """`--simulate`, parts"""
    job = document(None, f"X ~ Dirichlet({listed(shapes(size))}); show E[X[1] X[2]]")
    return Job(None, None, [*job.command, "--simulate"])


def page(size: int) -> Job:
    """`render`, claims"""
    proofs(size)
    return Job(None, None, ["render", "job.dp", "--out", "job.html"])


def entropy(size: int) -> Job:
    """`dirichlet.entropy`, parts"""
    alpha = RNG.gamma(2, size=size).round(4)
    command = ["value", "dirichlet.entropy", f"alpha={listed(alpha)}"]
    return Job(lambda: float(dirichlet.entropy(alpha)), None, command)


def quantile(size: int) -> Job:
    """`beta.ppf`, digits"""
    a, b = shapes(2)
    command = ["value", "beta.ppf", "p=0.37", f"a={a}", f"b={b}", "--digits", str(size)]
    return Job(lambda: beta.ppf("0.37", a, b).digits(size), None, command)


def cluster_count(size: int) -> Job:
    """`clusters.pmf`, draws"""
    (M,) = shapes(1)
    command = ["value", "clusters.pmf", "k=9", f"n={size}", f"M={M}"]
    return Job(lambda: float(clusters.pmf(9, size, M)), None, command)


def draws(size: int) -> Job:
    """`audit`, draws"""
    sample, law = RNG.dirichlet([0.7, 3, 5.5], size), "Dirichlet(0.7, 3, 5.5)"
    np.savetxt("job.csv", sample, delimiter=",")
    command = ["audit", "job.csv", "--law", law]
    return Job(lambda: audit(sample, law), lambda: audit("job.csv", law), command)


def coins(size: int) -> Job:
    """`nested`, coins of 3 flips"""
    rows = [(heads, 3 - heads) for heads in RNG.integers(0, 4, size).tolist()]
    Path("job.csv").write_text("\n".join(["heads,tails", *map(listed, rows)]), encoding="utf-8")
    return Job(lambda: nested(rows), lambda: nested("job.csv"), ["nested", "job.csv"])


# The small size and the usual one.
FEATURES = {
    parts: (3, 100),
    means: (3, 100),
    power: (2, 20),
    sticks: (3, 50),
    posterior: (3, 30),
    process: (2, 6),
    comparison: (2, 30),
    proofs: (10, 100),
    refutations: (3, 30),
    simulation: (3, 20),
    page: (3, 30),
    entropy: (3, 500),
    quantile: (15, 50),
    cluster_count: (20, 1000),
    draws: (1000, 50_000),
    coins: (4, 10),
}


def warm_seconds(call: Callable[[], object]) -> float:
    start = time.process_time()
    call()
    return time.process_time() - start


def timed(job: Job) -> list[float | None]:
    warm = [warm_seconds(call) if call else None for call in (job.python, job.text)]
    return [*warm, cold_seconds("-m", "dpexact", *job.command)]


def row(feature: Callable[[int], Job]) -> str:
    small, usual = FEATURES[feature]
    timed(feature(small))  # pays for the imports
    sizes = (small, usual, 10 * usual)
    routes = zip(*(timed(feature(size)) for size in sizes), strict=True)
    cells = [" / ".join(f"{1000 * s:,.0f}" for s in route if s is not None) for route in routes]
    return f"| {feature.__doc__} | {' / '.join(f'{n:,}' for n in sizes)} | {' | '.join(cells)} |"


def main() -> None:
    print("| Feature, and what grows | Sizes | Python, ms | Text or file, ms | Command, ms |")
    print("|---|---|---|---|---|")
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        for feature in FEATURES:
            if feature.__name__ in sys.argv[1:] or not sys.argv[1:]:
                print(row(feature), flush=True)
    print(f"\nFor scale, importing SymPy takes {1000 * cold_seconds('-c', 'import sympy'):.0f} ms.")


if __name__ == "__main__":
    main()
