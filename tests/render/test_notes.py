"""A teacher's own notes: pictures, tables, LaTeX's displays, footnotes and exercises."""

import json
import re
from base64 import b64encode
from html import unescape

import pytest
from PIL import Image

SVG = '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 1 1"><circle r="1"/></svg>'
EXERCISE = "```exercise\nlet M > 0; u ~ Beta(1, M)\nclaim E[1 - u] = ?\n```\n"
SOLUTION = "```solution\nanswer: {}\nSee *why*.\n\nmistake: {}\nThat is $u$.\n```\n"


def words(html):
    return " ".join(unescape(re.sub(r"<[^>]*>", "", html)).split())


@pytest.fixture
def render(dpexact, tmp_path):
    """Renders notes in a folder of their own, and gives the chapter's HTML and the warnings."""
    (tmp_path / "course").mkdir()

    def run(source, name="notes.md", status=0):
        (tmp_path / "course" / name).write_text(source, encoding="utf-8")
        code, _, errors = dpexact("render", f"course/{name}", "--out", "page.html")
        assert code == status, errors
        page = "" if code else (tmp_path / "page.html").read_text(encoding="utf-8")
        chapter = page.partition("</h1>")[2].partition("</article>")[0]
        return chapter, [line for line in errors.splitlines() if "nothing is checked" not in line]

    return run


@pytest.mark.parametrize("kind", ["png", "jpeg", "gif", "webp"])
@pytest.mark.parametrize(
    "source",
    [
        "![A cat](<my cat.{}>)",
        "See ![](my%20cat.{}){{width=50%}}.",
        '<p align="center"><img src="my cat.{}" width="80"></p>',
    ],
)
def test_a_picture_is_embedded(render, tmp_path, kind, source):
    path = tmp_path / "course" / f"my cat.{kind}"
    Image.new("RGB", (3, 2), "red").save(path)
    html, warnings = render(source.format(kind))
    assert f'<img src="data:image/{kind};base64,{b64encode(path.read_bytes()).decode()}"' in html
    assert warnings == [] and "width" not in words(html)


def test_a_picture_attached_to_a_notebook(render):
    attached = {"a.svg": {"image/svg+xml": b64encode(SVG.encode()).decode()}}
    cell = {"cell_type": "markdown", "source": "![](attachment:a.svg)", "attachments": attached}
    html, _ = render(json.dumps({"cells": [cell]}), "notes.ipynb")
    assert f"data:image/svg+xml;base64,{attached['a.svg']['image/svg+xml']}" in html


@pytest.mark.parametrize(
    "source, cause",
    [
        ("lost.png", "there is no file"),
        ("notes.md", "no PNG"),
        ("https://a.invalid/a.png", "loads"),
    ],
)
def test_what_is_no_picture_is_named(render, source, cause):
    html, [warning] = render(f"\n![x]({source})")
    assert "<img" not in html and "notes.md:2" in warning and cause in warning


def test_a_chapter_of_prose_alone(dpexact, tmp_path):
    (tmp_path / "a.md").write_text("# Preface\nWords.")
    (tmp_path / "b.dp").write_text("claim 1 < 2")
    assert dpexact("render", "a.md", "b.dp", "--out", "page.html")[::2] == (0, "")
    assert "<p>Words.</p>" in (tmp_path / "page.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "row, cells",
    [
        ("| $P(A | B)$ | x |", ["P(A|B)", "x"]),
        (r"\(|a|\) | `E[X | Y]`", ["|a|", "E[X | Y]"]),
        (r"| $P(A \| B)$ | x |", ["P(A|B)", "x"]),
        ("|US$|EU$|", ["US$", "EU$"]),
    ],
)
def test_a_bar_in_a_table(render, row, cells):
    html, warnings = render(f"{row}\n|---|:-:|\n{row}")
    assert [*map(words, re.findall("<t[hd][ >].*?</t[hd]>", html, re.S))] == cells * 2
    assert warnings == []


def test_a_row_that_loses_a_cell_is_named(render):
    assert "notes.md:3: this row has more cells" in render("| a |\n|---|\n| b | c |")[1][0]


@pytest.mark.parametrize(
    "source, shown",
    [
        (r"Let \(a_1 * b_1\), as in \[12\].", "Let a1∗b1, as in [12]."),
        ("So\n\\[\nx\n+ y\n\\]\nholds.", "So x+y holds."),
        (r"So \[x^2\] and $`y_1`$.", "So x2 and y1."),
        ("```math\nx - y\n```", "x−y"),
        ("\\begin{equation}\nx\n- y\n\\end{equation}", "x−y(1)"),
        (r"\begin{equation*} x \end{equation*}", "x"),
        (r"\begin{align} a &= b \\ &= c \nonumber \\ d &< e \end{align}", "a=b(1)=cd<e(2)"),
        (r"\begin{equation}\begin{split} a &= b \\ &= c \end{split}\end{equation}", "a=b=c(1)"),
        (r"\begin{eqnarray*} a &=& b \end{eqnarray*}", "a=b"),
        (r"$$f = \begin{cases} 1 & x \\ 0 & y \end{cases} \tag{7a}$$", "f={1x0y(7a)"),
    ],
)
def test_each_way_to_write_mathematics(render, source, shown):
    html, warnings = render(source)
    assert (words(html).replace(" ", ""), warnings) == (shown.replace(" ", ""), [])


