"""The union bound: each family of tests gets a fixed share of the level, split evenly."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from math import exp, log

from dpexact.audit.result import Finding
from dpexact.audit.rounding import Rounding
from dpexact.audit.tally import Tally

# Fixed in advance, and scaled to sum to 1 over the families that a law has. Findings are listed
# in this order: the plainest first.
SHARES = {
    "order": 1,
    "repeats": 1,
    "event": 3,
    "bins": 2,
    "shape": 5,
    "score": 2,
    "pooled spread": 5,
    "pooled location": 1,
    "pair score": 2,
    "pair table": 6,
}


@dataclass(frozen=True)
class Evidence:
    """The least of `tests` valid p-values, and how to say what was seen."""

    family: str
    part: str
    log_p: float
    tests: int
    words: Callable[[], tuple[str, str]]  # seen, expected
    cause: str | None = None


@dataclass(frozen=True)
class Examination:
    """All that was seen in the draws under one law."""

    impossible: list[Finding]  # values that the law never gives
    evidence: list[Evidence] = field(default_factory=list)
    parts: Sequence[Tally] = ()
    rounding: Rounding | None = None
    trivial: bool = False  # a row is too short to depend on the law's parameters

    def penalties(self) -> dict[str, float]:
        """For each family, the log of 1 over the share of the level that one of its tests has."""
        tests: Counter[str] = Counter()
        for evidence in self.evidence:
            tests[evidence.family] += evidence.tests
        whole = sum(SHARES[family] for family in tests)
        return {family: log(count * whole / SHARES[family]) for family, count in tests.items()}

    def findings(self, level: float) -> list[Finding]:
        """One for each part. Where values are impossible, their statistics would only be noise."""
        if self.impossible:
            return self.impossible
        penalties, families = self.penalties(), list(SHARES)
        scaled = (replace(e, log_p=e.log_p + penalties[e.family]) for e in self.evidence)
        strong = [evidence for evidence in scaled if evidence.log_p <= log(level)]
        plainest: dict[str, Evidence] = {}
        for evidence in sorted(strong, key=lambda e: (families.index(e.family), e.log_p)):
            plainest.setdefault(evidence.part, evidence)
        return [
            Finding(e.part, e.family, *e.words(), max(exp(e.log_p), 1e-300), e.cause)
            for e in plainest.values()
        ]
