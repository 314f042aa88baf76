"""Certified values against mpmath and bare Arb. Each ratio is the peer's time over ours."""

import random
import resource
import time

import mpmath
from flint import arb, arb_poly, ctx
from mpmath import digamma, fsum, log, loggamma, mpf

from dpexact.reference import beta, clusters, dirichlet, dirichlet_multinomial

PARTS, CALLS, ROUNDS = 5, 300, 5
rng = random.Random(2)
mpmath.mp.prec = ctx.prec = 128


def shapes(count=PARTS):
    return [10 ** rng.uniform(-1, 2) for _ in range(count)]


def point():
    weights = [rng.random() for _ in range(PARTS)]
    return [weight / sum(weights) for weight in weights]


def log_beta(alpha):
    return fsum(map(loggamma, alpha)) - loggamma(fsum(alpha))


def plain_logpdf(x, alpha):
    return fsum((mpf(a) - 1) * log(p) for p, a in zip(x, alpha, strict=True)) - log_beta(alpha)


def plain_entropy(alpha):
    total = fsum(alpha)
    spread = (total - len(alpha)) * digamma(total)
    return log_beta(alpha) + spread - fsum((mpf(a) - 1) * digamma(a) for a in alpha)


def plain_kl(alpha, other):
    whole = digamma(fsum(alpha))
    gaps = fsum((mpf(a) - b) * (digamma(a) - whole) for a, b in zip(alpha, other, strict=True))
    return log_beta(other) - log_beta(alpha) + gaps


def plain_logpmf(x, alpha):
    posterior = [mpf(a) + count for count, a in zip(x, alpha, strict=True)]
    orders = loggamma(sum(x) + 1) - fsum(loggamma(count + 1) for count in x)
    return orders + log_beta(posterior) - log_beta(alpha)


def plain_cdf(x, a, b):
    return mpmath.betainc(a, b, 0, x, regularized=True)


def seconds(function, calls):
    start = time.process_time()
    for arguments in calls:
        float(function(*arguments))
    return (time.process_time() - start) / len(calls)


def compare(ours, peer, draw):
    """Fresh inputs each round, so that no cache helps; the best round of each side counts."""
    rounds = [[draw() for _ in range(CALLS)] for _ in range(ROUNDS)]
    times = [(seconds(ours, calls), seconds(peer, calls)) for calls in rounds]
    mine, theirs = map(min, zip(*times, strict=True))
    print(
        f"{ours.name:30} {mine * 1e6:6.0f} us  mpmath {theirs * 1e6:6.0f} us  {theirs / mine:5.1f}x"
    )


def product_tree(factors):
    if len(factors) == 1:
        return factors[0]
    half = len(factors) // 2
    return product_tree(factors[:half]) * product_tree(factors[half:])


def compare_row(n, M):
    start = time.process_time()
    clusters.row(n, M).map(float)
    middle = time.process_time()
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    product_tree([arb_poly([i / (arb(M) + i), M / (arb(M) + i)]) for i in range(n)])
    mine, theirs = middle - start, time.process_time() - middle
    print(
        f"{f'clusters.row, n = {n:,}':30} {mine:6.2f} s   Arb    {theirs:6.2f} s   "
        f"{theirs / mine:5.1f}x  peak {megabytes:.0f} MB"
    )


if __name__ == "__main__":
    compare(dirichlet.logpdf, plain_logpdf, lambda: (point(), shapes()))
    compare(dirichlet.entropy, plain_entropy, lambda: (shapes(),))
    compare(dirichlet.kl, plain_kl, lambda: (shapes(), shapes()))
    compare(
        dirichlet_multinomial.logpmf,
        plain_logpmf,
        lambda: ([rng.randrange(30) for _ in range(PARTS)], shapes()),
    )
    compare(beta.cdf, plain_cdf, lambda: (rng.random(), *shapes(2)))
    compare_row(10_000, 10 ** rng.uniform(-1, 2))
