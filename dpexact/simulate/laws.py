"""Each law's sampler, and its density as the law is defined."""

import math
from collections.abc import Sequence

import numpy as np

from dpexact.model.errors import Undecided, Undefined
from dpexact.simulate.special import betainc, gammainc, log_gamma
from dpexact.simulate.wide import Array, Wide, total

Parts = tuple[Wide, ...]  # a number is a vector of one part; a Beta draw is (x, 1 - x)
DISCRETE = frozenset({"Bernoulli", "Binomial", "Categorical", "Multinomial"})
NODE_BULK = 0.85  # the share of an integral's nodes that do not hunt for singular end points


def _counts(n: Array) -> Array:
    return (n >= 0) & (np.abs(n - np.rint(n)) < 1e-9)


def _chances(*p: Array) -> Array:
    return (np.abs(sum(p) - 1) < 1e-7) & _shapes(*p)


def _shapes(*a: Array) -> Array:
    return all(np.all(shape >= 0) for shape in a) & (sum(a) > 0)


def _is_valid(name: str, p: Sequence[Array]) -> Array:
    match name:
        case "Gamma" | "Normal":
            return (p[0] >= 0 if name == "Gamma" else np.isfinite(p[0])) & (p[1] > 0)
        case "Pareto":
            return p[0] > 0
        case "Uniform":
            return p[0] < p[1]
        case "Bernoulli" | "Binomial":
            return (name == "Bernoulli" or _counts(p[0])) & (p[-1] >= 0) & (p[-1] <= 1 + 1e-7)
        case "Categorical":
            return _chances(*p)
        case "Multinomial":
            return _counts(p[0]) & _chances(*p[1:])
    return _shapes(*p)


def check(name: str, parameters: Sequence[Wide]) -> None:
    floats = [p.floats for p in parameters]
    if name == "Gamma":
        floats[1] = parameters[1].mantissa  # a rate may be too small for a float
    if name in ("Binomial", "Multinomial") and np.any(floats[0] > 2**53):
        raise Undecided("it has too many trials")
    if not np.all(_is_valid(name, floats)):
        raise Undefined(f"a {name} law has parameters outside its domain")


def sample(name: str, parameters: Sequence[Wide], rng: np.random.Generator, size: int) -> Parts:
    p = [parameter.floats for parameter in parameters]
    match name:
        case "Beta" | "Dirichlet":
            gammas = [_gamma(shape, rng, size) for shape in p]
            whole = total(gammas)
            return tuple(gamma / whole for gamma in gammas)
        case "Gamma":
            return (_gamma(p[0], rng, size) / parameters[1],)
        case "Uniform":
            return (Wide(rng.uniform(p[0], p[1], size)),)
        case "Pareto":
            return (Wide.from_log(rng.standard_exponential(size) / p[0]),)
        case "Normal":
            return (Wide(rng.normal(p[0], p[1], size)),)
        case "Bernoulli":
            return (Wide(rng.random(size) < p[0]),)
        case "Binomial":
            return (Wide(rng.binomial(np.rint(p[0]).astype(int), np.minimum(p[1], 1), size)),)
        case "Categorical":
            return (Wide(choose(p, rng, size) + 1),)
        case "Multinomial":
            chances = np.stack(np.broadcast_arrays(*p[1:]), axis=-1)
            chances /= chances.sum(axis=-1, keepdims=True)
            return tuple(map(Wide, rng.multinomial(np.rint(p[0]).astype(int), chances, size).T))
    return _node(float(p[0]), rng, size)


def choose(weights: Sequence[Array], rng: np.random.Generator, size: int) -> Array:
    """Positions from 0, drawn in proportion to the weights."""
    left, chosen = rng.random(size) * sum(weights), np.zeros(size, dtype=int)
    for weight in weights[:-1]:
        left = left - weight
        chosen += left >= 0
    return chosen


def _gamma(shape: Array, rng: np.random.Generator, size: int) -> Wide:
    """A small shape is raised by 1, and the draw scaled by U^(1/shape), in logs."""
    if np.all(shape >= 0.25):
        return Wide(rng.standard_gamma(shape, size))
    boosted = np.log(rng.standard_gamma(shape + 1, size))
    return Wide.from_log(boosted - rng.standard_exponential(size) / shape)


