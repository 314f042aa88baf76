"""The audit as an assertion."""

from dpexact.audit import Audit, audit


def assert_draws(
    draws: object,
    law: object,
    *,
    level: float = 1e-3,
    strict: bool = False,
    truncation: str | None = None,
) -> Audit:
    """Raise an AssertionError with the diagnosis, unless the draws pass `dpexact.audit.audit`.

    Independent draws from a right sampler fail with probability at most `level`.
    """
    __tracebackhide__ = True  # pytest shows the caller's line
    result = audit(draws, law, level=level, strict=strict, truncation=truncation)
    if not result.ok:
        raise AssertionError(str(result))
    return result
