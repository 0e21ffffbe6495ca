import html
import re

from support.samples import FAKE_TOKEN, full_library


def test_every_link_leads_to_a_file_and_the_site_is_deterministic(lib, tmp_path):
    full_library(lib)
    lib.skill("tools/odd", body="See [this](<my notes/ä #1.md>) and [that](missing.md).\n")
    lib.write("skill-src/tools/odd/my notes/ä #1.md", "Back to [the skill](../SKILL.md).\n")
    lib.run("site")
    for page in (lib / "site").rglob("*.html"):
        for link in re.findall(r'(?:href|src)="(?!data:)([^"#]+)', page.read_text()):
            assert (page.parent / html.unescape(link)).is_file(), (page, link)
    assert "- [alpha](skills/alpha/skill.txt): Does the alpha job." in lib.read("site/llms.txt")
    assert re.search(r"(?s)Stage 1.*beta.*Stage 2.*alpha", lib.read("site/packs/flow.html"))
    assert lib.run("site", "--json").json["changes"] == []


def test_knowledge_drafts_and_secrets_stay_out(lib):
    full_library(lib)
    lib.write("skillc.yaml", {"targets": {"agents": {"exclude": ["draft"]}}})
    lib.skill("draft", "An unannounced product.")
    lib.skill("careless", f"Logs in with {FAKE_TOKEN}", body=f"Use `{FAKE_TOKEN}`.\n")
    assert lib.run("site", "--json").codes == ["W_SITE_REDACTED"]
    everything = b"".join(content for content, _ in lib.snapshot("site").values()).decode()
    assert not [text for text in (FAKE_TOKEN, "unannounced", "hard-won") if text in everything]


def test_a_removed_skill_leaves_the_site_and_other_files_stay(lib):
    lib.skill("alpha")
    lib.skill("beta")
    lib.write("site/CNAME", "skills.invalid\n")
    lib.run("site")
    lib.remove("skill-src/beta")
    lib.run("site")
    assert not (lib / "site/skills/beta").exists() and (lib / "site/CNAME").exists()


def test_a_key_in_any_encoding_stays_out_with_a_warning(lib):
    lib.skill("alpha", body="![logo](d.svg)\n")
    encodings = {
        "a.txt": "utf-16",
        "b.md": "utf-16-be",
        "c.txt": "utf-32",
        "d.svg": "utf-16",
        "e.txt": "cp1252",
    }
    for name, encoding in encodings.items():
        lib.write(f"skill-src/alpha/{name}", f"café {FAKE_TOKEN}\n".encode(encoding))
    lib.write("skill-src/alpha/clean.txt", clean := "café\n".encode("utf-16"))
    said = lib.run("site").err
    assert [name for name in (*encodings, "clean.txt") if f"alpha/{name}" in said] == [*encodings]
    contents = [content for content, _ in lib.snapshot("site").values()]
    assert clean in contents
    assert FAKE_TOKEN.encode() not in re.sub(rb"\0|%00|\xef\xbf\xbd", b"", b"".join(contents))


def test_a_symlink_does_not_publish_an_internal_skill(lib):
    lib.write("skillc.yaml", {"sources": ["skills"]})
    for name, more in (("alpha", ""), ("beta", ""), ("hidden", "metadata: {internal: true}\n")):
        lib.write(
            f"skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Works.\n{more}---\n[l](l.txt)\n"
        )
        lib.write(f"skills/{name}/notes/plan.md", f"The {name} plan.\n")
    for name, target in (("l.txt", "hidden/SKILL.md"), ("more", "hidden/notes"), ("open", "beta/notes")):
        (lib / "skills/alpha" / name).symlink_to(f"../{target}")
    assert lib.run("site").err.count("W_SITE_KEPT_BACK") == 2
    assert not (lib / "site/skills/hidden").exists()
    pages = b"".join(content for content, _ in lib.snapshot("site/skills/alpha").values()).decode()
    assert "The beta plan" in pages and "hidden" not in pages
    assert 'class="dead"' in lib.read("site/skills/alpha/index.html")


def test_a_link_to_a_missing_heading_is_marked(lib):
    lib.skill("alpha", body="[gone](#nope) [there](#Été) [up](#top)\n\n## Été\n\n- [ ] Check.\n")
    lib.run("site")
    page = lib.read("site/skills/alpha/index.html")
    assert re.findall(r'class="dead"[^>]*>(\w+)', page) == ["gone"]
    assert '<a href="#s-été">there</a>' in page and '<li class="task">' in page


def test_a_new_site_that_git_would_commit_is_pointed_out(lib):
    lib.skill("alpha")
    assert "/site/" in lib.run("site", "--dry-run").out
    lib.write(".gitignore", "/site/\n")
    assert ".gitignore" not in lib.run("site").out
