"""The page in headless Chromium and Firefox."""

import json
import re
from pathlib import Path

SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
FONTS = "document.fonts.ready.then(fonts => [...fonts].map(font => font.status))"
BROKEN_LINKS = """[...document.querySelectorAll('a[href^="#"]')]
    .map(link => link.getAttribute('href').slice(1))
    .filter(id => id && !document.getElementById(id))"""
PROSE = """[...document.querySelectorAll('main')].map(main => {
    const copy = main.cloneNode(true);
    copy.querySelectorAll('code:not(.untypeset)').forEach(code => code.remove());
    return copy.textContent })[0]"""
ON_A_PHONE = (Path(__file__).parent / "phone.js").read_text(encoding="utf-8")
WHOLE = {"width": 375, "sideways": 0, "cut": [], "tiny": [], "contents": True, "followed": True}

NOTES = r"""# Notes

An unbreakable $\frac{a+b+c+d+e+f+g+h+i+j+k+l+m+n+o+p+q+r+s+t+u+v+w}{2}$ fraction.

![Sticks](figure:stick)

```dpexact
let a, b > 0
X ~ Beta(a, b)
cite book: "A book."
argue hence from book: "So it is."
claim mean: E[X] = a/(a + b) using hence
refute wrong: Var[X] = a b/(a + b)^2
```

```exercise
let a > 0
claim a < ?
```

```exercise
let M > 0; u ~ Beta(1, M)
claim E[u] = ?
```

```solution
answer: 1/(M + 1)
Its shape over the total.
mistake: 1/M
The total counts both shapes.
```
"""


def in_firefox(firefox, page, script):
    """Its window cannot be as narrow as a phone, so the page stands in a frame."""
    frame = page.with_name("frame.html")
    frame.write_text(f'<iframe src="{page.name}" style="width:375px;height:600px;border:0">')
    firefox.navigate(frame.as_uri())
    firefox.switch_to_frame(0)
    firefox.timeout.script = 120
    return firefox.execute_script(f"return {script}", sandbox=None)


def test_the_bundled_page(dpexact, visit, firefox, tmp_path):
    """One test, so that the proofs are checked once however the tests are shared out."""
    status, output, errors = dpexact("render", "--out", "proof.html", "--json")
    assert (status, errors) == (0, "")
    assert (tmp_path / "proof.html").stat().st_size < 2_000_000
    results = json.loads(output)["results"]
    page = visit(tmp_path / "proof.html")

    assert page.locator(".step .verdict").all_text_contents() == [r["status"] for r in results]
    theorems = [r["label"] for r in results if (r["label"] or "").startswith("theorem_")]
    assert page.locator(".rows > a:last-of-type > code").all_text_contents() == theorems != []
    assert page.locator(".plate").count() >= 6
    assert page.evaluate(FONTS) == ["loaded"] * 4
    assert re.findall(r".{0,30}[\\$].{0,30}", page.evaluate(PROSE)) == []
    assert page.evaluate(BROKEN_LINKS) == []
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.locator(".exercise:has(.option.proved):has(.option.refuted)").count() == 25
    assert page.locator(".rows > a").count() == page.locator(".rows > a > .statement").count()
    unlinked = page.evaluate(PROSE.replace("code:not(.untypeset)", "code, a"))
    assert re.findall(r"[Ee]quations?\s\(\d\)", unlinked) == []

    for plate in page.locator(".plate:has(.slider)").all():
        plate.locator("input").press("End")
        assert plate.locator("output").inner_text() == "20"
        assert plate.locator("svg:visible").get_attribute("aria-label").startswith("M = 20")
    assert page.locator(".slider").count() == 2

    page.locator(".graph summary").first.click()
    node = page.locator(".graph[open] a").first
    label = node.locator("code").inner_text()
    node.click()
    assert page.locator(".step:target .label").inner_text() == label
    assert 0 <= page.locator(".step:target").bounding_box()["y"] < 800

    assert page.evaluate(ON_A_PHONE) == WHOLE
    if firefox:
        assert in_firefox(firefox, tmp_path / "proof.html", ON_A_PHONE) == WHOLE


def test_without_javascript(rendered, visit):
    page = visit(rendered(NOTES), java_script_enabled=False)
    assert page.locator(".plate svg:visible").get_attribute("aria-label").startswith("M = 3")
    assert page.locator(".slider:visible, .command button:visible").count() == 0
    counterexample = page.locator(".step .finding").first
    assert not counterexample.is_visible()
    page.locator(".refuted summary").click()
    assert counterexample.is_visible()
    assert page.evaluate(SIDEWAYS) == 0
    assert page.locator(".feedback:visible, .solution > p:visible").count() == 0
    page.locator(".option.refuted label").click()
    told = " ".join(page.locator(".feedback:visible").text_content().split())
    assert told.startswith("wrong The total counts both shapes.")
    assert told.endswith("At M = 1 the left side is 12 and the right side is 1.")
    page.locator(".option.proved label").click()
    assert page.locator(".feedback:visible .verdict").inner_text() == "right"
    page.locator(".solution > summary").click()
    assert page.get_by_text("Its shape over the total.").is_visible()
    page.locator(".contents").click()
    assert page.locator("nav a").first.is_visible()


def test_dark_on_screen_and_light_on_paper(rendered, visit):
    page = visit(rendered(NOTES), width=1280, color_scheme="dark")

    def lightness(selector, part):
        colour = page.locator(selector).first.evaluate(f"e => getComputedStyle(e).{part}")
        return sum(map(int, re.findall(r"\d+", colour)[:3])) / 3

    assert lightness("html", "backgroundColor") < 60 < 140 < lightness(".plate text", "fill")
    page.emulate_media(media="print")
    assert lightness("body", "color") < 60
    assert page.locator(".refuted .finding").first.is_visible()


def test_controls(rendered, visit):
    page = visit(rendered(NOTES), width=1280)
    page.keyboard.press("Tab")
    assert page.locator(":focus").inner_text() == "Skip to the text"
    assert page.locator(":focus").bounding_box()["y"] >= 0
    page.locator(".graph summary").click()
    page.locator(".graph a").last.hover()
    assert page.locator(".graph a.lit code").all_text_contents() == ["hence"]
    assert "So it is." in page.locator(".graph a.lit").inner_text()
    page.locator(".command button").first.click()
    copied = page.evaluate("getSelection().toString()")
    assert copied == 'dpexact exercise 1 --file notes.md "ANSWER"'


def test_brackets_are_as_tall_as_their_matrix(rendered, visit):
    page = visit(rendered(r"$$\begin{pmatrix} a \\ b \\ c \end{pmatrix}$$"))
    bracket, matrix = (page.locator(tag).first.bounding_box()["height"] for tag in ("mo", "mtable"))
    assert bracket > 0.9 * matrix


def test_a_derivation_is_an_aligned_chain_with_reasons(rendered, visit):
    source = "let a, b, c > 0; (X, Y, Z) ~ Dirichlet(a, b, c); let S = a + b + c\n"
    page = visit(rendered(source + "claim Var[X] = a (b + c)/(S^2 (S + 1))", name="v.dp"), 1280)
    page.locator(".step summary").first.click()
    links = page.locator(".grounds > .chain > .link")
    assert links.count() == links.locator("> .reason").count() >= 3
    assert len({link.bounding_box()["x"] for link in links.all()}) == 1
    assert "variance" in links.first.inner_text()
    assert links.first.locator(".rule").text_content() == "Var[X]=𝔼[X2]−𝔼[X]2"
    inner = links.locator(".link").first
    assert not inner.is_visible()
    links.locator("summary").first.click()
    assert inner.is_visible()
