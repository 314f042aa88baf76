"""What `--columns` and `--rows` take, and the same spelling for messages."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from dpexact.model.errors import InputError

Choice = str | int | Iterable[str | int] | None
Runs = list[tuple[int, int]]  # the first and the last of each


def choose(choice: Choice, titles: Sequence[str], count: int, option: str) -> np.ndarray:
    """The indices that titles, stems, positions and ranges of positions stand for."""
    if isinstance(choice, str) and choice not in titles:
        choice = re.split(r",(?![^[]*])", choice)  # theta[1,2] is one title
    words = [choice] if isinstance(choice, str) or not isinstance(choice, Iterable) else choice
    found = [_find(str(word).strip(), titles, count, option) for word in list(words) or [""]]
    return np.concatenate(found)


def _find(word: str, titles: Sequence[str], count: int, option: str) -> Any:
    def matching(pattern: str) -> list[int]:
        return [j for j, title in enumerate(titles) if title and re.fullmatch(pattern, title)]

    title = re.escape(word.removeprefix("title:"))
    titled = matching(title) or matching(f"(?i){title}")
    if ends := re.fullmatch(r"(?:position:)?(\d{1,18})(?:(-|\.\.)(\d{0,18}))?", word):
        first, last = int(ends[1]), int(ends[3] or count) if ends[2] else int(ends[1])
        if 1 <= first <= last <= count:
            if titled and titled != list(range(first - 1, last)):
                raise InputError(
                    f"{option} {word} may be title:{word} or position:{word}; say which"
                )
            return np.arange(first - 1, last)
    if found := titled or (word and not ends and matching(rf"(?i){title}[\W_]*\d[\W\d_]*")):
        return found
    known = f"one of {listed([repr(title) for title in titles if title])}, or " * any(titles)
    raise InputError(f"{option} has {word!r:.40}; give {known}positions from 1 to {count:,}")


def offer(option: str, indices: Sequence[int], titles: Sequence[str]) -> str:
    """The option that chooses just these."""
    chosen = {index + 1 for index in indices}
    words = spelled(runs(sorted(chosen), sorted({n + 1 for n in chosen} - chosen))[0])
    return f"{option} {','.join('position:' * (word in titles) + word for word in words)}"


def runs(*groups: Sequence[int]) -> list[Runs]:
    """For each group of increasing numbers, its runs between the numbers of the other groups."""
    found: list[Runs] = [[] for _ in groups]
    at = [0] * len(groups)
    while heads := sorted((g[at[k]], k) for k, g in enumerate(groups) if at[k] < len(g)):
        first, k = heads[0]
        at[k] = bisect_right(groups[k], heads[1][0], at[k]) if heads[1:] else len(groups[k])
        found[k].append((int(first), int(groups[k][at[k] - 1])))
    return found


def spelled(found: Runs) -> list[str]:
    return [f"{first}-{last}" if first < last else str(first) for first, last in found]


def listed(words: Sequence[str]) -> str:
    shown = words if len(words) <= 8 else [*words[:3], f"{len(words) - 4:,} more", words[-1]]
    return ", ".join(word[:40] for word in shown)
