"""Every dpexact block of a document is read, or named in an error."""

import json
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dpexact as dp
from dpexact.language.documents import read_document, read_question
from dpexact.model.errors import InputError

FILES = Path(__file__).parent / "files"
FIRST = "```dpexact\nlet a > 0\nclaim a > 0\n```\n\n"
CLAIM = "claim a = 2"

READ = [
    *(
        f"```{tag}\n{CLAIM}\n```"
        for tag in [
            "{#lst-var .dpexact}",
            ' {#x .numberLines .dpexact startFrom="100"}',
            '{lst-cap="A } and a .python" .dpexact}',
            "{dpexact}",
            "{{dpexact}}",
            "{=dpexact}",
            "{dpexact my-label, echo=FALSE, fig.cap='x'}",
            "{r label, engine='dpexact'}",
            "{code-block} dpexact",
            "{code} dpexact",
            "{code-cell} dpexact",
            "language-dpexact",
            "dpexact=",
            "dpexact{1,3}",
            'dpexact title="claim a = 1"',
        ]
    ),
    f"```{{dpexact}}\n#| label: lst-x\n#| eval: false\n{CLAIM}\n```",
    f"```{{code-block}} dpexact\n:caption: A claim\n:linenos:\n\n{CLAIM}\n```",
    f"```{{code-block}} dpexact\n---\ncaption: |\n  Two\n  lines\n---\n{CLAIM}\n```",
    f"```{{code-block}}\n:language: dpexact\n{CLAIM}\n```",
    f"```{{python}}\n#| echo: true\n%%dpexact\n{CLAIM}\n```",
    f"```{{code-cell}} ipython3\n:tags: [hide-input]\n\n%%dpexact --recheck\n{CLAIM}\n```",
    f":::{{code-block}} dpexact\n:name: x\n{CLAIM}\n:::",
    f"::: dpexact\n{CLAIM}\n:::",
    f"::: {{.dpexact}}\n```dpexact\n{CLAIM}\n```\n:::",
    f"::::{{tab-set}}\n:::{{tab-item}} One\n```dpexact\n{CLAIM}\n```\n:::\n::::",
    f"::::{{note}}\n:::{{dpexact}}\n{CLAIM}\n:::\n::::",
    f"````{{prf:theorem}} Title\n:label: t\n\n# Aside\n```dpexact\n{CLAIM}\n```\n````",
    f"`````{{tab-set}}\n````{{tab-item}} A\n```{{code}} dpexact\n{CLAIM}\n```\n````\n`````",
    f"```{{note}}\n~~~dpexact\n{CLAIM}\n~~~\n```",
    f"```{{note}}\n:::{{dpexact}}\n{CLAIM}\n:::\n```",
    f"::: {{#thm-x}}\n# A name\n:::\n::: callout-note\n# Note\n```dpexact\n{CLAIM}\n```\n:::",
    f"> [!NOTE]\n> > ```dpexact\n> > {CLAIM}\n> > ```",
    f"- > 1. ```{{.dpexact}}\n  >    {CLAIM}\n  >    ```",
    f"{'- ' * 40}```dpexact\n{'  ' * 40}{CLAIM}\n{'  ' * 40}```",
    f"```dpexact\n# a remark\u2028{CLAIM}\n```",
]
NAMED = [
    *(
        f"```{tag}\n{CLAIM}\n```"
        for tag in [
            "{dpexcat}",
            "{#id .dpexat}",
            "{code-block} dp-exact",
            "dp exact",
            "{r dpexact}",
            "{code-blok} dpexact",
            "dpexact_claims",
            "dpe\u200bxact",
            "dp",
            "",
        ]
    ),
    f":::{{dpexcat}}\n{CLAIM}\n:::",
    f":::{{code-blok}} dpexact\n{CLAIM}\n:::",
    f"```dpexact {CLAIM}\n```",
    f"```dpexact {CLAIM}```",
    f"``dpexact\n{CLAIM}\n``",
    f"'''dpexact\n{CLAIM}\n'''",
    f"So: ```dpexact\n{CLAIM}\n```",
    f"Term\n:   ```{{#id .dpexact}}\n    {CLAIM}\n    ```",
    f"!!! note\n\n    ```dpexact\n    {CLAIM}\n    ```",
    f"<div>\n```{{code-block}} dpexact\n{CLAIM}\n```\n</div>",
    f"> ```dpexact\n{CLAIM}\n> ```",
    f"- ```dpexact\n{CLAIM}\n  ```",
    f"<!-- never closed\n\n```dpexact\n{CLAIM}\n```",
    f"````python\nnever closed\n\n```dpexact\n{CLAIM}\n```",
    f"```{{python}}\nimport os\n%%dpexact\n{CLAIM}\n```",
    f"```{{python}}\n%%dpexcat\n{CLAIM}\n```",
    f"```{{eval-rst}}\n.. code-block:: dpexact\n\n   {CLAIM}\n```",
    f"{{% highlight dpexact %}}\n{CLAIM}\n{{% endhighlight %}}",
    f'<pre><code class="language-dpexact">\n{CLAIM}\n</code></pre>',
    f"{'- ' * 60}```dpexact\n{'  ' * 60}{CLAIM}\n{'  ' * 60}```",
    "```{literalinclude} more.dp\n:language: dpexact\n```",
    '```{dpexact, file="more.dp"}\n```',
    "::: {.callout-note}\n# Never closed",
]
SKIPPED = [
    f"```text\n{CLAIM}\n```",
    f"```exercise\n{CLAIM}\n```",
    f"````{{code-block}} markdown\n```dpexact\n{CLAIM}\n```\n````",
    f":::{{code-block}} markdown\n```dpexact\n{CLAIM}\n```\n:::",
    f"````\n```dpexact\n{CLAIM}\n```\n````",
    f"````md\n```python\n%%dpexact\n{CLAIM}\n```\n````",
    "```{r dpexact, echo=FALSE}\nsystem('dpexact check')\n```",
    '```{.python filename="dpexact"}\n%load_ext dpexact\n```',
    "```latex\n%dpexact let a > 0\n```",
    "```{admonition} dpexact\nIt checks claims.\n```",
    "::: {.callout-note title='dpexact'}\nText\n:::",
    "Write ```` ```dpexact ```` or `%%dpexact`, and ```dpexact will do.",
    "``dpexact`` is a command.\n\n% dpexact is named in this comment",
]


