import shutil

import pytest

from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.baselines import load_baseline
from skillc.evaluate.evals.datasets import load_datasets, load_gates

COMMIT = "a" * 40
PERMISSIONS = "{network: none, filesystem: read, shell: none, secrets: none, externalCommunication: none}"


@pytest.fixture
def skillpack(repo):
    """SkillPack One's layout and field names, with text of our own."""
    repo.write(
        "taxonomy/taxonomy.yaml",
        "schemaVersion: 1\nversion: 0.1.0\nnodes:\n  - id: kitchen\n    label: {en: Kitchen, zh-CN: 厨房}\n",
    )
    repo.write("taxonomy/standard.md", "How we sort.\n")
    for name, kind in (("atom-chop", "atom"), ("atom-fry", "atom"), ("category-kitchen", "category")):
        repo.put(f"skill-src/{name}")
        contract = f"id: {name}\nkind: {kind}\nname: {{en: {name}}}\ntaxonomy:\n  primaryCategory: kitchen\n"
        near = "routing:\n  confusableWith: [atom-fry] # close\n" * (name == "atom-chop")
        repo.write(f"skill-src/{name}/skill.contract.yaml", contract + near)
        for root in ("skills", ".agents/skills"):
            shutil.copytree(repo / f"skill-src/{name}", repo / f"{root}/{name}")
            repo.write(f"{root}/{name}/agents/openai.yaml", "interface:\n  display_name: Theirs\n")
    repo.write("skills/category-kitchen/references/index.md", "Their index\n")
    state = {"stateSchema": "runtime/schemas/meal.json", "initialState": "runtime/initial/meal.json"}
    repo.write("packs/meal.yaml", {"id": "meal", "atoms": ["atom-chop", "atom-fry"], "runtimeState": state})
    repo.write(state["stateSchema"], {"type": "object"})
    repo.write(state["initialState"], {"step": 0})
    repo.write(
        "evals/datasets/dev.yaml",
        {"split": "dev", "examples": [{"id": "a", "prompt": "chop", "expectedAtoms": ["atom-chop"]}]},
    )
    repo.write("evals/gates.yaml", {"schemaVersion": 1, "minimum": {"atomHit1": 0.5}})
    entry = {"id": "dev", "sourceDigest": "sha256:" + "0" * 64, "metrics": {"atomHit1": 1}}
    repo.write("evals/baselines/routing.yaml", {"datasets": [entry]})
    lesson = dict.fromkeys(("summary", "problem", "rootCause", "response"), "Sharpen first.")
    repo.write(".skill-system/knowledge/patterns/dull-knives.yaml", lesson)
    repo.write(".skill-system/knowledge/index.md", "Generated\n")
    revisions = f"baseRevision: {COMMIT}\ncandidateRevision: {'b' * 40}\nrollbackRevision: {COMMIT}\n"
    repo.write(
        ".skill-system/proposals/sharper.yaml",
        f"schemaVersion: 1\nid: sharper\ncreatedAt: 2026-09-02T01:00:00Z\ntargetSkill: atom-chop\n{revisions}"
        "observation: Dull.\nallowedFiles: [skill-src/atom-chop/SKILL.md]\n"
        "changedFiles: [skill-src/atom-chop/SKILL.md]\n"
        f"permissionBefore: {PERMISSIONS}\npermissionAfter: {PERMISSIONS}\napprovals: []\n",
    )
    repo.write(
        ".skill-system/decisions/sharper-promotion.yaml",
        "schemaVersion: 1\nid: sharper-promotion\nproposal: sharper\naction: promote\nreviewedBy: Test\n"
        f"recordedAt: 2026-09-02T02:00:00Z\nproposalDigest: sha256:{'0' * 64}\n{revisions}",
    )
    repo.commit(build=False)
    return repo


@pytest.mark.parametrize("in_place", [True, False])
def test_a_skillpack_repository_comes_whole(lib, skillpack, in_place):
    library = skillpack if in_place else lib
    result = library.run("import", skillpack.root, "--json").json
    assert (result["found"], result["skipped"]) == (3, 0)
    assert library.run("build", "--json").json["diagnostics"] == []
    library.commit()
    library.run("check")
    assert "atom-fry" in library.read("skills/category-kitchen/references/index.zh.md")
    assert library.json("skills/pack-meal/assets/initial-state.json") == {"step": 0}
    assert "dull-knives" in library.read("build/knowledge.md")
    tree = WorkTree(str(library.root))
    assert list(load_datasets(tree)) == list(load_baseline(tree)) == ["dev"]
    assert load_gates(tree)["minimum"] == {"atomHit1": 0.5}
    history = library.run("proposal", "log", "atom-chop").out
    assert "sharper" in history and "promot" in history
    assert (b"Their index\n" in library.backups()) == in_place


def test_one_skill_of_a_library_drops_mentions_of_the_rest(lib, skillpack):
    [skill] = lib.run("import", skillpack.root, "--skill", "atom-chop", "--json").json["skills"]
    assert skill["mended"] == ["its contract no longer names atom-fry, kitchen, which the library lacks"]
    lib.run("build")
    assert not (lib / "packs").exists()


def test_a_pack_goes_when_its_member_is_skipped(lib, skillpack):
    skillpack.write("skill-src/atom-fry/SKILL.md", "Broken\n")
    result = lib.run("import", skillpack.root, "--json", code=1).json
    assert [file["origin"] for file in result["files"] if file["status"] == "skipped"] == ["packs/meal.yaml"]
    lib.run("build")


def test_another_skillc_library_gives_its_sources_and_not_its_outputs(lib, repo):
    repo.write("skill-src/_shared/rule.md", "Ask first.\n")
    repo.write("skill-src/taxonomy.yaml", "nodes: [{id: ops}]\n")
    repo.write(
        "skill-src/ops/deploy/SKILL.md.j2",
        '---\nname: deploy\ndescription: D.\n---\n{% include "rule.md" %}\n[rule](../../_shared/rule.md)\n',
    )
    repo.commit()
    lib.run("import", repo.root)
    lib.run("build")
    lib.remove("skillc-imports.json")
    assert lib.snapshot() == repo.snapshot()
