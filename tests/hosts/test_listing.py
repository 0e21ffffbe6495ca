"""`listing: categories`, subsets and plugins."""

import os
import re
import subprocess
from urllib.parse import unquote

import pytest

from skillc.core.emit.layout import SCANNED_FOLDERS
from skillc.core.hosts.table import host_table

ROOT = ".agents/skills"
TAXONOMY = """
    nodes:
      - {id: code, description: Writing code.}
      - {id: tests, parent: code, description: Testing code.}
      - {id: prose, description: Writing prose.}
"""


def agents(lib, **options):
    lib.write("skillc.yaml", {"targets": {"agents": options}})
    return lib.run("build", "--json")


def listed(lib, root=ROOT):
    return {entry.parent.name for entry in (lib / root).rglob("SKILL.md")}


def reached(*entries):
    """Every file that links lead to from these. Each link must work."""
    seen, pending = set(entries), list(entries)
    while pending:
        page = pending.pop()
        for link in re.findall(r"\]\(([^)#]+)", page.read_text()) if page.suffix == ".md" else ():
            there = type(page)(os.path.normpath(page.parent / unquote(link)))
            assert there.exists(), f"{page}: {link}"
            if there not in seen:
                seen.add(there)
                pending.append(there)
    return seen


def reached_skills(lib):
    files = reached(*(lib / ROOT).glob("category-*/SKILL.md"))
    return {file.parent.name for file in files if file.name in ("SKILL.md", "GUIDE.md")}


@pytest.fixture
def sorted_lib(lib):
    lib.write("skill-src/taxonomy.yaml", TAXONOMY)
    lib.skill("code/fix", body="Then [edit](../../prose/edit/SKILL.md#top); run [it](scripts/go.sh).")
    lib.write(
        "skill-src/code/fix/scripts/go.sh", '#!/bin/sh\ncat "$(dirname "$0")/../notes.md"\n', executable=True
    )
    lib.write("skill-src/code/fix/notes.md", "[back](SKILL.md)")
    lib.skill("code/tests/cover")
    lib.skill("prose/edit", contract={"taxonomy": {"secondaryCategories": ["tests"]}})
    lib.write("packs/ship.yaml", {"atoms": ["fix", "cover"]})
    return lib


def test_only_top_categories_are_listed_and_the_rest_is_whole(sorted_lib):
    lib = sorted_lib
    assert agents(lib, listing="categories").codes == []
    assert listed(lib) == {"category-code", "category-prose"}
    assert reached_skills(lib) >= {"fix", "cover", "edit", "pack-ship"}
    script = lib / f"{ROOT}/category-code/skills/fix/scripts/go.sh"
    assert subprocess.run([script], capture_output=True, text=True).stdout == "[back](GUIDE.md)"
    before = lib.snapshot(ROOT)
    agents(lib)
    assert not list((lib / ROOT).rglob("GUIDE.md"))
    agents(lib, listing="categories")
    assert lib.snapshot(ROOT) == before


def test_what_stays_listed(sorted_lib):
    lib = sorted_lib
    lib.skill("code/by-contract", contract={"pinned": True})
    lib.skill("code/hooked", front="hooks: {Stop: []}")
    lib.skill("code/forked", front="context: fork")
    lib.skill("code/expanded", body="Run ${CLAUDE_SKILL_DIR}/go.sh")
    lib.skill("loose")
    agents(lib, listing="categories", pinned=["cov*", "pack-ship"])
    tops = {"category-code", "category-prose"}
    assert listed(lib) - tops == {
        "by-contract",
        "hooked",
        "forked",
        "expanded",
        "loose",
        "cover",
        "pack-ship",
    }
    assert reached(*(lib / ROOT).glob("*/SKILL.md"))


