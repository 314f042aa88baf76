"""A deterministic limit on work and memory. FLINT cannot be stopped, so it is paid beforehand."""

from dpexact.model.terms import Term, walk
from dpexact.model.work import DEFAULT_WORK, Exhausted, OverBudget, meter, spend
from dpexact.model.work import metered as budget

__all__ = ["DEFAULT_WORK", "Exhausted", "budget", "reserve", "spend", "work_for"]

WORK_PER_ITEM, MOST_WORK = 1_500, 20_000_000
MAX_BYTES = 200_000_000  # of one polynomial
BYTES_PER_UNIT = 80  # what is kept is paid for too, so a budget bounds the memory of a step


def work_for(term: Term) -> float:
    """A long statement earns more work, as one with many observations does."""
    typed = [node for node in walk(term, _is_as_typed) if _is_as_typed(node)]
    return min(DEFAULT_WORK + WORK_PER_ITEM * sum(len(node.args) for node in typed), MOST_WORK)


def _is_as_typed(node: Term) -> bool:
    return node.op not in ("max", "min", "independent")  # their ranges are written out when read


def reserve(size: float) -> None:
    """Refuse a result that may take too many bytes."""
    if size > MAX_BYTES:
        raise Exhausted if meter.get() is None else OverBudget
