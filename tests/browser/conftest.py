"""Fixtures that open a report in a browser.

Chromium is looked for on the PATH, unless COREF_SPARK_TEST_BROWSER names a Chromium or a Firefox.
"""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from coref_spark.views import report
from coref_spark.views.report import choosing
from tests.support.commands import EXAMPLE
from tests.support.inspecting import run_command

BROWSERS = ("chromium", "chromium-browser", "google-chrome")


@pytest.fixture(scope="package", autouse=True)
def few_questions():
    """Explaining them takes most of the time of a small report."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(report, "QUESTIONS", 20)
        yield


@pytest.fixture(scope="package")
def downloads(tmp_path_factory):
    return tmp_path_factory.mktemp("downloads")


@pytest.fixture(scope="package")
def browser(downloads):
    path = os.environ.get("COREF_SPARK_TEST_BROWSER") or next(filter(None, map(shutil.which, BROWSERS)), None)
    if path is None:
        pytest.skip("no Chromium on the PATH")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        if "firefox" in path:
            yield playwright.firefox.launch(executable_path=path, channel="moz-firefox", downloads_path=downloads)
        else:
            yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def visit(browser, downloads, tmp_path):
    """Opens a report offline, and afterwards checks that it raised no error and asked for nothing."""
    context, faults = browser.new_context(offline=True), []

    def opened(run, section="", *options, first=""):
        out = run if run.suffix == ".html" else tmp_path / f"{run.name}.html"
        if out != run:
            run_command("report", run, "--out", out, *options)
        page = context.new_page()
        page.downloads = downloads
        if first:
            page.add_init_script(first)
        own = (out.as_uri(), "blob:", "data:")
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda message: faults.append(message.text))
        page.on("request", lambda request: request.url.startswith(own) or faults.append(request.url))
        page.goto(f"{out.as_uri()}#{section}")
        return page

    yield opened
    context.close()
    assert not faults


@pytest.fixture(scope="package")
def example_page(example_run, tmp_path_factory):
    run_command("report", example_run, "--out", out := tmp_path_factory.mktemp("page") / "a.html", "--gold", EXAMPLE)
    return out


@pytest.fixture
def sampled(monkeypatch):
    """Reports hold a sample, with three mentions of an entity."""
    monkeypatch.setattr(choosing, "MOST_MENTIONS", 50)
    monkeypatch.setattr(choosing, "PER_ENTITY", 3)
