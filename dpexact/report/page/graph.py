"""What a theorem stands on, laid out like a railway: a row for each step, a track for each use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dpexact.model.results import Result
from dpexact.report.summary import HEADLINE

_LANE, _MARGIN, _MOST_WIDTH = 18, 12, 84  # pixels
_CHECKED = frozenset({"proved", "shown"})
_NOUNS = {"cited": "a citation", "argued": "an argument"}
_NOUNS |= {"undecided": "an undecided step", "refuted": "a refuted step"}


@dataclass(frozen=True)
class Node:
    """`below` holds the statuses of all the steps that this one stands on."""

    result: Result
    below: frozenset[str]
    x: float
    row: int

    @property
    def assumed(self) -> bool:
        return not self.below | {self.result.verdict.status} <= _CHECKED

    @property
    def basis(self) -> str:
        return " and ".join(noun for status, noun in _NOUNS.items() if status in self.below)


@dataclass(frozen=True)
class Edge:
    """It runs down the source's lane, then round a bend and across to the target."""

    source: Node
    target: Node
    is_branch: bool  # off a longer track from the same source


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: float


def theorems(results: Sequence[Result]) -> list[Result]:
    """The headline results or, with none, the labelled steps at the top of an argument."""
    labelled = [result for result in results if result.step.label]
    used = {label for result in results for label in result.parents}
    headlines = [result for result in labelled if _label(result).startswith(HEADLINE)]
    return headlines or [r for r in labelled if r.parents and _label(r) not in used]


def layout(theorem: Result, labelled: Mapping[str, Result]) -> Graph:
    """A use that a longer path implies gets no track of its own."""
    ancestors: dict[str, set[str]] = {}
    uses: dict[str, list[str]] = {}
    for label in _in_order(_label(theorem), labelled):
        parents = labelled[label].parents
        implied = set().union(*(ancestors[parent] for parent in parents))
        ancestors[label] = implied.union(parents)
        uses[label] = [parent for parent in parents if parent not in implied]
    lanes = _lanes(uses)
    pitch = min(_LANE, _MOST_WIDTH / (max(lanes) + 1))
    nodes = {}
    for row, (label, lane) in enumerate(zip(uses, lanes, strict=True), 1):
        below = frozenset(labelled[other].verdict.status for other in ancestors[label])
        nodes[label] = Node(labelled[label], below, round(_MARGIN + pitch * lane), row)
    links = [(parent, label) for label in uses for parent in uses[label]]
    last_use = dict(links)
    edges = [Edge(nodes[a], nodes[b], b != last_use[a]) for a, b in links]
    width = max(node.x for node in nodes.values()) + _MARGIN
    return Graph(list(nodes.values()), edges, width)


def _label(result: Result) -> str:
    return result.step.label or ""


def _in_order(top: str, labelled: Mapping[str, Result]) -> Iterator[str]:
    """Each step just after all that it uses, depth first, which keeps tracks short."""
    visited, stack = {top}, [(top, iter(labelled[top].parents))]
    while stack:
        label = next((label for label in stack[-1][1] if label not in visited), None)
        if label is None:
            yield stack.pop()[0]
        else:
            visited.add(label)
            stack.append((label, iter(labelled[label].parents)))


def _lanes(uses: Mapping[str, Sequence[str]]) -> list[int]:
    """A step holds the first free lane until the last step that uses it."""
    last_use = {parent: row for row, parents in enumerate(uses.values()) for parent in parents}
    held_until: dict[int, int] = {}
    lanes = []
    for row, label in enumerate(uses):
        lanes.append(next(lane for lane in range(row + 1) if held_until.get(lane, 0) <= row))
        held_until[lanes[-1]] = last_use.get(label, row)
    return lanes
