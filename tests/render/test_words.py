import pytest

from dpexact.report.page.words import with_scripts


@pytest.mark.parametrize(
    ("words", "html"),
    [
        ("θⱼ ∼ F₀.", "<var>θ</var><sub><var>j</var></sub> ∼ <var>F</var><sub>0</sub>."),
        ("(1/2)ᴺ⁻¹", "(1/2)<sup><var>N</var>−1</sup>"),
        ("A DP is a law, i.i.d. by Lévy’s rule", "A DP is a law, i.i.d. by Lévy’s rule"),
        ("Beta(1, 2)", "Beta(1,\u00a02)"),
        ("a₁ <b>", "<var>a</var><sub>1</sub> &lt;<var>b</var>&gt;"),
    ],
)
def test_plain_mathematics_is_set(words, html):
    assert with_scripts(words) == html
