"""Monte Carlo estimates beside a verdict: at its witness if it has one."""

import math
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from dpexact.model.results import Result
from dpexact.report.records import named_values
from dpexact.report.wording import assignments, spell
from dpexact.simulate.steps import Estimate, Simulation, simulate_step


def lines(result: Result) -> Iterator[str]:
    if (simulation := _simulated(result)) is None:
        return
    if simulation.estimates:
        at = spell(assignments(simulation.values))
        yield f"simulated at {at}:" if at else "simulated:"
        yield from (f"  {_estimate(estimate)}" for estimate in simulation.estimates)
    if simulation.note:
        yield simulation.note


def record(result: Result) -> dict[str, Any] | None:
    if (simulation := _simulated(result)) is None:
        return None
    return {
        "values": named_values(simulation.values),
        "estimates": [asdict(estimate) for estimate in simulation.estimates],
        "note": simulation.note or None,
    }


def _simulated(result: Result) -> Simulation | None:
    witness = result.verdict.witness
    if result.step.term is None:
        return None
    return simulate_step(result.step, witness.values if witness else None)


def _estimate(estimate: Estimate) -> str:
    """Enough digits to tell the ends of the interval apart, and no more."""
    width, size = estimate.high - estimate.low, max(abs(estimate.low), abs(estimate.high))
    digits = min(2 + math.ceil(math.log10(size / width)), 12) if 0 < width < math.inf else 6
    value, low, high = (
        f"{x:.{max(digits, 3)}g}" for x in (estimate.value, estimate.low, estimate.high)
    )
    return f"{estimate.label}: {value} in [{low}, {high}] ({estimate.method})"
