"""Whether the site ranks the first five as `skillc route` does: `python -m bench.site_search FOLDER...`.

The folders are those that `bench.routing_quality` takes.
"""

import argparse
import json
import shutil
import subprocess
import tempfile
from pathlib import Path

from playwright.sync_api import Page, Playwright, sync_playwright

from bench.harness import SKILLC, show_table
from bench.routing_quality import rows, share

SEARCH = """async (request) => {
  const [input, list] = ["search", "results"].map((id) => document.getElementById(id));
  input.value = request;
  input.dispatchEvent(new Event("input"));
  while (list.ariaBusy === "true") await new Promise((resume) => setTimeout(resume));
  return [...list.querySelectorAll("strong")].slice(0, 5).map((title) => title.textContent);
}"""


def open_home(playwright: Playwright, site: Path) -> Page:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), chromium_sandbox=False)
    page = browser.new_page()
    page.goto((site / "index.html").as_uri())
    return page


def ranked_in_browser(page: Page, request: str) -> list[str]:
    return page.evaluate(SEARCH, request)


def measure(folder: Path) -> list[str]:
    requests = [
        " ".join(one["query"].split()) for one in rows(folder, "queries")
    ]  # a search box has one line
    with tempfile.TemporaryDirectory() as library, sync_playwright() as playwright:
        for skill in rows(folder, "skills"):
            (place := Path(library, "skill-src", skill["name"])).mkdir(parents=True)
            head = (
                f"name: {skill['name']}\ndescription: {json.dumps(skill['description'], ensure_ascii=False)}"
            )
            (place / "SKILL.md").write_text(f"---\n{head}\n---\n{skill['body']}")
        subprocess.run([SKILLC, "-C", library, "site"], capture_output=True, check=True)
        batch = "".join(json.dumps({"query": request}) + "\n" for request in requests)
        command = [SKILLC, "-C", library, "route", "--batch", "-", "--limit", "5"]
        output = subprocess.run(command, input=batch, stdout=subprocess.PIPE, text=True, check=True).stdout
        page, same_order, same_verdict = open_home(playwright, Path(library, "site")), [], []
        for request, answer in zip(requests, map(json.loads, output.splitlines()), strict=True):
            routed = [one["name"] for one in answer["results"] if one["score"]]
            same_order.append(ranked_in_browser(page, request) == routed)
            status = page.inner_text("#status")
            abstains = status == "0 results" or status.endswith("none fits well")
            same_verdict.append(abstains == answer["abstain"])
    return [folder.name, share(same_order), share(same_verdict)]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    header = ["Set", "The same five, in order", "Agrees on whether any fits"]
    show_table("Percent", header, [measure(folder) for folder in parser.parse_args().folders])
