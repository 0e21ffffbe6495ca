from playwright.sync_api import expect

from support.samples import full_library

RUN = "window.ran=1"
HOSTILE = f"</script></title><script>{RUN}</script><img src=x onerror={RUN}>\"'{{{{7*7}}}}"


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


def test_on_a_phone_the_chosen_node_and_the_permissions_are_in_view(lib, page):
    names = [f"a-skill-with-a-long-name-{number}" for number in range(30)]
    for name in names:
        lib.skill(name, body="A paragraph.\n\n" * 200)
    lib.write("packs/all.yaml", {"atoms": names})
    lib.run("site")
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto((lib / f"site/skills/{names[7]}/index.html").as_uri())
    expect(page.get_by_role("heading", name="Permissions")).to_be_in_viewport()
    page.click("text=Show it in the graph")
    expect(page.locator("#graph circle[r='12']")).to_be_in_viewport()
    page.click("#about li a")
    expect(page.locator("#graph line")).to_have_count(30)
    expect(page.locator("#graph circle[r='12']")).to_be_in_viewport()
    boxes = [node.bounding_box() for node in page.locator("#graph text").all()]
    assert all(0 <= box["x"] <= 360 - box["width"] for box in boxes)
    expect(page.locator("#graph .head").first).to_have_attribute("marker-end", "url(#arrow-packaged-in)")
    assert page.trouble == []


def test_a_skill_page_explains_itself(lib, page):
    front = "license: MIT\ncompatibility: Needs git\nallowed-tools: Read Grep\ncontext: fork\n"
    lib.skill("alpha", front=front)
    lib.run("site")
    page.goto((lib / "site/skills/alpha/index.html").as_uri())
    text = page.inner_text("main")
    for wanted in (
        "MIT",
        "Needs git",
        "Grep",
        "atom: a skill that",
        "native: the host",
        "degraded: it works",
    ):
        assert wanted in text
    assert "nothing" not in text and "No permission" not in text
    expect(page.locator(".brand")).to_have_text("Skill library")


def test_a_long_name_leaves_room_for_the_search_box_on_a_phone(lib, page):
    lib.write("skillc.yaml", {"name": "a-library-with-quite-a-long-name-indeed"})
    lib.skill("alpha")
    lib.run("site")
    page.set_viewport_size({"width": 390, "height": 800})
    page.goto((lib / "site/index.html").as_uri())
    search, theme = page.locator("#search").bounding_box(), page.locator("#theme").bounding_box()
    assert search["width"] > 300 and theme["y"] < 40
