"""The site: seconds to generate it, the size of its search index, and how soon a browser ranks."""

import shutil
import statistics
import time

from playwright.sync_api import sync_playwright

from bench.harness import SKILLC, Bench, Step, show_table
from bench.site_search import open_home, ranked_in_browser

REQUESTS = ["fill out a pdf form", "write a terraform module", "review my pull request", "slow sql query"]


def run(bench: Bench) -> None:
    folder = bench.repository("library")
    skills, site = bench.sources(folder / "skill-src"), folder / "site"

    def forget() -> None:
        for name in (".skillc", "site"):
            shutil.rmtree(folder / name, ignore_errors=True)

    steps = {"no cache": Step([SKILLC, "site"], folder, forget), "again": Step([SKILLC, "site"], folder)}
    rows = [[f"site, {name}, s", timing.seconds] for name, timing in bench.interleaved(steps).items()]
    sizes = {path.name: path.stat().st_size // 1000 for path in (site / "assets/search").iterdir()}
    rows += [
        ["index that every search loads, KB", sizes["index.js"]],
        ["whole index, KB", sum(sizes.values())],
    ]
    with sync_playwright() as playwright:
        page, waits = open_home(playwright, site), []
        for request in REQUESTS:
            started = time.perf_counter()
            ranked_in_browser(page, request)
            waits.append(time.perf_counter() - started)
    rows += [["first search, s", waits[0]], ["a later search, s", statistics.median(waits[1:])]]
    show_table(f"The site of {skills:,} skills", ["Measure", "skillc"], rows)
