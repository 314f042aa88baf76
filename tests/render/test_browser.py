"""The page in headless Chromium."""

import json
import re

SIDEWAYS = "document.documentElement.scrollWidth - document.documentElement.clientWidth"
OPEN_ALL = "document.querySelectorAll('details').forEach(details => details.open = true)"
FONTS = "document.fonts.ready.then(fonts => [...fonts].map(font => font.status))"
BROKEN_LINKS = """[...document.querySelectorAll('a[href^="#"]')]
    .map(link => link.getAttribute('href').slice(1))
    .filter(id => id && !document.getElementById(id))"""
PROSE = """[...document.querySelectorAll('main')].map(main => {
    const copy = main.cloneNode(true);
    copy.querySelectorAll('code:not(.untypeset)').forEach(code => code.remove());
    return copy.textContent })[0]"""
CUT_OFF = """[...document.querySelectorAll('.statement, .display, .declarations')]
    .filter(box => box.scrollWidth > box.clientWidth + 1).map(box => box.textContent)"""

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
"""


def test_the_bundled_page(dpexact, visit, tmp_path):
    """One test, so that the proofs are checked once however the tests are shared out."""
    status, output, errors = dpexact("render", "--out", "proof.html", "--json")
    assert (status, errors) == (0, "")
    assert (tmp_path / "proof.html").stat().st_size < 2_000_000
    results = json.loads(output)["results"]
    page = visit(tmp_path / "proof.html")

    assert page.locator(".step .verdict").all_text_contents() == [r["status"] for r in results]
    theorems = [r["label"] for r in results if (r["label"] or "").startswith("theorem_")]
    assert page.locator(".graph li:last-child code").all_text_contents() == theorems != []
    assert page.locator(".plate").count() >= 6
    assert page.evaluate(FONTS) == ["loaded"] * 4
    assert re.findall(r".{0,30}[\\$].{0,30}", page.evaluate(PROSE)) == []
    assert page.evaluate(BROKEN_LINKS) == []
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(element => element.id)")
    assert len(ids) == len(set(ids))
    assert page.evaluate(CUT_OFF) == []

    for plate in page.locator(".plate:has(.slider)").all():
        plate.locator("input").press("End")
        assert plate.locator("output").inner_text() == "20"
        assert plate.locator("svg:visible").get_attribute("aria-label").startswith("M = 20")
    assert page.locator(".slider").count() == 2

    node = page.locator(".graph[open] a").first
    label = node.locator("code").inner_text()
    node.click()
    assert page.locator(".step:target .label").inner_text() == label
    assert 0 <= page.locator(".step:target").bounding_box()["y"] < 800

    page.evaluate(OPEN_ALL)
    assert page.evaluate(SIDEWAYS) == 0


def test_without_javascript(rendered, visit):
    page = visit(rendered(NOTES), java_script_enabled=False)
    assert page.locator(".plate svg:visible").get_attribute("aria-label").startswith("M = 3")
    assert page.locator("input:visible, button:visible").count() == 0
    counterexample = page.locator(".refuted .finding").first
    assert not counterexample.is_visible()
    page.locator(".refuted summary").click()
    assert counterexample.is_visible()
    assert page.evaluate(SIDEWAYS) == 0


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
    page.locator(".graph a").last.hover()
    assert page.locator(".graph a.lit code").all_text_contents() == ["hence"]
    page.locator(".exercise button").click()
    assert page.evaluate("getSelection().toString()").strip() == "let a > 0\nclaim a < ?"
