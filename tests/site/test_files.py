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