def _node(k: float, rng: np.random.Generator, size: int) -> Parts:
    """(t, 1 - t, weight), such that f(t) weight has the mean int_0^1 f(t) (1 - t)^(k-1) dt.

    Most nodes follow (1 - t)^(k-1). The logit z of the others has the density
    (1 + |z|)^(-3/2)/4, so that the variance is finite at any integrable power of t or 1 - t.
    """
    bulk = np.log(np.expm1(rng.standard_exponential(size) / k))
    tail = np.minimum(rng.random(size) ** -2.0 - 1, 1e8) * rng.choice([-1, 1], size)
    z = np.where(rng.random(size) < NODE_BULK, bulk, tail)
    log_t, log_rest = -np.logaddexp(0, -z), -np.logaddexp(0, z)
    log_tail = -1.5 * np.log1p(np.abs(z)) - log_t - k * log_rest + math.log((1 - NODE_BULK) / 4)
    log_weight = -np.logaddexp(math.log(NODE_BULK * k), log_tail)
    return Wide.from_log(log_t), Wide.from_log(log_rest), Wide.from_log(log_weight)


def log_density(name: str, parameters: Sequence[Wide], value: Parts) -> Array:
    """The log of the density or the probability of `value`; -inf outside the support."""
    p, x = [parameter.floats for parameter in parameters], value[0].floats
    match name:
        case "Beta" | "Dirichlet":
            parts = [*value, Wide(1.0) - value[0]][: len(p)]
            log = log_gamma(sum(p)) + sum(map(_log_dirichlet_factor, p, parts))
            return np.where(_chances(*[part.floats for part in parts]), log, -np.inf)
        case "Gamma":
            log = _log_dirichlet_factor(p[0], value[0]) + p[0] * parameters[1].log_abs - p[1] * x
            return np.where(x >= 0, log, -np.inf)
        case "Uniform":
            return np.where((p[0] <= x) & (x <= p[1]), -np.log(p[1] - p[0]), -np.inf)
        case "Pareto":
            return np.where(x >= 1, np.log(p[0]) - (p[0] + 1) * value[0].log_abs, -np.inf)
        case "Normal":
            return -(((x - p[0]) / p[1]) ** 2) / 2 - np.log(p[1] * math.sqrt(2 * math.pi))
        case "Bernoulli" | "Binomial":
            n, chance = p[0] if name == "Binomial" else 1.0, parameters[-1]
            return _log_multinomial(n, [chance, Wide(1.0) - chance], [x, n - x])
        case "Categorical":
            return _log_multinomial(1.0, parameters, [1.0 * (x == i + 1) for i in range(len(p))])
    return _log_multinomial(p[0], parameters[1:], [part.floats for part in value])


def _log_power(x: Wide, power: Array) -> Array:
    return np.where(power == 0, 0.0, power * x.log_abs)


def _log_dirichlet_factor(shape: Array, x: Wide) -> Array:
    """x^(shape-1)/Gamma(shape); a zero shape puts all its mass on 0."""
    at_zero = np.where(x.mantissa == 0, 0.0, -np.inf)
    return np.where(shape == 0, at_zero, _log_power(x, shape - 1) - log_gamma(shape))


def _log_multinomial(n: Array, chances: Sequence[Wide], counts: Sequence[Array]) -> Array:
    log, possible = log_gamma(n + 1), np.abs(sum(counts) - n) < 1e-9
    for chance, count in zip(chances, counts, strict=True):
        log = log + _log_power(chance, count) - log_gamma(count + 1)
        possible = possible & _counts(count)
    return np.where(possible, log, -np.inf)


def cdf(name: str, p: Sequence[Array], x: Array) -> Array:
    """The distribution function of a continuous law."""
    if name == "Uniform":
        return np.clip((x - p[0]) / (p[1] - p[0]), 0, 1)
    if name == "Pareto":
        return 1 - np.maximum(x, 1) ** -p[0]
    if name == "Normal":
        return np.vectorize(math.erfc, otypes=[float])((p[0] - x) / (p[1] * math.sqrt(2))) / 2
    if name == "Beta":
        return betainc(np.clip(x, 0, 1), p[0], p[1])
    return gammainc(p[0], np.maximum(x, 0) * p[1])
