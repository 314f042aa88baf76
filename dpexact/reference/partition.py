"""The partition that ties make among draws from a DP or a Pitman-Yor process."""

from flint import fmpq

from dpexact.model.errors import InputError
from dpexact.reference.arguments import Discount, Real, Sizes, show
from dpexact.reference.catalogue import quantity
from dpexact.reference.reduction import Term
from dpexact.reference.terms import log_rising, sum_of
from dpexact.reference.value import Value

NO_DISCOUNT = fmpq(0)


def check_concentration(M: fmpq, d: fmpq) -> None:
    if M + d <= 0:
        wanted = f"above -d, which is {show(-d)}" if d else "positive"
        raise InputError(f"M is {show(M)}; it must be {wanted}")


def log_weight(k: int, n: int, M: fmpq, d: fmpq) -> list[Term]:
    """(M + d)(M + 2d)...(M + (k - 1) d)/(M + 1)_{n - 1}: what k blocks of n draws all share."""
    opened = [(k - 1, "log", d), *log_rising(M / d + 1, k - 1)] if d else [(k - 1, "log", M)]
    return opened + log_rising(M + 1, n - 1, -1)


def log_mass(sizes: list[int], M: fmpq, d: fmpq) -> list[Term]:
    blocks = [term for size in sizes for term in log_rising(1 - d, size - 1)]
    return log_weight(len(sizes), sum(sizes), M, d) + blocks


@quantity
def logpmf(sizes: Sizes, M: Real, d: Discount = NO_DISCOUNT) -> Value:
    """The log of the probability of one partition of the draws into blocks of these sizes."""
    check_concentration(M, d)
    return sum_of(log_mass(sizes, M, d))
