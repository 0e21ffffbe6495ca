import filecmp
import hashlib
import os
import re
import subprocess
import sys

from support.library import Library
from support.samples import full_library


def test_a_bare_skill_reaches_all_three_targets_byte_for_byte(lib):
    lib.skill("tools/deep/alpha", body="Keep {{ braces }} and {% tags %}.\n", front="# a comment\nodd-key: 1")
    lib.write("skill-src/tools/deep/alpha/scripts/run.sh", "#!/bin/sh\n", executable=True)
    lib.write("skill-src/tools/deep/alpha/assets/logo.bin", bytes(range(256)))
    lib.run("build")
    source = {p.partition("alpha/")[2]: v for p, v in lib.snapshot("skill-src").items()}
    for root in ("skills", ".agents/skills", ".claude/skills"):
        assert {p.partition("alpha/")[2]: v for p, v in lib.snapshot(root).items()} == source
    lib.run("check")


def test_the_manifest_lists_every_generated_file(lib):
    lib.skill("alpha")
    lib.write("skill-src/alpha/run.sh", "#!/bin/sh\n", executable=True)
    lib.write("skillc.yaml", "name: demo\n")
    lib.run("build")
    expected = {
        path: {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "mode": "100755" if x else "100644"}
        for path, (content, x) in lib.snapshot().items()
        if not path.startswith(("skill-src", "skillc.yaml", "build/manifest.json"))
    }
    for path in expected:
        if path.startswith("build/") or path.endswith("marketplace.json"):
            del expected[path]["digest"]  # it describes several skills, so branches would conflict on it
    assert lib.json("build/manifest.json")["files"] == expected


