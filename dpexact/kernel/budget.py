"""A deterministic limit on work. FLINT cannot be interrupted, so work is paid for beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from dpexact.model.errors import Undecided

# A unit is about a microsecond on a laptop.
DEFAULT_WORK = 20_000_000
STEP = 25  # what one step of a rule costs

_accounts: ContextVar[tuple[list[float], ...]] = ContextVar("accounts", default=())


class OverBudget(Undecided):
    def __init__(self) -> None:
        super().__init__("it needs more work than the budget allows; try smaller sizes or powers")


@contextmanager
def budget(work: float = DEFAULT_WORK) -> Iterator[None]:
    """Limit a block to `work`, which is also charged to the budgets around it."""
    token = _accounts.set((*_accounts.get(), [work]))
    try:
        yield
    except RecursionError:
        raise Undecided("its derivation nests too deeply; try smaller sizes") from None
    finally:
        _accounts.reset(token)


def spend(work: float = STEP) -> None:
    accounts = _accounts.get()
    for account in accounts:
        if account[0] < work:
            raise OverBudget
    for account in accounts:
        account[0] -= work
