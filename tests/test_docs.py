"""Every example in the manual runs: a page at a time, in order, in a folder of its own."""

import doctest
import re
import shlex
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from dpexact.cli import main
from dpexact.language.documents import read_document
from dpexact.verify.run import check_documents

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
FLAGS = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


def blocks(page):
    tokens = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    return [(token.info.split(), token.content) for token in tokens if token.type == "fence"]


def run_python(code, namespace):
    if ">>>" not in code:
        exec(code, namespace)
        return
    test = doctest.DocTestParser().get_doctest(code, namespace, "page", None, 0)
    report = []
    doctest.DocTestRunner(optionflags=FLAGS).run(test, out=report.append, clear_globs=False)
    namespace.update(test.globs)
    assert not report, "".join(report)


def run_console(session, capsys):
    for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", session, re.M):
        program, *arguments = shlex.split(command)
        if program == "cat":
            Path(arguments[0]).write_text(shown, encoding="utf-8")
            continue
        assert program == "dpexact"
        capsys.readouterr()
        with pytest.raises(SystemExit) as leaving:
            main(arguments)
        printed = "".join(capsys.readouterr())
        if shown:
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), printed
        else:
            assert not leaving.value.code, printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for tags, content in blocks(page):
        if tags == ["python"]:
            run_python(content, namespace)
        elif tags == ["console"]:
            run_console(content, capsys)
    if any(tags == ["dpexact"] for tags, _ in blocks(page)):
        document = read_document(page.read_text(encoding="utf-8"), page.name)
        results = check_documents([document])
        assert [r.step.text for r in results if r.outcome != "as stated"] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    inline = MarkdownIt().parse(page.read_text(encoding="utf-8"))
    tokens = [child for token in inline for child in token.children or ()]
    targets = [
        t.attrGet("href") or t.attrGet("src") for t in tokens if t.type in ("link_open", "image")
    ]
    files = [target.split("#")[0] for target in targets if "://" not in target]
    assert [file for file in files if not (page.parent / file).exists()] == []
