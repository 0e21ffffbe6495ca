import http.client
import subprocess

import pytest
from playwright.sync_api import expect

from support.samples import full_library

RUN = "window.ran=1"
HOSTILE = f"</script></title><script>{RUN}</script><img src=x onerror={RUN}>\"'{{{{7*7}}}}"


def test_search_by_keyboard(lib, page):
    full_library(lib)
    for number in range(120):
        lib.skill(f"filler-{number}")
    lib.skill("invoices", "Reads a résumé or 发票.")
    lib.run("site")
    page.goto((lib / "site/index.html").as_uri())
    expect(page.locator("#status")).to_have_text("123 skills")
    for words in ("resume", "发票"):
        page.locator("h2").click()
        page.keyboard.press("/")
        page.keyboard.insert_text(words)
        expect(page.locator("#results strong")).to_have_text(["invoices"])
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("invoices")
    page.fill("#search", "filler-11")
    page.keyboard.press("Enter")
    expect(page.locator("#results strong").first).to_have_text("filler-11")
    assert page.trouble == []


def test_the_graph_can_be_explored(lib, page):
    full_library(lib)
    lib.run("site")
    page.goto((lib / "site/graph.html").as_uri())
    page.locator("#graph a", has_text="alpha").locator("circle").click()
    expect(page.locator("#about h2").first).to_have_text("alpha")
    expect(page.locator("#graph line.confusable-with")).to_have_count(1)
    page.uncheck("[value=confusable-with]")
    expect(page.locator("#graph line.confusable-with")).to_have_count(0)
    assert page.trouble == []


def test_nothing_in_a_skill_runs_or_calls_out(lib, page):
    lib.write("skillc.yaml", {"description": HOSTILE})
    lib.write("skill-src/taxonomy.yaml", {"nodes": [{"id": "c", "label": HOSTILE, "includes": [HOSTILE]}]})
    lib.write("packs/p.yaml", {"name": HOSTILE, "atoms": ["evil"]})
    body = (
        f"# {HOSTILE}\n\n[a](javascript:{RUN}) ![b](https://tracker.invalid/b.png) ![c](c.svg)\n\n{HOSTILE}\n"
    )
    lib.skill(
        "c/evil", HOSTILE, body=body, contract={"name": HOSTILE, "routing": {"positiveTriggers": [HOSTILE]}}
    )
    lib.write("skill-src/c/evil/c.svg", f'<svg xmlns="http://www.w3.org/2000/svg" onload="{RUN}"/>')
    lib.write("skill-src/c/evil/<b>.html", HOSTILE)
    lib.write("skill-src/c/evil/diagram.mmd", 'flowchart TD\n  a["1 &lt;script&gt; 2"] --> b\n')
    lib.run("site")
    for file in (lib / "site").rglob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate("window.ran") is None
        assert page.locator("[onerror], [onload], [href^=javascript], script:not([src])").count() == 0
    page.goto((lib / "site/skills/evil/index.html").as_uri())
    expect(page.locator(".lead")).to_have_text(HOSTILE)
    assert page.trouble == []


def test_it_fits_a_phone_in_light_and_dark(lib, page):
    full_library(lib)
    lib.skill("wide", "x" * 300, body=f"```\n{'y' * 300}\n```\n\n| a | b |\n|---|---|\n| {'z' * 200} | 1 |\n")
    lib.run("site")
    page.set_viewport_size({"width": 360, "height": 700})
    for file in (lib / "site").rglob("*.html"):
        page.goto(file.as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, file

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.click("#theme")
    assert background() == light


@pytest.fixture
def served(lib):
    lib.skill("alpha", body="First words.\n")
    command = ["skillc", "watch", "--serve", "--port", "0"]
    with subprocess.Popen(command, cwd=lib.root, stderr=subprocess.PIPE, text=True) as process:
        yield process.stderr.readline().split()[-1]
        process.terminate()


def test_watch_reloads_the_page_and_survives_an_error(lib, page, served):
    page.goto(f"{served}skills/alpha/index.html")
    expect(page.locator("article")).to_have_text("First words.")
    lib.write("skill-src/alpha/SKILL.md", "No frontmatter.\n")
    expect(page.locator(".preview-error")).to_contain_text("skill-src/alpha/SKILL.md", timeout=30_000)
    lib.skill("alpha", body="Second words.\n")
    expect(page.locator("article")).to_have_text("Second words.", timeout=30_000)


def test_the_preview_serves_only_the_site_and_only_under_its_own_name(served):
    def status(path, **headers):
        connection = http.client.HTTPConnection(served.split("/")[2])
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    assert (status("/llms.txt"), status("/../skill-src/alpha/SKILL.md")) == (200, 404)
    assert status("/llms.txt", Host="elsewhere.invalid") == 403
