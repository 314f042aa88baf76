import os
import shutil
import socket
import warnings

import pytest

from dpexact.cli import main

OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture
def dpexact(capsys, tmp_path, monkeypatch):
    """Runs a command in an empty folder, and gives its status, output and errors."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        with pytest.raises(SystemExit) as leaving:
            main([*map(str, arguments)])
        return leaving.value.code, *capsys.readouterr()

    return run


@pytest.fixture
def rendered(dpexact, tmp_path):
    """Renders a document, and gives the page's path."""

    def render(source, status=0, name="notes.md"):
        (tmp_path / name).write_text(source, encoding="utf-8")
        code, _, errors = dpexact("render", name, "--out", "page.html")
        assert code == status, errors
        return tmp_path / "page.html"

    return render


def installed(name):
    program = os.environ.get(name.upper()) or shutil.which(name) or shutil.which(f"{name}-esr")
    if program is None:
        warnings.warn(f"no {name} on PATH: the page is not tested in it", stacklevel=1)
    return program


@pytest.fixture
def firefox(tmp_path):
    """Firefox with no network, or None. Playwright cannot drive a stock build."""
    if (program := installed("firefox")) is None:
        yield None
        return
    from marionette_driver.marionette import Marionette

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    driver = Marionette(
        app="fxdesktop",
        bin=program,
        port=port,
        headless=True,
        app_args=["--offline"],
        prefs={"network.dns.disabled": True, "ui.useOverlayScrollbars": 1},
        gecko_log=str(tmp_path / "firefox.log"),
    )
    try:
        driver.start_session()
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture(scope="module")
def browser():
    program = installed("chromium") or pytest.skip("no chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def visit(browser):
    """Opens a local page. The test fails if the page complains, or asks for anything."""
    pages, troubles = [], []

    def open_page(path, width=375, **options):
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True, **options)
        pages.append(page)
        page.on("console", lambda message: troubles.append(message.text))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("request", lambda sent: sent.url == path.as_uri() or troubles.append(sent.url))
        page.goto(path.as_uri())
        return page

    yield open_page
    for page in pages:
        page.close()
    assert troubles == []