@pytest.mark.parametrize("name", ["notes.md", "<stdin>"])
@pytest.mark.parametrize("block", READ)
def test_a_block_is_read_at_its_place(block, name):
    source = FIRST + block
    _, step = read_document(source, name).steps
    assert source.split("\n")[step.place.line - 1][step.place.column - 1 :] == CLAIM


@pytest.mark.parametrize("block", NAMED)
def test_a_block_that_is_not_read_is_named(block):
    with pytest.raises(InputError) as caught:
        read_document(FIRST + block, "notes.md")
    assert caught.value.place.line > FIRST.count("\n")


@pytest.mark.parametrize("block", SKIPPED)
def test_other_text_is_left_alone(block):
    assert len(read_document(f"{FIRST}{block}\n\n{FIRST}", "notes.md").steps) == 2


WRAPPERS = [
    lambda text: "\n".join(f"> {line}" for line in text.split("\n")),
    lambda text: "- " + text.replace("\n", "\n  "),
    lambda text: "    " + text.replace("\n", "\n    "),
    lambda text: f"``````{{note}}\n{text}\n``````",
    lambda text: f"::: {{.aside}}\n{text}\n:::",
    lambda text: f"<details>\n{text}\n</details>",
    lambda text: f"Prose\n{text}",
    lambda text: f"$$\n{text}",
]


@settings(max_examples=400)
@given(st.sampled_from(READ), st.lists(st.sampled_from(WRAPPERS), max_size=4))
def test_no_nesting_hides_a_claim(block, wrappers):
    for wrap in wrappers:
        block = wrap(block)
    try:
        assert len(read_document(FIRST + block, "notes.md").steps) == 2
    except InputError as error:
        assert error.place.line > FIRST.count("\n")


def test_tabs_end_each_other_but_not_their_section():
    tabs = "".join(f"# Tab\n```dpexact\nassume a > {n}\nshow a\n```\n" for n in (1, 2))
    steps = read_document(f"# A\n{FIRST}::: panel-tabset\n{tabs}:::", "n.qmd").steps
    assert [len(step.assumptions) for step in steps] == [0, 1, 1]


def test_a_dp_file_with_a_fence_loses_no_claim():
    with pytest.raises(InputError, match="n.dp:6:1: a claim stands outside"):
        read_document(FIRST + CLAIM, "n.dp")


@pytest.mark.parametrize(
    ("name", "statuses"),
    [
        ("pandoc-id.md", ["proved", "refuted"]),
        ("myst-code-block.md", ["proved", "refuted"]),
        ("ten-nested-lists.md", ["proved", "refuted", "refuted"]),
        ("quarto-callout.qmd", ["proved", "proved"]),
        ("notebook.ipynb", ["proved"]),
    ],
)
def test_files_that_are_read(name, statuses):
    assert [result.status for result in dp.run(FILES / f"check-{name}").results] == statuses


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("quarto-typo.qmd", ":6:1: this block is tagged `dpexcat`"),
        ("wikipedia.dp", ":4:17: unknown name `αβ`; did you mean α β"),
        ("decimal-commas.dp", ":1:15: is `0,5` one number or two"),
    ],
)
def test_files_that_get_a_question(name, words):
    with pytest.raises(InputError, match=words):
        dp.run(FILES / f"check-{name}")


