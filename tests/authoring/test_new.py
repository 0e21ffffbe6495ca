import re

import pytest

from skillc.core.formats.yaml import parse_yaml

AWKWARD = 'Use when: "quoted" #12 --- {{ x }} 日本語'


def test_every_scaffold_builds_lints_and_passes_its_own_starter_cases(lib):
    lib.run("new", "billing", "--type", "category")
    lib.run("new", "read-invoice", "--category", "billing")
    lib.run("new", "refund-order", "--type", "write", "--category", "billing")
    lib.run("new", "prune-library", "--type", "meta")
    lib.run("new", "refunds", "--type", "pack", "--skill", "read-invoice", "--skill", "refund-order")
    lib.run("new", "double-refund", "--type", "pattern", "--skill", "refund-order")
    lib.run("new", "empty", "--type", "pack")
    assert lib.run("build", "--json").json["diagnostics"] == []
    assert lib.run("lint", "--json").codes == ["W_PLACEHOLDER"]
    headings = re.findall(r"## \d\. (.*)", lib.read("skills/refund-order/SKILL.md"))
    assert headings == ["Preview", "Confirm", "Execute", "Read back", "Recover"]
    assert lib.json("build/index.json")["packs"][1]["stages"] == [["read-invoice"], ["refund-order"]]
    cases = lib.json("skill-src/read-invoice/eval_queries.json")
    assert {(*case, case["should_trigger"]) for case in cases} == {
        ("query", "should_trigger", b) for b in (True, False)
    }
    floors = dict.fromkeys(("triggerF1", "categoryHit1", "atomHit1", "nonInvocationAccuracy"), 1)
    lib.write("evals/gates.yaml", {"minimum": floors})
    lib.run("gate")


@pytest.mark.parametrize("its_type", ["read", "category", "pack"])
def test_a_description_stays_text(lib, its_type):
    lib.run("new", "123", "--type", its_type, "--description", AWKWARD)
    lib.run("build")
    assert [skill["description"] for skill in lib.json("build/index.json")["skills"]] == [AWKWARD]


def test_a_category_joins_the_taxonomy_and_a_skill_joins_its_folder(lib):
    taxonomy = "# ours\nnodes:\n- id: ops  # first\nmaxDepth: 2\n"
    lib.write("skill-src/taxonomy.yaml", taxonomy)
    lib.skill("ops/deploy")
    lib.run("new", "alerts", "--type", "category", "--category", "ops")
    text = lib.read("skill-src/taxonomy.yaml")
    assert text.startswith("# ours\nnodes:\n- id: ops  # first\n- id: alerts\n")
    assert parse_yaml(text).data["nodes"][1]["parent"] == "ops"
    assert "skill-src/ops/restart/SKILL.md" in lib.run("new", "restart", "--category", "ops").out
    assert lib.run("new", "deep", "--type", "category", "--category", "alerts", "--json", code=1).codes == [
        "E_CONTRADICTION"
    ]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["one"], 1),
        (["team"], 1),
        (["../out"], 1),
        (["synced"], 1),
        (["two", "--category", "none"], 2),
        (["two", "--type", "pack", "--skill", "on"], 2),
        (["two", "--dry-run"], 0),
    ],
)
def test_refusals_change_nothing(lib, arguments, code):
    lib.skill("team/one")
    before = lib.snapshot()
    lib.run("new", *arguments, code=code)
    assert lib.snapshot() == before
