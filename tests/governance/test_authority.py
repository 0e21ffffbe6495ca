"""Rules 3 and 4: authority widens, and things are deleted, only with an approval."""

import pytest

from skillc.core.source.authority import union, widenings

CONTRACT = {"permissions": {"network": "read", "shell": "none"}, "sideEffects": ["network-read"]}
FRONT = "allowed-tools: Read Bash(git:*)\ndisallowed-tools: Write\ndisable-model-invocation: true"
HOOK = "hooks:\n  PreToolUse:\n    - hooks: [{type: command, command: %s}]"


def messages(repo, code):
    return [one["message"] for one in repo.check().json["diagnostics"] if one["code"] == code]


def test_each_way_of_widening_is_listed(repo):
    def guarded(name, front=FRONT, contract=CONTRACT, body="Work.\n"):
        repo.skill(name, front=front, contract=contract, body=body)

    expected = {
        "axis": "permissions.network: read -> write",
        "new-axis": "permissions.secrets: undeclared -> named-read",
        "effect": "new side effect: destructive-action",
        "no-axis": "permissions.shell was none, and is no longer declared",
        "no-contract": "sideEffects is no longer declared",
        "tool": "new allowed tool: Bash",
        "allowed-again": "Write is no longer disallowed",
        "hook": "new hook: PreToolUse",
        "hook-file": "new hook: hooks/hooks.json",
        "script": "new script: references/helper.py",
        "shebang": "new script: notes.txt",
        "mode": "new script: data.txt",
        "shell": "new inline shell: whoami",
        "automatic": "invocation: manual-only -> automatic",
        "codex-only": "invocation: manual-only -> manual-only in Codex",
        "server": "new tool dependency",
        "brand-new": "new allowed tool: Bash(git:*)",
    }
    for name in expected.keys() - {"brand-new"} | {"narrower"}:
        guarded(name)
    guarded("hook", f"{FRONT}\n{HOOK % 'lint'}")
    repo.write("skill-src/mode/data.txt", "x\n")
    repo.commit()
    guarded("axis", contract=CONTRACT | {"permissions": {"network": "write", "shell": "none"}})
    guarded(
        "new-axis", contract=CONTRACT | {"permissions": CONTRACT["permissions"] | {"secrets": "named-read"}}
    )
    guarded("effect", contract=CONTRACT | {"sideEffects": ["destructive-action"]})
    guarded("no-axis", contract=CONTRACT | {"permissions": {"network": "read"}})
    repo.remove("skill-src/no-contract/skill.contract.yaml")
    guarded("tool", FRONT.replace("Bash(git:*)", "Bash"))
    guarded("allowed-again", FRONT.replace("disallowed-tools: Write\n", ""))
    guarded("hook", f"{FRONT}\n{HOOK % 'deploy'}")
    repo.write("skill-src/hook-file/hooks/hooks.json", {"hooks": {}})
    repo.write("skill-src/script/references/helper.py", "print(1)\n")
    repo.write("skill-src/shebang/notes.txt", "#!/bin/sh\n")
    (repo / "skill-src/mode/data.txt").chmod(0o755)
    guarded("shell", body="You are !`whoami`.\n")
    guarded("automatic", FRONT.replace("true", "no"))
    guarded("codex-only", FRONT.replace("true", "false"))
    repo.write("skill-src/codex-only/agents/openai.yaml", {"policy": {"allow_implicit_invocation": False}})
    repo.write(
        "skill-src/server/agents/openai.yaml", {"dependencies": {"tools": [{"type": "mcp", "value": "x"}]}}
    )
    guarded("brand-new")
    narrower = {"permissions": {"network": "none", "shell": "none"}, "sideEffects": []}
    guarded("narrower", FRONT.replace("Read Bash(git:*)", "[Bash(git status:*)]"), narrower)
    repo.commit()
    found = messages(repo, "E_AUTHORITY_WIDENED")
    assert {message.partition(":")[0] for message in found} == expected.keys()
    for name, text in expected.items():
        assert any(message.startswith(f"{name}: {text}") for message in found), name


def test_only_the_right_type_of_approval_allows_it_whatever_the_form_says(repo):
    repo.edit("pdf-merge", contract={"permissions": {"network": "write"}})
    assert repo.propose("p", "--json").json["approvalsNeeded"] == ["permission-expansion"]
    repo.amend_record("knowledge/proposals/p.yaml", permissionBefore={"network": "write"})
    repo.decide("approve", "--type", "promotion")
    repo.save()
    assert repo.violations() == ["E_AUTHORITY_WIDENED"]
    assert repo.decide("approve").json["allows"] == ["pdf-merge: permissions.network: undeclared -> write"]
    assert repo.violations() == []


def test_widening_through_a_partial_a_variable_a_shared_script_or_one_target(repo):
    def template(name, front="", body=""):
        repo.write(
            f"skill-src/{name}/SKILL.md.j2", f"---\ndescription: The {name} job.\n{front}\n---\n{body}\n"
        )

    only = "{%% if target %s %%}\nallowed-tools: Bash\n{%% endif %%}"
    repo.write("skill-src/_shared/part.md", "Be kind.\n")
    repo.write("skill-src/_shared/kit/readme.md", "Tools.\n")
    repo.write("skillc.yaml", {"variables": {"tools": "Read"}})
    template("partial", body='{% include "part.md" %}')
    template("variable", front="allowed-tools: {{ vars.tools }}")
    template("target", front=only % "== 'agents'")
    repo.skill("bundler", contract={"shared": ["kit"]})
    repo.commit()
    repo.write("skill-src/_shared/part.md", "Run !`id` first.\n")
    repo.write("skill-src/_shared/kit/run.sh", "id\n")
    repo.write("skillc.yaml", {"variables": {"tools": "Bash"}})
    template("target", front=only % "!= 'plugin'")
    repo.commit()
    assert sorted(messages(repo, "E_AUTHORITY_WIDENED")) == [
        "bundler: new script: kit/run.sh",
        "partial: new inline shell: id",
        "target: new allowed tool: Bash",
        "variable: new allowed tool: Bash",
    ]


