"""What a pass is worth: the size of fault that these draws could have shown."""

from math import log, sqrt

from dpexact.audit.evidence import Examination
from dpexact.audit.result import percent
from dpexact.audit.tally import Tally

_BLIND_DOUBT = 0.4
_BLIND_LUMP = 0.9
_NINE_IN_TEN = 1.29  # a normal quantile


def detectable(examination: Examination, level: float, draws: int) -> float:
    """The error in P(part <= edge) that the binomial test at that edge finds nine times in ten.

    By Hoeffding's bound the test fires at z/(2 sqrt n), beyond the draws that rounding leaves
    in doubt. Parts that rounding hides are left to the notes.
    """
    if not examination.parts:  # the law is one point, and any other draw is a finding
        return 1.0 if examination.impossible or examination.trivial else min(log(10) / draws, 1.0)
    z = sqrt(2 * (examination.penalties()["bins"] - log(level))) + _NINE_IN_TEN
    gaps = [z / (2 * sqrt(t.n)) + 2 * t.doubt for t in examination.parts if not _is_blurred(t)]
    return min(max(gaps, default=1.0), 1.0)


def is_blind(examination: Examination, level: float) -> bool:
    """Whether the draws can show nothing of any part, so that a pass would be worthless."""
    if not examination.parts:
        return examination.trivial
    surprise = examination.penalties()["bins"] - log(level)  # what a finding in a bin takes
    return all(_is_hidden(tally, surprise) for tally in examination.parts)


def notes(examination: Examination, gap: float, level: float) -> list[str]:
    if examination.trivial:
        return ["One column is the same under every such law: give at least two."]
    blind = is_blind(examination, level)
    blurred = [tally for tally in examination.parts if _is_blurred(tally)]
    lumped = [t for t in examination.parts if t.bins.lumped >= 0.01 and t not in blurred]
    lines = []
    if not blind:
        lines.append(_power_note(gap))
    if blurred:
        lines.append(
            f"Rounding leaves the audit nearly blind to {_names(blurred)}: "
            "the error of a stored value is about as wide as the law."
        )
    if lumped:
        lines.append(_lump_note(max(lumped, key=lambda tally: tally.bins.lumped)))
    return lines + ["Store more digits, or audit at milder shapes."] * blind


def _is_blurred(tally: Tally) -> bool:
    """So many draws could lie on either side of one edge, and not by the luck of a few."""
    return tally.doubt >= min(_BLIND_DOUBT + 1 / sqrt(tally.n), 1)


def _is_hidden(tally: Tally, surprise: float) -> bool:
    """Rounding is as wide as the law, or a sampler that is stuck at 0 or at 1 would pass."""
    end = max(tally.bins.below[0], tally.bins.above[-1]) if tally.bins.lumped else 0
    stuck = end >= _BLIND_LUMP and tally.n * -log(end) < surprise
    return _is_blurred(tally) or bool(stuck)


def _power_note(gap: float) -> str:
    if gap >= 0.5:
        return "So few draws, or such coarse ones, can show only a gross fault in some part."
    return (
        f"Nine times in ten, this many draws show an error of {gap:.2g} "
        "in a part's distribution function at a bin edge."
    )


def _lump_note(tally: Tally) -> str:
    return (
        f"Rounding hides tails: {percent(tally.bins.lumped)} of the law of {tally.name} lies too "
        "near 0 or 1 to resolve, and only the number of such draws is checked."
    )


def _names(tallies: list[Tally]) -> str:
    return tallies[0].name + (f" and {len(tallies) - 1} more" if len(tallies) > 1 else "")