def test_output_depends_on_the_sources_alone(lib, tmp_path):
    full_library(lib)
    other = Library.create(tmp_path / "ünï code", git=False)
    full_library(other)
    lib.run("build")
    environment = os.environ | {"PYTHONHASHSEED": "7", "LANG": "C", "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    subprocess.run(["skillc", "build"], cwd=other.root, env=environment, umask=0o077, check=True)
    assert other.snapshot() == lib.snapshot()
    assert (other / "skills/alpha/SKILL.md").stat().st_mode & 0o777 == 0o644


def test_the_index_has_names_and_descriptions_and_keeps_text_as_text(lib):
    lib.skill("alpha", "Pipes | <script> and\n[links](x).")
    lib.run("build")
    assert lib.json("build/index.json")["skills"] == [
        {
            "name": "alpha",
            "description": "Pipes | <script> and\n[links](x).",
            "kind": "atom",
            "source": "skill-src/alpha/SKILL.md",
        }
    ]
    assert r"): Pipes \| \<script\> and \[links\](x)." in lib.read("build/index.md")


def test_categories_get_linked_indexes_in_each_locale(lib):
    full_library(lib)
    lib.run("build")
    folder = lib / "skills/category-tools/references"
    assert sorted(path.name for path in folder.iterdir()) == [
        f"index{s}.md" for s in (".en", "", ".zh-CN", ".zh")
    ]
    assert "[alpha](../../alpha/SKILL.md): 第一个" in (folder / "index.zh.md").read_text()
    assert "[beta](../../beta/SKILL.md)" in (folder / "index.md").read_text()  # by its source folder


def test_a_pack_lists_its_stages_in_order(lib):
    full_library(lib)
    lib.run("build")
    stages = lib.read("skills/pack-flow/SKILL.md").split("## Stage")[1:]
    assert [re.findall(r"\]\((.*?)\)", stage) for stage in stages] == [
        ["../beta/SKILL.md"],
        ["../alpha/SKILL.md"],
    ]


def test_the_graph_has_each_stated_relation_with_its_evidence(lib):
    full_library(lib)
    lib.run("build")
    edges = {(e["from"], e["type"], e["to"]): e["evidence"] for e in lib.json("build/graph.json")["edges"]}
    assert edges == {
        ("alpha", "confusable-with", "beta"): ["skill-src/alpha/skill.contract.yaml"],
        ("alpha", "in-category", "category-tools"): ["skill-src/alpha/skill.contract.yaml"],
        ("beta", "in-category", "category-tools"): ["skill-src/taxonomy.yaml"],
        ("alpha", "links-to", "beta"): ["skill-src/alpha/SKILL.md"],
        ("alpha", "depends-on", "beta"): ["packs/flow.yaml"],
        ("alpha", "compose-with", "beta"): ["packs/flow.yaml"],
        ("alpha", "packaged-in", "pack-flow"): ["packs/flow.yaml"],
        ("beta", "packaged-in", "pack-flow"): ["packs/flow.yaml"],
    }
    assert lib.run("graph", "--json").json == lib.json("build/graph.json")
    assert lib.run("graph", "--format", "mermaid").out == lib.read("build/graph.mmd")
    assert len(lib.run("graph", "beta", "--type", "links-to", "--json").json["edges"]) == 1


def test_knowledge_and_contracts_reach_no_projection(lib):
    full_library(lib)
    lib.append("skill-src/alpha/SKILL.md", "[lesson](../../knowledge/patterns/lesson.yaml)\n")
    assert lib.run("build", "--json").codes == ["W_LINK_OUTSIDE"]
    assert "hard-won" in lib.read("build/knowledge.md")
    for root in ("skills", ".agents", ".claude"):
        for path, (content, _) in lib.snapshot(root).items():
            assert b"hard-won" not in content
            assert not path.endswith("skill.contract.yaml")


def test_plugin_manifests_share_one_name_and_version(lib):
    lib.skill("alpha")
    lib.write("skillc.yaml", "name: demo\nversion: 1.10.0\n")
    lib.run("build")
    for path in (".claude-plugin/plugin.json", ".codex-plugin/plugin.json", "gemini-extension.json"):
        assert (lib.json(path)["name"], lib.json(path)["version"]) == ("demo", "1.10.0")
    assert not (lib / "plugin.json").exists()


def test_the_codex_sidecar_says_only_what_is_needed_and_keeps_what_was_written(lib):
    lib.skill("plain")
    lib.skill("manual", front="disable-model-invocation: true")
    lib.skill("merged", front="disable-model-invocation: true")
    lib.write("skill-src/merged/agents/openai.yaml", "# mine\ninterface:\n  brand_color: '#112233'\n")
    lib.run("build")
    policy = "policy:\n  allow_implicit_invocation: false\n"
    assert not (lib / "skills/plain/agents").exists()
    assert lib.read("skills/manual/agents/openai.yaml") == policy
    assert (
        lib.read("skills/merged/agents/openai.yaml")
        == lib.read("skill-src/merged/agents/openai.yaml") + policy
    )
    lib.write("skill-src/merged/agents/openai.yaml", policy.replace("false", "true"))
    assert lib.run("build", "--json", code=1).codes == ["E_CONTRADICTION"]


def test_a_readme_region_is_generated_and_the_rest_is_left_alone(lib):
    lib.skill("alpha", "First.")
    example = "```\r\n<!-- skillc:skills -->\r\n```\r\n"
    lib.write(
        "README.md", f"# Mine\r\n{example}<!-- skillc:skills -->\r\n<!-- /skillc:skills -->\r\nEnd".encode()
    )
    lib.run("build")
    text = lib.read("README.md")
    assert text.startswith(f"# Mine\r\n{example}")
    assert text.endswith("| First. |\r\n\r\n<!-- /skillc:skills -->\r\nEnd")
    lib.append("README.md", " and more")
    lib.run("check")
    lib.skill("alpha", "Second.")
    assert "README.md" in lib.run("check", code=1).out
    lib.run("build")
    assert lib.read("README.md") == text.replace("First.", "Second.") + " and more"
    lib.write("README.md", lib.read("README.md").replace("Second.", "By hand.").encode())
    assert lib.run("build", "--json", code=1).codes == ["E_HAND_EDIT"]


def test_a_large_file_is_copied_without_being_held_in_memory(lib):
    lib.skill("alpha")
    lib.write("skillc.yaml", "targets: [agents]\n")
    with open(lib / "skill-src/alpha/model.bin", "wb") as stream:
        stream.seek(150 << 20)
        stream.write(b"end")
    script = "import resource, subprocess; subprocess.run(['skillc', 'build'], check=True); "
    script += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    done = subprocess.run([sys.executable, "-c", script], cwd=lib.root, capture_output=True, check=True)
    assert int(done.stdout.split()[-1]) // (1024 if sys.platform == "linux" else 1 << 20) < 100
    assert filecmp.cmp(
        lib / "skill-src/alpha/model.bin", lib / ".agents/skills/alpha/model.bin", shallow=False
    )
