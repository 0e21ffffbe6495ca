import pytest


def test_a_rule_that_is_off_is_off_in_every_command(repo):
    repo.put("skills/one", "[gone](gone.md)\n")
    repo.adopt()
    assert repo.run("check", "--json").codes == ["W_BROKEN_LINK"]
    repo.append("skillc.yaml", 'lint: {rules: {W_BROKEN_LINK: "off"}}\n')
    for command in ("build", "check", "lint"):
        assert repo.run(command, "--json", "--strict").codes == []


def test_a_house_key_is_one_note(repo):
    for name in ("apple", "boat", "cloud"):
        repo.put(f"skills/{name}", front="owner: us\n")
    repo.adopt()
    assert repo.run("lint", "--json", "--strict").codes == ["W_UNKNOWN_KEY"]


def test_a_file_named_in_the_wrong_case(repo):
    repo.put("skills/pdf", "Read FORMS.md first.\n")
    repo.write("skills/pdf/forms.md", "Forms.\n")
    repo.adopt()
    assert 'did you mean "forms.md"' in repo.run("lint").err


@pytest.mark.parametrize(
    ("token", "is_secret"),
    [
        ("AKIA" + "IOSFODNN7EXAMPLE", False),
        ("ghp_" + "x" * 36, False),
        ("ghp_" + "abcdefghijklmnopqrstuvwxyz0123456789", False),
        ("ghp_" + "R8kq2ZtV7mLx4Wc9NbY3sHd6FgJ1pQa5UeT0", True),
        ("AKIA" + "Q7ZK3VN2WD5RJH4T", True),
    ],
)
def test_examples_are_no_secrets(repo, token, is_secret):
    repo.put("skills/one", f"Set the key to {token} first.\n")
    repo.adopt()
    assert ("E_SECRET" in repo.run("lint", "--json", code=None).codes) == is_secret


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("skills/other/notes.md", "For more, see cro.\n"),
        ("skills/other/notes.md", "Then **cro** takes over.\n"),
        ("hooks/start.sh", "#!/bin/sh\necho use cro\n"),
    ],
)
def test_rename_finds_mentions(repo, path, text):
    repo.put("skills/cro")
    repo.put("skills/other")
    repo.write(".claude-plugin/plugin.json", {"name": "kit"})
    repo.write(path, text)
    repo.adopt()
    assert path in repo.run("rename", "cro", "convert").err


def test_rename_keeps_what_git_ignores_ignored(repo):
    repo.put("skills/one")
    repo.write(".gitignore", "/skills/one/notes.txt\n")
    repo.write("skills/one/notes.txt", "Private.\n")
    repo.adopt()
    repo.run("rename", "one", "two", code=1)
    assert repo.git("status", "--short") == ""


def test_a_drafted_taxonomy_keeps_plugins_apart(market):
    market.run("new", "taxonomy")
    market.run("build")
    assert {one["id"] for one in market.json("build/index.json")["categories"]} == {"red", "blue"}


def test_existing_evaluations_run(market):
    evals = [{"id": 1, "prompt": "Do the red paint job for the barn", "expected_output": "Red."}]
    market.write("plugins/red/skills/red-paint/evals/evals.json", {"skill_name": "red-paint", "evals": evals})
    assertions = [{"type": "output_contains", "value": "no such answer"}]
    scenario = {"name": "Paint a door", "prompt": "Paint it", "assertions": assertions}
    market.write("tests/blue/blue-paint/eval.yaml", {"scenarios": [scenario]})
    assert "red-paint" in market.run("eval", "routing", "--json").out
    tasks = market.run("eval", "tasks", "blue-paint", "--harness", "mock", "--json", code=None)
    assert "paint-a-door" in tasks.out


def test_broken_settings_are_the_only_error(market):
    market.append("skillc.yaml", "x: [\n")
    assert market.run("build", "--json", code=1).codes == ["E_YAML"]


def test_lint_names_a_dataset_that_git_ignores(market):
    market.write(".gitignore", "evals/\n")
    market.write("evals/datasets/test.yaml", {"examples": []})
    assert market.run("lint", "--json").codes == ["W_NOT_BUILT"]


def test_a_scaffolded_command_or_subagent_is_a_placeholder_until_it_is_written(market):
    for kind in ("command", "subagent"):
        market.run("new", f"my-{kind}", "--type", kind, "--plugin", "red")
    found = market.run("lint", "--json").json["diagnostics"]
    assert sorted(one["path"] for one in found if one["code"] == "W_PLACEHOLDER") == [
        *["plugins/red/agents/my-subagent.md"] * 2,
        *["plugins/red/commands/my-command.md"] * 2,
    ]


def test_a_skill_for_contributors_may_link_to_anything_in_the_repository(market):
    market.write("CONTRIBUTING.md", "Rules.\n")
    body = "See [the rules](../../../CONTRIBUTING.md).\n"
    market.put(".agents/skills/release", body)
    market.put("plugins/red/skills/guide", body.replace("(", "(../"))
    market.write("skillc.yaml", {"sources": ["plugins/*/skills", ".agents/skills"]})
    found = market.run("build", "--json").json["diagnostics"]
    assert [one["path"] for one in found if one["code"] == "W_LINK_OUTSIDE"] == [
        "plugins/red/skills/guide/SKILL.md"
    ]
