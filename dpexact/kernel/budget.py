"""A deterministic limit on work. FLINT cannot be interrupted, so work is paid for beforehand."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from dpexact.model.errors import Undecided

# A unit is about a microsecond on a laptop.
DEFAULT_WORK = 15_000_000
STEP = 25  # what one step of a rule costs


@dataclass(slots=True)
class Account:
    limit: float
    spent: float = 0


_accounts: ContextVar[tuple[Account, ...]] = ContextVar("accounts", default=())


class OverBudget(Undecided):
    def __init__(self) -> None:
        super().__init__("it needs more work than the budget allows; try smaller sizes or powers")


@contextmanager
def budget(work: float = DEFAULT_WORK) -> Iterator[Account]:
    """Limit a block to `work`, which is also charged to the budgets around it."""
    account = Account(work)
    token = _accounts.set((*_accounts.get(), account))
    try:
        yield account
    except RecursionError:
        raise Undecided("its derivation nests too deeply; try smaller sizes") from None
    finally:
        _accounts.reset(token)


def spend(work: float = STEP) -> None:
    accounts = _accounts.get()
    for account in accounts:
        if account.spent + work > account.limit:
            raise OverBudget
    for account in accounts:
        account.spent += work