@pytest.mark.parametrize("listing", ["flat", "categories"])
def test_no_index_or_pack_leads_to_a_manual_only_skill(sorted_lib, listing):
    lib = sorted_lib
    lib.skill("code/deploy", front="disable-model-invocation: true")
    lib.skill("code/erase")
    lib.write("skill-src/code/erase/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    lib.write("packs/ship.yaml", {"atoms": ["fix", "deploy", "erase"]})
    agents(lib, listing=listing)
    assert listed(lib) >= {"deploy", "erase"}
    files = reached(*(lib / ROOT).glob("category-*/SKILL.md"), *(lib / ROOT).glob("pack-*/SKILL.md"))
    assert not {"deploy", "erase"} & {file.parent.name for file in files}


def test_a_hand_written_category_must_lead_to_its_index(sorted_lib):
    lib = sorted_lib
    lib.skill("category-tests", body="Think hard.", contract={"kind": "category"})
    assert agents(lib, listing="categories").codes == ["W_INDEX_UNREACHED"]
    assert "cover" in listed(lib)
    lib.skill("category-tests", body="See [the index](references/index.md).", contract={"kind": "category"})
    assert agents(lib, listing="categories").codes == []
    assert "cover" in reached_skills(lib) - listed(lib)


def test_a_nested_skill_that_requires_a_command_is_an_error(sorted_lib):
    sorted_lib.skill("code/call", contract={"capabilities": {"required": ["explicit-invocation"]}})
    sorted_lib.write("skillc.yaml", "hosts: [codex]\ntargets: {agents: {listing: categories}}")
    assert "pin it" in sorted_lib.run("build", code=1).err


def test_1000_skills_fit_codex_and_each_is_reached_through_small_indexes(lib):
    names = {f"job-{number}" for number in range(1000)}
    for number in range(1000):
        lib.skill(
            f"area-{min(number // 50, 9)}/job-{number}", ("处理发票 " if number % 2 else "Does it. ") * 40
        )
    lib.write(
        "skill-src/taxonomy.yaml",
        {"nodes": [{"id": f"area-{n}", "description": "Work. " * 50} for n in range(10)]},
    )
    costs = []
    for listing in ("flat", "categories"):
        lib.write("skillc.yaml", {"targets": {"agents": {"listing": listing}}})
        costs.append(lib.run("hosts", "--host", "codex", "--json").json["budgets"][0]["characters"])
    assert costs[1] <= 8000 and costs[0] >= 25 * costs[1]
    assert lib.run("build", "--json").codes == []
    assert reached_skills(lib) - listed(lib) == names
    assert max(page.stat().st_size for page in (lib / ROOT).glob("*/references/*.md")) < 13_000
    assert "job-999" in lib.read(f"{ROOT}/category-area-9/references/index.md")


def test_a_library_with_many_folders_is_kept_out_of_the_scan(sorted_lib):
    lib = sorted_lib
    assert host_table()["codex"].scan_limit == SCANNED_FOLDERS
    for number in range(SCANNED_FOLDERS // 10):
        lib.write(f"skill-src/code/fix/data/{number}/a/b/c/d/e/f/g/h/i/file.txt", "x")
    agents(lib, listing="categories")
    scanned = [p for p in (lib / ROOT).rglob("*") if p.is_dir() and ".skills" not in p.parts]
    assert len(scanned) < 10
    assert reached_skills(lib) >= {"fix", "cover", "edit"}


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"include": ["cover"]}, "cover"),
        ({"include": ["c*r", "edit"]}, "cover edit"),
        ({"include": ["category:tests"]}, "category-tests cover edit"),
        ({"include": ["prose"]}, "category-prose edit"),
        ({"include": ["pack:ship"]}, "cover fix pack-ship"),
        ({"exclude": ["cover"]}, "category-code category-prose category-tests edit fix"),
        ({"exclude": ["category:prose"]}, "category-code category-tests cover fix pack-ship"),
        ({"include": ["category:code"], "exclude": ["category:tests"]}, "category-code fix"),
        ({"include": ["cover"], "listing": "categories"}, "category-code"),
        ({"include": ["category:tests"], "listing": "categories"}, "category-code"),
        (
            {"exclude": ["category-prose", "category-tests"], "listing": "categories"},
            "category-code cover edit",
        ),
    ],
)
def test_subsets(sorted_lib, options, expected):
    sorted_lib.skill("code/fix")
    agents(sorted_lib, **options)
    assert listed(sorted_lib) == set(expected.split())
    files = reached(*(sorted_lib / ROOT).glob("*/SKILL.md"))
    assert all(
        guide in files or "category-" in guide.parent.name for guide in (sorted_lib / ROOT).rglob("GUIDE.md")
    )


def test_a_subset_reports_what_it_breaks(sorted_lib):
    assert agents(sorted_lib, exclude=["edit"]).codes == ["W_LEFT_OUT"]
    sorted_lib.write("skillc.yaml", "targets: {agents: {include: [covr]}}")
    assert 'did you mean "cover"' in sorted_lib.run("build", code=1).err


def test_one_plugin_for_each_top_category_then_each_pack_then_all(sorted_lib):
    lib = sorted_lib
    lib.write("skill-src/taxonomy.yaml", TAXONOMY + "      - {id: empty}\n")

    def plugins(settings):
        lib.write("skillc.yaml", f"name: demo\nversion: 1.2-rc.1\n{settings}")
        lib.run("build")
        claude, codex = (
            lib.json(f"{folder}/marketplace.json")["plugins"]
            for folder in (".claude-plugin", ".agents/plugins")
        )
        assert [(p["name"], p["source"]) for p in claude] == [(p["name"], p["source"]["path"]) for p in codex]
        for plugin in claude:
            for manifest in (
                ".claude-plugin/plugin.json",
                ".codex-plugin/plugin.json",
                "gemini-extension.json",
            ):
                record = lib.json(f"{plugin['source']}/{manifest}")
                assert (record["name"], record["version"]) == (plugin["name"], "1.2.0-rc.1")
        return {plugin["name"]: sorted(listed(lib, f"{plugin['source']}/skills")) for plugin in claude}

    nested = "\ntargets: {plugin: {listing: categories}}"
    assert plugins("plugins: categories" + nested) == {"code": ["category-code"], "prose": ["category-prose"]}
    assert plugins("plugins: packs") == {"ship": ["cover", "fix", "pack-ship"]}
    assert not (lib / "plugins/code").exists()
    assert plugins("plugins: packs" + nested) == {"ship": ["category-code", "pack-ship"]}
    assert list(plugins("")) == ["demo"]
    assert not (lib / "plugins").exists() and not (lib / "plugin.json").exists()
    plugins("agentPlugin: true")
    assert lib.json("plugin.json")["$schema"].endswith("/1.0.0/plugin.schema.json")
