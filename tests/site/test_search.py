import json
import random

import pytest
from playwright.sync_api import expect
from Stemmer import Stemmer

from bench.site_search import ranked_in_browser
from support.firefox import DOWN, ENTER
from support.samples import FAKE_TOKEN, full_library

SKILLS = {
    "pdf-forms": "Fills in and signs PDF forms. Not for scanned documents.",
    "pdf-ocr": "Recognises text in scanned PDFs and photographs.",
    "terraform-modules": "Builds reusable Terraform modules.",
    "terraform-deploy": "Deploys infrastructure with Terraform.",
    "valuation": "为公司估值，生成财务模型。",
    "invoices": "Reads a résumé or 发票.",
    "debugger": "Debugging crashes in C++ and C# programs.",
    "constructor": "Explains a constructor and its prototype.",
}
ANSWERS = {
    "fill out a pdf form": "pdf-forms",
    "write a terraform module": "terraform-modules",
    "terraform module?": "terraform-modules",
    "怎么估值": "valuation",
    "RESUME": "invoices",
}
HARDER = [
    "read a scanned pdf",
    "terraform, but don't deploy anything",
    "pdf work, do not use pdf-forms",
    "use terraform-deploy for this module",
    "$debugger terraform",
    "troubleshoot my c++",
    "autodebug a photo",
    "发票就不用了，帮我估值",
    "constructor",
    "terraform work. Deploying is not needed",
    "this is not about signing, I have a pdf",
]


@pytest.fixture
def library(lib):
    full_library(lib)
    for name, description in SKILLS.items():
        lib.skill(name, description, body="Run the steps on the document.\n")
    for number in range(150):
        lib.skill(f"filler-{number}")
    lib.run("site")
    return lib


def test_the_browser_ranks_as_route_does_and_loads_the_index_only_to_search(library, page):
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto((library / "site/index.html").as_uri())
    assert not [url for url in requested if "/search/" in url or "cards" in url]
    requests = [*ANSWERS, *HARDER]
    library.write("batch.jsonl", "".join(json.dumps({"query": request}) + "\n" for request in requests))
    routed = library.run("route", "--batch", library / "batch.jsonl").out.splitlines()
    for request, answer in zip(requests, map(json.loads, routed), strict=True):
        found = ranked_in_browser(page, request)
        assert found == [one["name"] for one in answer["results"] if one["score"]], request
        assert found[0] == ANSWERS.get(request, found[0])
    assert ranked_in_browser(page, "pd") == ["pdf-forms", "pdf-ocr"]
    ranked_in_browser(page, "write a poem about my next holiday, and explain it")
    expect(page.locator("#status")).to_contain_text("none fits well")
    ranked_in_browser(page, "flow")
    expect(page.locator("#groups a")).to_have_text(["flow pack"])
    assert page.trouble == []


def test_the_browser_stems_as_the_router_does(lib, page):
    lib.skill("alpha")
    lib.run("site")
    page.goto((lib / "site/index.html").as_uri())
    page.add_script_tag(url="assets/stem.js")
    roots = "gener past inter add hop sky d ty agre proc even bio conspir rat control ful us say tr organ"
    endings = "s ies ied ed eed ing ly y e l ation ational iz able ogist ogi ness ive ative ion ic al ment"
    roots, endings = roots.split(), endings.split()
    pick = random.Random(1)
    words = [pick.choice(roots) + "".join(pick.sample(endings, pick.randint(0, 3))) for _ in range(5000)]
    assert page.evaluate("words => words.map(skillcStem)", words) == Stemmer("english").stemWords(words)


def test_search_by_keyboard_and_back(library, page):
    page.goto((library / "site/index.html").as_uri())
    page.keyboard.press("/")
    page.keyboard.type("fill out a pdf form")
    expect(page.locator("#results:not([aria-busy=true]) strong").first).to_have_text("pdf-forms")
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_contain_text("pdf-forms")
    page.evaluate("history.back()")
    expect(page.locator("#search")).to_have_value("fill out a pdf form")
    expect(page.locator("#results strong").first).to_have_text("pdf-forms")

    page.fill("#search", "")
    expect(page.locator("#status")).to_have_text("160 skills")
    for count in (96, 144):
        page.evaluate("scrollTo(0, document.body.scrollHeight)")
        expect(page.locator("#results li")).to_have_count(count)
    card = page.locator("#results a").nth(110)
    card.click()
    expect(page.locator("h1")).to_contain_text("filler")
    page.evaluate("history.back()")
    expect(card).to_be_in_viewport()


def test_search_and_back_in_firefox(library, firefox):
    first = "document.querySelector('#results:not([aria-busy=true]) strong')?.textContent"
    card = "document.querySelectorAll('#results a')[90]"
    firefox.send("Navigate", url=(library / "site/index.html").as_uri())
    firefox.evaluate("scrollTo(0, document.body.scrollHeight)")
    firefox.wait_for(card)
    firefox.evaluate(f"{card}.scrollIntoView({{block: 'center'}}), {card}.focus()")
    firefox.type(ENTER)
    firefox.wait_for("document.title.startsWith('filler')")
    firefox.send("Back")
    firefox.wait_for(f"Math.abs({card}?.getBoundingClientRect().top - innerHeight / 2) < innerHeight / 2")

    firefox.type("/fill out a pdf form")
    firefox.wait_for(f"{first} === 'pdf-forms'")
    firefox.type(DOWN + ENTER)
    firefox.wait_for("document.title.startsWith('pdf-forms')")
    firefox.send("Back")
    firefox.wait_for(f"{first} === 'pdf-forms'")
    assert firefox.evaluate("document.getElementById('search').value") == "fill out a pdf form"


def test_the_index_tells_nothing_of_drafts_and_secrets(lib):
    key = "AKIA" + "Q7ZP4XW2MB6RT3KD"
    lib.write("skillc.yaml", {"targets": {"agents": {"exclude": ["zeppelin"]}}})
    lib.write(
        "skill-src/taxonomy.yaml",
        {"nodes": [{"id": "c", "description": f"Not for {key}", "keywords": [key]}]},
    )
    lib.skill("zeppelin", "An unannounced product. Not for submarines.")
    contract = {"routing": {"negativeTriggers": [f"use {FAKE_TOKEN}"]}}
    lib.skill("c/careless", "Logs in to the warehouse.", body=f"Use {FAKE_TOKEN} here.\n", contract=contract)
    lib.run("site")
    index = b"".join(content for content, _ in lib.snapshot("site/assets/search").values()).decode()
    assert "warehous" in index
    hidden = ("zeppelin", "unannounc", "submarin", FAKE_TOKEN[4:20].lower(), key[:16].lower())
    assert not [text for text in hidden if text in index]
