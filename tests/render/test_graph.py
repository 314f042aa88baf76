"""The layout of dependency graphs."""

import random

import pytest

from dpexact.model.errors import Place
from dpexact.model.results import Result, Verdict
from dpexact.model.statements import Step
from dpexact.report.page.graph import layout, theorems


def result(label, *parents, status="proved"):
    return Result(Step("claim", Place("f"), "", label=label), Verdict(status), parents=parents)


def reached(start, parents):
    return {far for near in parents(start) for far in {near} | reached(near, parents)}


def test_which_steps_get_a_graph():
    steps = [result("a"), result("b", "a"), result("c", "b"), result("alone"), result(None, "a")]
    assert theorems(steps) == [steps[2]]
    headline = result("theorem_one", "a")
    assert theorems([*steps, headline]) == [headline]


@pytest.mark.parametrize("seed", range(30))
def test_the_picture_tells_the_real_graph(seed):
    rng, steps = random.Random(seed), {}
    for label in "abcdefghijklm":
        parents = rng.sample(list(steps), min(len(steps), rng.randint(label == "m", 3)))
        steps[label] = result(label, *parents, status=rng.choice(["proved"] * 4 + ["cited"]))
    graph = layout(steps["m"], steps)

    def drawn(label):
        return [e.source.result.step.label for e in graph.edges if e.target.result is steps[label]]

    assert len(graph.nodes) == len(reached("m", lambda label: steps[label].parents)) + 1
    for node in graph.nodes:
        real = reached(node.result.step.label, lambda label: steps[label].parents)
        assert reached(node.result.step.label, drawn) == real
        cites = any(steps[label].verdict.status == "cited" for label in real)
        assert node.basis == ("a citation" if cites else "")
    for edge in graph.edges:
        top, bottom = edge.source, edge.target
        assert top.row < bottom.row
        assert not any(node.x == top.x and top.row < node.row < bottom.row for node in graph.nodes)
