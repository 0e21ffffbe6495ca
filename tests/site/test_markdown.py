from playwright.sync_api import expect

from support.samples import FAKE_TOKEN

SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="9" height="9"/></svg>'
PDF = b"%PDF-1.4\n%%EOF\n"


def test_links_lead_where_they_say(lib, page, hosted):
    body = """[base]({baseDir}/references/a.md) [variable](${CLAUDE_SKILL_DIR}/references/a.md#part)
[gone](missing.md) [![badge](https://badges.invalid/b.svg)](https://project.invalid/) ![logo](logo.svg)
[manual](manual.pdf) [folder](references/) `references/a.md`
"""
    lib.skill("alpha", "Résumé 发票", body=body)
    lib.write("skill-src/alpha/references/a.md", "# Part\n")
    lib.write("skill-src/alpha/logo.svg", SVG)
    lib.write("skill-src/alpha/manual.pdf", PDF)
    lib.write("skill-src/alpha/keys.db", f"\0 {FAKE_TOKEN} \0")
    lib.run("site")
    assert not [path for path, (content, _) in lib.snapshot("site").items() if FAKE_TOKEN.encode() in content]
    page.goto(f"{hosted}skills/alpha/index.html")
    article = page.locator("article")
    expect(article.locator(".dead")).to_have_text(["gone"])
    expect(article.get_by_role("link", name="badge")).to_have_attribute("href", "https://project.invalid/")
    assert (
        article.locator("img").evaluate("picture => picture.decode().then(() => picture.naturalWidth)") == 40
    )
    article.get_by_role("link", name="folder").click()
    expect(page.locator(":target a")).to_have_text(["references/a.md"])
    for name in ("base", "variable", "references/a.md"):
        article.get_by_role("link", name=name).click()
        expect(page.locator("h1")).to_contain_text("references/a.md")
        page.go_back()
    article.get_by_role("link", name="manual").click()
    with page.expect_download() as download:
        page.click("text=Download")
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("manual.pdf", PDF)
    assert page.trouble == []
    for path in ("skills/alpha/skill.txt", "llms.txt"):
        page.goto(hosted + path)
        expect(page.locator("body")).to_contain_text("Résumé 发票")


def test_markdown_looks_as_it_does_on_github(lib, page):
    text = r"""---
title: The guide
tags: [a, b]
---
A claim[^source] about \<this\> \*and\* <placeholder> `\<code>`.

[^source]: The source.

> [!WARNING]
> Mind the gap.

See https://example.invalid/a_(b)?c=1&d=2, (www.example.invalid) and <https://example.invalid/c>.

```python
def f(): return "[a](<b c.md>)"  # https://example.invalid/not-a-link
```
"""
    lib.skill("alpha")
    lib.write("skill-src/alpha/guide.md", text)
    lib.run("site")
    page.goto(next((lib / "site/skills/alpha").glob("guide-*")).as_uri())
    expect(page.locator(".frontmatter td")).to_have_text(["The guide", "a, b"])
    expect(page.locator("article > p").first).to_have_text(
        r"A claim1 about <this> *and* <placeholder> \<code>."
    )
    page.click("sup a")
    expect(page.locator("article > :last-child :target")).to_contain_text("The source.")
    expect(page.locator(".alert.warning")).to_have_text("Warning Mind the gap.")
    assert [link.get_attribute("href") for link in page.locator("article a[rel]").all()] == [
        "https://example.invalid/a_(b)?c=1&d=2",
        "http://www.example.invalid",
        "https://example.invalid/c",
    ]
    expect(page.locator("pre .keyword")).to_have_text(["def", "return"])
    expect(page.locator("pre .string")).to_have_text('"[a](<b c.md>)"')
    assert page.trouble == []


def test_markdown_that_is_nested_too_deep_is_shown_as_text(lib):
    lib.skill("alpha", body=">" * 5000 + " <b>")
    lib.run("site")
    page = lib.read("site/skills/alpha/index.html")
    assert "<blockquote" not in page and "&gt;&gt; &lt;b&gt;" in page
