import os
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

from pytest_failuremap._reports.formats import write_report

FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@pytest.fixture(scope="module")
def browser(require):
    """Chromium, or the Firefox that FAILUREMAP_TEST_FIREFOX names, driven by WebDriver BiDi."""
    with sync_playwright() as playwright:
        if firefox := os.environ.get("FAILUREMAP_TEST_FIREFOX"):
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            chromium = require(shutil.which("chromium"), "chromium on PATH")
            yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def visit(browser, tmp_path):
    """Opens a report, or a page that is already written. A console error or a request fails."""
    pages, troubles = [], []

    def visit(report, at="", **options):
        path = report if isinstance(report, Path) else tmp_path / "report.html"
        if path is not report:
            write_report(report, path)
        pages.append(page := browser.new_page(offline=True, **options))
        page.set_default_timeout(10_000)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda trouble: troubles.append(trouble))
        page.on("request", lambda r: r.url.startswith(path.as_uri()) or troubles.append(r.url))
        page.goto(path.as_uri() + at)
        return page

    yield visit
    for page in pages:
        page.close()
    assert not troubles
