"""The catalogue's closed forms as a textbook gives them, in floating point."""

import numpy as np
from scipy.special import digamma, gammaln, polygamma, xlogy


def log_beta(alpha):
    return gammaln(alpha).sum() - gammaln(np.sum(alpha))


def mean_log(alpha):
    return digamma(alpha) - digamma(np.sum(alpha))


def logpdf(x, alpha):
    return xlogy(np.subtract(alpha, 1), x).sum() - log_beta(alpha)


def entropy(alpha):
    return log_beta(alpha) - np.subtract(alpha, 1) @ mean_log(alpha)


def counts_logpmf(x, alpha, n=None):
    return gammaln(x.sum() + 1) - gammaln(x + 1).sum() + log_beta(alpha + x) - log_beta(alpha)


def log_rising(a, n):
    return gammaln(a + n) - gammaln(a)


def partition_logpmf(sizes, M, d=0):
    opened = np.log(M + d * np.arange(1, len(sizes))).sum()
    return opened + log_rising(1 - d, sizes - 1).sum() - log_rising(M + 1, sizes.sum() - 1)


def clusters_mean(n, M, d=0):
    if d:
        return ((M + d) * np.exp(log_rising(M + d + 1, n - 1) - log_rising(M + 1, n - 1)) - M) / d
    return M * (digamma(M + n) - digamma(M))


def clusters_var(n, M, d=0):
    if d:
        first = clusters_mean(n, M, d) + M / d
        ratio = np.exp(log_rising(M + 2 * d + 1, n - 1) - log_rising(M + 1, n - 1))
        return (1 + M / d) * (2 + M / d) * ratio - first - first**2
    return clusters_mean(n, M) + M**2 * (polygamma(1, M + n) - polygamma(1, M))


FORMULAS = {
    "dirichlet.logpdf": logpdf,
    "dirichlet.pdf": lambda *given: np.exp(logpdf(*given)),
    "dirichlet.grad_logpdf": lambda x, alpha: np.log(x) - mean_log(alpha),
    "dirichlet.entropy": entropy,
    "dirichlet.kl": lambda p, q: log_beta(q) - log_beta(p) + (p - q) @ mean_log(p),
    "dirichlet.moment": lambda order, alpha: np.exp(log_beta(alpha + order) - log_beta(alpha)),
    "dirichlet.mean_log": mean_log,
    "beta.logpdf": lambda x, a, b: logpdf([x, 1 - x], [a, b]),
    "beta.pdf": lambda x, a, b: np.exp(logpdf([x, 1 - x], [a, b])),
    "beta.entropy": lambda a, b: entropy([a, b]),
    "dirichlet_multinomial.logpmf": counts_logpmf,
    "dirichlet_multinomial.pmf": lambda *given: np.exp(counts_logpmf(*given)),
    "sticks.remainder_mean": lambda k, M: (M / (M + 1)) ** k,
    "clusters.mean": clusters_mean,
    "clusters.var": clusters_var,
    "partition.logpmf": partition_logpmf,
}
