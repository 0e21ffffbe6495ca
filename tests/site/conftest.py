import functools
import http.server
import os
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from support.firefox import running_firefox

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def browser(playwright, find_program):
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (program := next(filter(None, map(find_program, names)), None)):
        pytest.skip("there is no Chromium on PATH")
    # Chromium has no sandbox for root, and Debian's launcher is a shell script.
    options = {"chromium_sandbox": False, "env": {**os.environ, "PATH": os.defpath}}
    return playwright.chromium.launch(executable_path=program, **options)


@pytest.fixture
def firefox(find_program, tmp_path):
    if not (program := find_program("firefox") or find_program("firefox-esr")):
        pytest.skip("there is no Firefox on PATH")
    with running_firefox(program, tmp_path / "profile") as driver:
        yield driver


@pytest.fixture
def hosted(lib):
    """The address of `site/`, on a server that names no charset."""
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lib / "site")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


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
