import http.client
import subprocess

import pytest
from playwright.sync_api import expect


class Watcher:
    def __init__(self, lib, *options):
        command = ["skillc", "watch", "--serve", "--port", "0", "--json", *options]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        self.process = subprocess.Popen(command, cwd=lib.root, text=True, **pipes)
        self.url = self.process.stderr.readline().split()[-1]
        self.process.stdout.readline()

    def stop(self):
        self.process.terminate()
        self.process.communicate()

    def get(self, path, **headers):
        connection = http.client.HTTPConnection(self.url.split("/")[2])
        connection.request("GET", path, headers=headers)
        return connection.getresponse()


@pytest.fixture
def watch(lib):
    lib.skill("alpha", body="First words.\n")
    lib.skill("beta", "Feeds the penguins.")
    lib.write("skill-src/alpha/notes.md", "Good notes.\n")
    started = []

    def start(*options):
        started.append(Watcher(lib, *options))
        return started[-1]

    yield start
    for watcher in started:
        if watcher.process.returncode is None:
            watcher.stop()


def test_while_a_skill_is_broken_every_page_is_the_last_good_one(lib, page, watch):
    url = (watcher := watch()).url
    page.goto(f"{url}hosts.html")
    lib.write("skill-src/alpha/SKILL.md", "No frontmatter.\n")
    expect(page.locator(".preview-error")).to_contain_text("skill-src/alpha/SKILL.md:1:1")
    page.goto("about:blank")
    lib.remove("skill-src/alpha/notes.md")
    for _ in ("broken", "removed"):
        watcher.process.stdout.readline()
    page.goto(f"{url}?q=first+words")
    page.click("#results >> text=alpha")
    expect(page.locator("article")).to_have_text("First words.")
    expect(page.locator(".preview-error")).to_contain_text("last good version")
    page.click("text=notes.md")
    expect(page.locator("article")).to_have_text("Good notes.")
    page.go_back()
    lib.skill("alpha", body="Second [words](gone.md).\n")
    expect(page.locator("article")).to_have_text("Second words.")
    expect(page.locator(".preview-warning li")).to_contain_text(["skill-src/alpha/SKILL.md:5:16 warning"])
    expect(page.locator(".preview-warning small")).to_contain_text("Fix: ")
    assert page.trouble == []


def test_a_build_that_is_refused_for_an_edited_output_says_so(lib, page, watch):
    page.goto(f"{watch().url}skills/alpha/")
    lib.append("skills/alpha/SKILL.md", "By hand.\n")
    lib.skill("alpha", body="Second words.\n")
    expect(page.locator(".preview-error")).to_contain_text("skills/alpha/SKILL.md")
    expect(page.locator("article")).to_have_text("First words.")


def test_a_library_that_has_never_built_says_why(lib, page, watch):
    lib.write("skill-src/alpha/SKILL.md", "No frontmatter.\n")
    page.goto(watch().url)
    expect(page.locator(".preview-error")).to_contain_text("skill-src/alpha/SKILL.md")
    lib.skill("alpha")
    expect(page.locator("#status")).to_have_text("2 skills")


def test_a_page_follows_a_rename_keeps_what_is_typed_and_notices_the_end(lib, page, watch):
    watcher = watch()
    page.goto(f"{watcher.url}skills/alpha")
    page.fill("#search", "pengu")
    lib.run("rename", "alpha", "omega")
    expect(page.locator("h1")).to_contain_text("omega")
    expect(page.locator("#search")).to_have_value("pengu")
    page.keyboard.press("Enter")
    expect(page.locator("#results strong")).to_have_text(["beta"])
    page.fill("#search", "walrus")
    lib.skill("gamma", "Feeds the walrus.")
    expect(page.locator("#results strong")).to_have_text(["gamma"])
    expect(page.locator("#search")).to_be_focused()
    page.goto(f"{watcher.url}skills/beta/")
    lib.remove("skill-src/beta")
    expect(page.locator("h1")).to_have_text("There is no such page")
    assert page.evaluate("getComputedStyle(document.querySelector('header')).position") == "sticky"
    expect(page.locator("#preview-stopped")).to_be_hidden()
    page.wait_for_load_state()
    watcher.stop()
    expect(page.locator("#preview-stopped")).to_be_visible()


def test_the_preview_serves_only_the_site_and_only_under_its_own_name(watch):
    get = watch().get
    paths = ("/llms.txt", "/../skill-src/alpha/SKILL.md", "/nothing.html", "/skills/")
    assert [get(path).status for path in paths] == [200, 404, 404, 302]
    assert get("/llms.txt", Host="elsewhere.invalid").status == 403
