import os

import pytest
from playwright.sync_api import sync_playwright


@pytest.fixture(scope="module")
def browser(find_program):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(find_program, names)), None)):
        pytest.skip("there is no Chromium on PATH")
    with sync_playwright() as playwright:
        # Chromium has no sandbox for root, and Debian's launcher is a shell script.
        options = {"chromium_sandbox": False, "env": {**os.environ, "PATH": os.defpath}}
        yield playwright.chromium.launch(executable_path=program, **options)


@pytest.fixture
def page(browser):
    """A tab whose `trouble` lists each script error, refusal and request to another machine."""
    page = browser.new_page()
    page.trouble = []
    page.on("pageerror", lambda error: page.trouble.append(str(error)))
    page.on("console", lambda message: message.type == "error" and page.trouble.append(message.text))
    page.route(
        lambda url: not url.startswith(("file:", "http://127.0.0.1:")),
        lambda route: (page.trouble.append(route.request.url), route.abort()),
    )
    yield page
    page.close()