@pytest.mark.parametrize(
    "claim",
    [
        "var\u2061(X) = α\u2062β/((α+β)²(α+β+1))",
        "E \u2061 [ ln \u2061 ( X ) ] = ψ ( α ) − ψ ( α + β )",
        "𝔼[X] = \u2060𝛼/(𝛼 + 𝛽)\u2060",
        "E[½ X] = 1⁄2 ∙ α/(α + β)",
        "1/½ = 2",
    ],
)
def test_pasted_mathematics(claim):
    assert dp.run(f"let α, β > 0; X ∼ Beta(α, β); claim {claim}").ok


@pytest.mark.parametrize(
    ("question", "words"),
    [
        ("X ~ Dirichlet(2, 1,5); X", "one number or two"),
        ("X ~ Dirichlet(1,0,05); X", "one number or two"),
        ("max(0,5, 2)", "one number or two"),
        ("X ~ Dirichlet(0,5; 1,5)", "decimal points"),
        ("1½", "unexpected `½`"),
        ("W ~ Wishart(3, 1); W", "`Wishart` is not supported: there are no matrices"),
        ("trace(2)", "not supported: there are no matrices"),
        ("[[1, 2], [3, 4]]", "matrices are not supported"),
        ("let A matrix; A", "no matrices"),
        ("X ~ LogNormal(0, 1); X", "not supported"),
        ("X ~ Skellam(1, 1); X", "no law of that name is supported"),
        ("besselj(0, 1)", "no function of that name is supported"),
        ("X ~ Dirichelt(1, 1); X", "did you mean Dirichlet"),
    ],
)
def test_what_is_ambiguous_or_unsupported_says_so(question, words):
    with pytest.raises(InputError, match=words):
        read_question(question)


@pytest.mark.parametrize("items", ["1,2,3", "0,5", "1,2,3, 4", "1/2,1/2, 1", "0.5,1, 2"])
def test_commas_that_part_numbers(items):
    (step,) = read_question(f"({items})").steps
    assert len(step.term.args) == items.count(",") + 1


def notebook(*cells):
    listed = [{"cell_type": kind, "source": text.splitlines(True)} for kind, text in cells]
    return json.dumps({"cells": listed, "nbformat": 4})


def test_a_notebook_is_one_document_whose_places_name_cells(tmp_path):
    path = tmp_path / "n.ipynb"
    cells = [
        ("raw", "---\ntitle: x\n---"),
        ("markdown", f"# A\n{FIRST}"),
        ("code", f'%load_ext dpexact\nnotes = """\n{FIRST}"""'),
        ("code", f"\n%%dpexact\n{CLAIM}"),
    ]
    path.write_text(notebook(*cells))
    found = [(r.file, r.cell, r.line, r.status) for r in dp.run(path).results]
    assert found == [(str(path), 2, 4, "proved"), (str(path), 4, 3, "refuted")]


@pytest.mark.parametrize(
    ("source", "words"),
    [
        (notebook(("code", "%%dpexact\nshow  q")), "n.ipynb:cell 1:2:7: unknown name"),
        (notebook(("code", "# why\n%%dpexact\nshow 1")), "cell 1:2:1: .* first line of its cell"),
        (notebook(("code", "%%dpexcat\nshow 1")), "cell 1:1:1: .*spell it %%dpexact"),
        (notebook(("code", "%dpexact claim 1 = 2")), "cell 1:1:1: "),
        (notebook(("code", "%%dpexact claim 1 = 2\nshow 1")), "cell 1:1:1: a claim stands"),
        (notebook(("code", "1")), "start a cell with %%dpexact"),
        ('{"cells": [\n<<<<<<< HEAD', "n.ipynb:2:1: this is not JSON"),
        ('{"worksheets": []}', "format 4"),
        ('{"cells": [{"source": 1}]}', "cell 1: this cell lacks"),
    ],
)
def test_bad_notebooks(source, words):
    with pytest.raises(InputError, match=words):
        read_document(source, "n.ipynb")


def test_the_outputs_of_a_notebook_do_not_count_towards_its_size():
    cell = {"cell_type": "code", "source": "%%dpexact\nshow 1", "outputs": ["x" * 6_000_000]}
    assert len(read_document(json.dumps({"cells": [cell]}), "n.ipynb").steps) == 1