@pytest.mark.parametrize(
    "reference, shown",
    [
        (r"\eqref{eq-b}", "(2)"),
        (r"$\ref{eq-b}$", "2"),
        ("@eq-b", "Equation 2"),
        ("eq.\n(2)", "(2)"),
    ],
)
def test_a_reference_links_to_a_later_equation(render, reference, shown):
    html, _ = render(f"See {reference}\n\n$$a \\label{{a}}$$\n\n$$b$$ {{#eq-b}}")
    [(anchor, text)] = re.findall('<a href="#(.*?)">(.*?)</a>', html)
    assert text == shown and f'id="{anchor}">(2)<' in html


def test_footnotes(render):
    html, warnings = render("One[^a] two^[Short.]\n\n[^a]: Long, with $x$.\n\nEnd.")
    assert (words(html), warnings) == ("One1 two2 End. Long, with x. ↑ Short. ↑", [])
    assert set(re.findall('href="#(.*?)"', html)) == set(re.findall('id="(.*?)"', html))


@pytest.mark.parametrize(
    "source, cause",
    [
        (r"\eqref{lost}", "no equation has the label lost"),
        ("a[^lost]", "[^lost] has no text"),
        (r"\begin{tikzcd} a \end{tikzcd}", "tikzcd is not a known environment"),
    ],
)
def test_what_stays_raw_is_named(render, source, cause):
    [warning] = render(f"\n{source}")[1]
    assert "notes.md:2" in warning and cause in warning


@pytest.mark.parametrize("is_apart", [False, True])
def test_an_exercise_offers_its_answer_among_the_mistakes(render, tmp_path, is_apart):
    solution = SOLUTION.format("M/(M + 1)", "1/(M + 1)")
    if is_apart:
        (tmp_path / "course/solutions").mkdir()
        (tmp_path / "course/solutions/notes.md").write_text(solution)
    html, _ = render(EXERCISE + solution * (not is_apart))
    assert "𝔼[1−u]=?" in words(html) and "<em>why</em>" in html and "answer:" not in html
    assert sorted(map(words, re.findall("<label>.*?</label>", html))) == ["1M+1", "MM+1"]
    assert "That is u. Counterexample. At M = 2 the left side is 23" in words(html)


@pytest.mark.parametrize(
    "source, message",
    [
        (EXERCISE + SOLUTION.format("1/2", "1/M"), "notes.md:6: this answer is wrong"),
        (EXERCISE + SOLUTION.format("M/(M + 1)", "1 - 1/(M + 1)"), "notes.md:9: this mistake is"),
        (EXERCISE + SOLUTION.format("M/(M + 1)", "N"), "notes.md:9: in the exercise"),
        (EXERCISE + "```solution\nmistake: 1\n```", "has one `answer:` line"),
        (SOLUTION.format(1, 2), "this solves no exercise"),
    ],
)
def test_a_solution_is_checked(render, source, message):
    assert message in render(source, status=2)[1][0]


@pytest.mark.parametrize(
    "claim, told",
    [
        ("independent(X, Y)", "the moment 𝔼[XY] is 112, but 𝔼[X]𝔼[Y] is 19."),
        ("same_law(X, X + Y)", "the moment 𝔼[X] is 13, but 𝔼[X+Y] is 23."),
        ("(X, Y, Z)/2 + (0, 1/2, 0) ~ Dirichlet(1, 4, 1)", "the moment 𝔼[(X2+0)2] is 124, but"),
        ("coin({1}) | flip = 1 ~ Beta(1, 1)", "the moment 𝔼[coin({1})∣flip=1] is 34, but its"),
    ],
)
def test_a_counterexample_is_mathematics_in_the_claims_own_names(render, claim, told):
    model = "(X, Y, Z) ~ Dirichlet(1, 1, 1); coin ~ DP((delta(0) + delta(1))/2); flip ~ coin"
    html, _ = render(f"{model}\nrefute {claim}", "notes.dp")
    assert told[1:] in words(html)


def test_a_name_bound_on_one_side_is_kept_on_the_other(render):
    claim = "claim integral(x, simplex(x, y)) = integral(x, x = 0..1) = integral(1 - y, y = 0..1)"
    assert "=∫01xdx=∫01(1−y)dy" in words(render(claim, "notes.dp")[0])
