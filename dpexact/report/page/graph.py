"""What a theorem stands on, laid out like a railway: a row for each step, a track for each use."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dpexact.model.results import Result
from dpexact.report.summary import HEADLINE

ROW = 28  # pixels
_LANE, _MARGIN, _MOST_WIDTH = 18, 11, 150


@dataclass(frozen=True)
class Node:
    result: Result
    x: float
    y: float


@dataclass(frozen=True)
class Edge:
    """A use of `source` by `target`. It is `assumed` if it passes on something unproved."""

    source: str
    target: str
    path: str
    assumed: bool


@dataclass(frozen=True)
class Graph:
    nodes: list[Node]
    edges: list[Edge]
    width: float
    height: float


def theorems(results: Sequence[Result]) -> list[Result]:
    """The headline results or, with none, the labelled steps at the top of an argument."""
    labelled = [result for result in results if result.step.label]
    used = {label for result in results for label in result.parents}
    headlines = [result for result in labelled if _label(result).startswith(HEADLINE)]
    return headlines or [r for r in labelled if r.parents and _label(r) not in used]


def layout(theorem: Result, labelled: Mapping[str, Result]) -> Graph:
    steps = list(_ancestry(theorem, labelled))
    lanes = _lanes(steps)
    pitch = min(_LANE, _MOST_WIDTH / (max(lanes) + 1))
    nodes = {
        _label(step): Node(step, round(_MARGIN + pitch * lane, 1), ROW * (row + 0.5))
        for row, (step, lane) in enumerate(zip(steps, lanes, strict=True))
    }
    edges = [
        Edge(parent, label, _track(nodes[parent], node), _is_assumed(labelled[parent]))
        for label, node in nodes.items()
        for parent in node.result.parents
    ]
    width = max(node.x for node in nodes.values()) + _MARGIN
    return Graph(list(nodes.values()), edges, width, ROW * len(steps))


def _label(result: Result) -> str:
    return result.step.label or ""


def _is_assumed(result: Result) -> bool:
    return bool(result.rests_on) or result.verdict.status not in ("proved", "shown")


def _ancestry(theorem: Result, labelled: Mapping[str, Result]) -> Iterator[Result]:
    """Each step just after all that it uses, depth first, which keeps tracks short."""
    seen, stack = {_label(theorem)}, [(theorem, iter(theorem.parents))]
    while stack:
        label = next((label for label in stack[-1][1] if label not in seen), None)
        if label is None:
            yield stack.pop()[0]
        else:
            seen.add(label)
            stack.append((labelled[label], iter(labelled[label].parents)))


def _lanes(steps: Sequence[Result]) -> list[int]:
    """A step holds the first free lane until the last step that uses it."""
    last_use = {parent: row for row, step in enumerate(steps) for parent in step.parents}
    held_until: dict[int, int] = {}
    lanes = []
    for row, step in enumerate(steps):
        lanes.append(next(lane for lane in range(row + 1) if held_until.get(lane, 0) <= row))
        held_until[lanes[-1]] = last_use.get(_label(step), row)
    return lanes


def _track(source: Node, target: Node) -> str:
    """Down the source's lane, then round a bend and across to the target."""
    start, reach = f"M{source.x:g} {source.y:g}", target.x - source.x
    if not reach:
        return f"{start}V{target.y:g}"
    bend = max(-12, min(12, reach))
    return f"{start}V{target.y - 12:g}q0 12 {bend:g} 12H{target.x:g}"
