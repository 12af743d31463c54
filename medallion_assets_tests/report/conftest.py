import shutil

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=quiet)


@pytest.fixture
def view(browser, tmp_path):
    """Opens HTML with no network. The test fails on any console error, dialog or request."""
    context = browser.new_context(offline=True, timezone_id="America/Los_Angeles")
    troubles = []

    def open_page(html):
        file = tmp_path / f"page-{len(context.pages)}.html"
        file.write_text(html, encoding="utf-8")
        page = context.new_page()
        page.on("console", lambda line: line.type == "error" and troubles.append(line.text))
        page.on("pageerror", troubles.append)
        page.on("dialog", lambda dialog: troubles.append(dialog.message) or dialog.dismiss())
        page.on("request", lambda sent: sent.url != file.as_uri() and troubles.append(sent.url))
        page.goto(file.as_uri())
        return page

    yield open_page
    context.close()
    assert troubles == []
