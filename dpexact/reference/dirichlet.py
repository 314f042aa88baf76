"""Dirichlet(alpha). Densities are against Lebesgue measure of all but the last part."""

from typing import Any

from flint import fmpq

from dpexact.model.errors import InputError
from dpexact.reference.arguments import Reals, Shapes, Simplex, same_length
from dpexact.reference.catalogue import Arguments, quantity
from dpexact.reference.reduction import Term
from dpexact.reference.terms import Logarithm, exp_of, log_beta, sum_of
from dpexact.reference.value import INFINITY, MINUS_INFINITY, Value, Values

MOST_MATRIX_PARTS = 3000


def log_density(x: list[fmpq], alpha: list[fmpq]) -> Logarithm:
    same_length(x=x, alpha=alpha)
    powers = [(shape - 1, "log", part) for part, shape in zip(x, alpha, strict=True) if shape != 1]
    vanishing = {power > 0 for power, _, part in powers if not part}
    if len(vanishing) == 2:
        raise InputError(
            "the density has no limit at x: one zero part has a shape above 1 and another a "
            "shape below 1; move x inside the simplex"
        )
    if vanishing:
        return MINUS_INFINITY if vanishing.pop() else INFINITY
    return powers + log_beta(alpha, -1)


def _mean_logs(weights: list[Any], alpha: list[fmpq]) -> list[Term]:
    """E[sum_i weights[i] log X_i]."""
    parts = [(weight, "digamma", shape) for weight, shape in zip(weights, alpha, strict=True)]
    return [*parts, (-sum(weights), "digamma", sum(alpha))]


def _mean_log_each(alpha: list[fmpq], sign: int) -> list[list[Term]]:
    total = sum(alpha)
    return [[(sign, "digamma", shape), (-sign, "digamma", total)] for shape in alpha]


def covariance(alpha: list[fmpq], scale: fmpq | int) -> Values:
    """scale * Cov[X_i, X_j]."""
    if len(alpha) > MOST_MATRIX_PARTS:
        raise InputError(
            f"alpha has {len(alpha):,} parts; a covariance matrix takes up to "
            f"{MOST_MATRIX_PARTS:,}, so add up the shapes of the parts that you do not need"
        )
    total = sum(alpha)
    unit = scale / (total**2 * (total + 1))
    rows: list[list[Value]] = []
    for at, shape in enumerate(alpha):
        factor = unit * shape
        ahead = [Value.of(-factor * other) for other in alpha[at + 1 :]]
        rows.append([*(row[at] for row in rows), Value.of(factor * (total - shape)), *ahead])
    return Values(map(Values, rows))


@quantity
def logpdf(x: Simplex, alpha: Shapes) -> Value:
    """The log of the density at x."""
    return sum_of(log_density(x, alpha))


@quantity
def pdf(x: Simplex, alpha: Shapes) -> Value:
    """The density at x, prod x_i^(alpha_i - 1) / B(alpha)."""
    return exp_of(log_density(x, alpha))


@quantity
def grad_logpdf(x: Simplex, alpha: Shapes) -> Values:
    """The gradient of logpdf in alpha, log x_i - E[log X_i]."""
    same_length(x=x, alpha=alpha)
    return Values(
        sum_of([(1, "log", part), *terms]) if part else MINUS_INFINITY
        for part, terms in zip(x, _mean_log_each(alpha, -1), strict=True)
    )


@quantity
def entropy(alpha: Shapes) -> Value:
    """The differential entropy, in nats."""
    return sum_of(log_beta(alpha) + _mean_logs([1 - shape for shape in alpha], alpha))


@quantity
def kl(alpha: Shapes, beta: Shapes) -> Value:
    """KL(Dirichlet(alpha) || Dirichlet(beta)), in nats."""
    same_length(alpha=alpha, beta=beta)
    gaps = [a - b for a, b in zip(alpha, beta, strict=True)]
    return sum_of(log_beta(beta) + log_beta(alpha, -1) + _mean_logs(gaps, alpha))


@quantity
def moment(order: Reals, alpha: Shapes) -> Value:
    """E[prod X_i^order_i], for real orders; infinite where it diverges."""
    same_length(order=order, alpha=alpha)
    shifted = [power + shape for power, shape in zip(order, alpha, strict=True)]
    if len(alpha) == 1:  # the one part is 1
        return Value.of(1)
    return exp_of(log_beta(shifted) + log_beta(alpha, -1)) if min(shifted) > 0 else INFINITY


@quantity
def mean(alpha: Shapes) -> Values:
    """E[X_i] for each part."""
    total = sum(alpha)
    return Values(Value.of(shape / total) for shape in alpha)


@quantity
def cov(alpha: Shapes) -> Values:
    """The covariance matrix."""
    return covariance(alpha, 1)


@quantity
def mean_log(alpha: Shapes) -> Values:
    """E[log X_i] for each part."""
    return Values(map(sum_of, _mean_log_each(alpha, 1)))


def _points_in_rows(batch: Arguments) -> Arguments:
    """scipy.stats.dirichlet keeps the parts on the first axis of x, and its samples on the last."""
    import numpy

    x, alpha = (numpy.asarray(batch[name], dtype=object) for name in ("x", "alpha"))
    if alpha.ndim != 1 or x.ndim < 2 or len(x) != len(alpha):
        return batch
    points = numpy.moveaxis(batch["x"] if isinstance(batch["x"], numpy.ndarray) else x, 0, -1)
    if x.shape[-1] == len(alpha):  # either axis fits: SciPy's, if its points sum to 1
        try:
            for point in points.reshape(-1, len(alpha)):
                logpdf.kinds["x"].read(point, "x")
        except InputError:
            return batch
    return batch | {"x": points}


logpdf.arrange = pdf.arrange = grad_logpdf.arrange = _points_in_rows