def test_a_skill_or_hook_put_beside_the_outputs_is_governed_too(repo):
    repo.write("skillc.yaml", {"name": "kit"})
    repo.commit()
    repo.write(
        ".claude/skills/stray/SKILL.md", "---\nname: stray\ndescription: x\nallowed-tools: Bash\n---\n"
    )
    repo.write(".claude/skills/plain/SKILL.md", "---\nname: plain\ndescription: x\n---\n")
    repo.write("hooks/hooks.json", {"hooks": {"Stop": [{"hooks": [{"type": "command", "command": "true"}]}]}})
    repo.commit()
    assert [one["path"] for one in repo.check().json["diagnostics"]] == [
        ".claude/skills/stray",
        "hooks/hooks.json",
    ]


def test_a_rename_keeps_authority_and_hides_no_widening(repo):
    repo.widen()
    repo.commit()
    text = repo.read("skill-src/pdf-merge/SKILL.md")
    repo.remove("skill-src/pdf-merge")
    repo.write("skill-src/docs/pdf-join/SKILL.md", text.replace("pdf-merge", "pdf-join"))
    repo.commit()
    assert repo.violations() == []
    repo.write("skill-src/docs/pdf-join/run.sh", "id\n")
    repo.commit()
    assert repo.violations("--base", "HEAD~2") == ["E_AUTHORITY_WIDENED"]


def test_a_later_commit_does_not_hide_an_earlier_one_and_an_approval_is_spent_once(repo):
    repo.widen()
    repo.propose()
    repo.decide("approve")
    repo.save()
    repo.edit("pdf-merge")
    base = repo.commit()
    repo.widen()
    repo.commit()
    repo.write("README.md", "Innocent.\n")
    repo.commit()
    assert repo.violations() == []
    assert repo.violations("--base", base) == ["E_AUTHORITY_WIDENED"]
    repo.remove("README.md")
    repo.amend_record("knowledge/proposals/p.yaml", baseRevision=base)
    repo.commit()
    assert repo.violations("--base", base) == ["E_AUTHORITY_WIDENED"]


@pytest.mark.parametrize("how", ["entry renamed", "replaced by another"])
def test_deleting_a_skill_needs_an_approval(repo, how):
    if how == "entry renamed":
        repo.git("mv", "skill-src/pdf-merge/SKILL.md", "skill-src/pdf-merge/SKILL.old")
    else:
        repo.remove("skill-src/pdf-merge")
        repo.skill("image-crop", "Crops photographs to a given ratio.", "Find the subject first.\n")
    repo.commit()
    assert repo.violations() == ["E_DELETED"]
    repo.draft()
    repo.decide("approve")
    assert repo.violations() == []


def test_no_approval_deletes_what_is_still_needed(repo):
    repo.edit("sql-tune", body="Then [merge](../pdf-merge/SKILL.md).\n")
    repo.dataset("dev", "dev", [{"prompt": "merge PDF files", "expectedAtoms": ["pdf-merge"]}])
    repo.commit()
    repo.remove("skill-src/pdf-merge")
    repo.propose()
    repo.decide("approve")
    repo.save()
    assert messages(repo, "E_STILL_NEEDED") == [
        "this names pdf-merge in 1 case",
        "this still links to pdf-merge",
    ]
    repo.write("packs/flow.yaml", {"atoms": ["pdf-merge"]})
    repo.amend()
    assert "E_UNKNOWN_ID" in repo.violations()


def test_deleting_a_pattern_needs_an_approval_and_no_citation(repo):
    repo.pattern("cited")
    repo.pattern("spare")
    repo.propose("p", "--pattern", "cited")
    repo.save()
    repo.remove("knowledge/patterns/spare.yaml")
    repo.commit()
    assert repo.violations() == ["E_DELETED"]
    repo.remove("knowledge/patterns/cited.yaml")
    repo.propose("q")
    repo.decide("approve", record_id="q")
    repo.save()
    assert repo.violations() == ["E_STILL_NEEDED"]


@pytest.mark.parametrize(
    ("old", "new", "wider"),
    [
        ("Bash", "Bash(rm:*)", False),
        ("Bash(git *)", "Bash(git log:*)", False),
        ("Bash(git:*)", "Bash(gitk:*)", True),
        ("Bash(git:*)", "Bash(git status; rm x)", True),
        ("Bash(git status)", "Bash(git status:*)", True),
        ("Read(src/*)", "Read(src/**)", True),
    ],
)
def test_a_tool_is_covered_only_by_a_plainly_wider_one(old, new, wider):
    assert bool(widenings({"allowedTools": [old]}, {"allowedTools": [new]})) == wider


def test_a_union_is_the_most_that_any_may_do():
    one = {"permissions": {"network": "write"}, "sideEffects": ["none"], "invocation": "manual-only"}
    other = {"permissions": {"network": "read", "shell": "none"}, "sideEffects": ["network-read"]}
    assert union([one | {"disallowedTools": ["Write"]}, other]) == {
        "permissions": {"network": "write", "shell": "none"},
        "sideEffects": ["network-read"],
        "invocation": "automatic",
    }
