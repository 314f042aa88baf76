"""The figures' numbers against SciPy and simulation, and the plots of the commands."""

import json
from pathlib import Path

import numpy as np
import pytest
from matplotlib import pyplot
from matplotlib.figure import Figure
from scipy import stats

from dpexact.audit import audit
from dpexact.model.errors import InputError
from dpexact.report import figures


@pytest.fixture
def ax():
    return Figure().add_subplot()


def test_stick_breaks_at_the_beta_quantiles(ax):
    shares = 1 - (1 - np.random.default_rng(1).random(4)) ** (1 / 2.5)
    figures.stick(2.5, breaks=4, seed=1, ax=ax)
    widths = [np.ptp(path.vertices[:, 0]) for path in ax.collections[-1].get_paths()]
    assert widths == pytest.approx(shares * np.r_[1, np.cumprod(1 - shares)[:-1]])


def test_truncation_is_the_simulated_error(ax):
    bound, remainder, error = (line.get_ydata() for line in figures.truncation(2, 0.3, ax=ax).lines)
    assert remainder == pytest.approx((2 / 3) ** np.arange(21))
    assert bound == pytest.approx(2 * np.array(remainder))
    rng = np.random.default_rng(0)
    left = np.prod(1 - rng.beta(1, 2, (3, 100_000)), axis=0)
    gap = abs(np.subtract(*rng.beta(0.6, 1.4, (2, 100_000))))
    assert error[3] == pytest.approx(np.mean(left * gap), rel=0.02)


def test_triangle_contours_are_levels_of_the_density(ax):
    figures.triangle((2, 3, 7), ax=ax)
    for contours in ax.collections[2:]:
        x, y = contours.get_paths()[0].vertices.T
        third = y / np.sqrt(3) * 2
        parts = np.array([1 - x - third / 2, x - third / 2, third])
        density = stats.dirichlet.pdf(parts, [2, 3, 7])
        assert np.median(density) == pytest.approx(np.exp(contours.levels[0]), rel=0.03)
    assert len(ax.collections) == 6


def test_both_sides_have_the_beta_law(ax):
    figures.self_similarity(5, "3/10", ax=ax)
    law, (heights, edges, _) = stats.beta(1.5, 3.5), ax.patches[0].get_data()
    assert ax.lines[0].get_ydata() == pytest.approx(law.pdf(ax.lines[0].get_xdata()))
    assert heights * np.diff(edges) == pytest.approx(np.diff(law.cdf(edges)), abs=0.004)


def test_a_new_atom_keeps_the_total_mass(ax):
    before, after, atom = (line.get_ydata() for line in figures.new_atom(ax=ax).lines)
    assert after == pytest.approx((1 - atom[0]) * before)
    assert after.sum() + atom[0] == pytest.approx(1, abs=0.01)


def test_draws_vary_as_a_dirichlet_process(ax):
    halves = [np.interp(0.5, *line.get_data()) for line in figures.draws(4, count=400, ax=ax).lines]
    assert stats.kstest(halves[:-1], stats.beta(2, 2).cdf).pvalue > 0.01


def test_coins_run_from_pooled_to_alone(ax):
    concentrations, chances = figures.coins(ax=ax).lines[0].get_data()
    assert [chances[0], chances[-1]] == pytest.approx([70.5 / 100, 0.5 / 10], abs=1e-3)
    assert 0.0505357 < np.interp(1, concentrations, chances) < 0.0505358


@pytest.mark.parametrize(
    "draw, arguments",
    [
        (figures.stick, {"M": -1}),
        (figures.stick, {"breaks": 0}),
        (figures.truncation, {"p": 2}),
        (figures.truncation, {"breaks": 10**6}),
        (figures.draws, {"M": 1e9}),
        (figures.triangle, {"alpha": (1, 2)}),
        (figures.triangle, {"alpha": (1, 2, -1)}),
        (figures.self_similarity, {"M": "many"}),
        (figures.self_similarity, {"p": 1}),
    ],
)
def test_bad_arguments(draw, arguments, ax):
    with pytest.raises(InputError, match=rf"\b{next(iter(arguments))}\b"):
        draw(**arguments, ax=ax)


def test_the_audit_plot_shows_the_part_at_fault(ax):
    rows = np.random.default_rng(0).dirichlet([2, 3, 5], 4000)[:, [0, 2, 1]]
    result = audit(rows, "Dirichlet(2, 3, 5)")
    figures.audit(result, ax=ax)
    assert any(ax.get_title("left").startswith(finding.part) for finding in result.findings)
    assert sum(ax.lines[0].get_ydata()) == 4000


def test_audit_plot_option(dpexact, tmp_path):
    np.save(tmp_path / "draws.npy", np.random.default_rng(0).beta(2, 3, 2000))
    status, output, _ = dpexact("audit", "draws.npy", "--law", "Beta(3, 2)", "--plot", "a.png")
    assert status == 1 and output.startswith("FAIL")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")


def test_check_plot_option(dpexact, tmp_path):
    (tmp_path / "a.dp").write_text('X ~ Beta(1, 2); claim off: E[X] = 1/2; cite c: "A book."')
    status, output, _ = dpexact("check", "a.dp", "--simulate", "--json", "--plot", "a.svg")
    assert status == 1 and json.loads(output)["results"][0]["simulation"]["estimates"]
    assert "off: refuted" in (tmp_path / "a.svg").read_text(encoding="utf-8")
    for name, fix in (("a.dp", ".png"), ("no/a.png", "make it")):
        status, output, errors = dpexact("check", "a.dp", "--plot", name)
        assert (status, output) == (2, "") and fix in errors


def test_the_tutorial_runs(tmp_path, monkeypatch):
    """Its cell magic runs in tests/api/test_magic.py."""
    notebook = json.loads((Path(__file__).parents[2] / "docs/tutorial.ipynb").read_text("utf-8"))
    monkeypatch.chdir(tmp_path)
    pyplot.switch_backend("agg")
    names = {}
    for cell in notebook["cells"]:
        if cell["cell_type"] == "code" and not cell["source"][0].startswith("%"):
            exec("".join(cell["source"]), names)
    assert names["wrong"].status == "refuted" and names["report"].ok and not names["result"].ok
    assert len(pyplot.get_fignums()) == 3
    pyplot.close("all")
