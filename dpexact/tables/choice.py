"""What `--columns` and `--rows` take, and the same spelling for messages."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import chain

from dpexact.model.errors import InputError

Choice = str | int | Iterable[str | int] | None
Spans = list[tuple[int, int]]  # the first and the last of each run


def choose(choice: Choice, labels: Sequence[str], count: int, option: str) -> list[range]:
    """The indices that titles, stems, positions and ranges of positions stand for."""
    if isinstance(choice, str) and choice not in labels:
        choice = re.split(r",(?![^[]*])", choice)  # theta[1,2] is one title
    words = [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else choice
    found = [_find(str(word).strip(), labels, count, option) for word in words]
    return list(chain(*(found or [_find("", [], count, option)])))


def _find(word: str, labels: Sequence[str], count: int, option: str) -> list[range]:
    def matching(pattern: str, flags: int = re.I) -> list[range]:
        match = re.compile(pattern, flags).fullmatch
        return [range(j, j + 1) for j, label in enumerate(labels) if label and match(label)]

    title = re.escape(word.removeprefix("title:"))
    titled = matching(title, 0) or matching(title)
    ends = re.fullmatch(r"(?:position:)?(\d{1,18})(?:(-|\.\.)(\d{0,18}))?", word)
    first = int(ends[1]) if ends else 0
    last = int(ends[3] or count) if ends and ends[2] else first
    placed = [range(first - 1, last)] * (1 <= first <= last <= count)
    if titled and placed and titled != placed:
        raise InputError(f"{option} {word} may be title:{word} or position:{word}; say which")
    if found := titled or placed or ([] if ends else matching(title + r"[\W_]*\d[\W\d_]*")):
        return found
    known = f"one of {listed([repr(label) for label in labels if label])}, or " * any(labels)
    raise InputError(f"{option} has {word!r:.40}; give {known}positions from 1 to {count:,}")


def option(name: str, indices: Sequence[int], labels: Sequence[str] = ()) -> str:
    """The option that chooses just these."""
    chosen = {index + 1 for index in indices}
    words = spelled(spans(sorted(chosen), sorted({n + 1 for n in chosen} - chosen))[0])
    return f"{name} {','.join('position:' * (word in labels) + word for word in words)}"


def spans(*groups: Sequence[int]) -> list[Spans]:
    """For each group of increasing numbers, its runs between the numbers of the other groups."""
    found: list[Spans] = [[] for _ in groups]
    at = [0] * len(groups)
    while heads := sorted((g[at[k]], k) for k, g in enumerate(groups) if at[k] < len(g)):
        first, k = heads[0]
        at[k] = bisect_right(groups[k], heads[1][0], at[k]) if heads[1:] else len(groups[k])
        found[k].append((int(first), int(groups[k][at[k] - 1])))
    return found


def spelled(runs: Spans) -> list[str]:
    return [f"{first}-{last}" if first < last else str(first) for first, last in runs]


def listed(words: Sequence[str]) -> str:
    shown = words if len(words) <= 8 else [*words[:3], f"{len(words) - 4:,} more", words[-1]]
    return ", ".join(word[:40] for word in shown)
