import json

import pytest

from skillc.core.formats.schema import load_record, load_schema
from skillc.core.hosts import table
from skillc.core.hosts.capabilities import CAPABILITIES

HOOKS = "hooks:\n  Stop:\n    - hooks: [{type: command, command: 'true'}]"
ALL = ["claude-code", "codex", "gemini-cli", "opencode", "pi", "cursor", "copilot"]


def row(lib, name="alpha"):
    [found] = lib.run("hosts", "--skill", name, "--json").json["skills"]
    return found


def supports(lib, capability, name="alpha"):
    cells = row(lib, name)["hosts"].items()
    return {host: cell["capabilities"][capability]["support"] for host, cell in cells if cell}


def test_the_table_has_the_shape_of_a_correction_and_answers_everything():
    assert load_record(json.dumps({"table": table.built_in()}).encode(), "settings-hosts")
    assert list(CAPABILITIES) == load_schema("common")["$defs"]["capabilities"]["items"]["enum"]
    assert list(table.host_table()) == ALL
    for host in table.host_table().values():
        assert list(host.capabilities) == list(CAPABILITIES)
        assert all(answer.note for answer in host.capabilities.values() if answer.lacking)


@pytest.mark.parametrize(
    ("front", "body", "file", "expected"),
    [
        ("", "Costs $5.", "agents/openai.yaml", []),
        ("", "Read it.", "references/a.md", ["companion-files"]),
        ("", "Run it.", "scripts/a.py", ["companion-files", "scripts"]),
        ("", "Now: !`date`", "", ["scripts"]),
        ("", "Fix $ARGUMENTS.", "", ["arguments"]),
        ("argument-hint: [file]", "Go.", "", ["arguments"]),
        ("allowed-tools: Read\ncontext: fork", "Go.", "", ["pre-approved-tools", "forked-context"]),
        (HOOKS, "Go.", "", ["hooks"]),
    ],
)
def test_capabilities_are_inferred(lib, front, body, file, expected):
    lib.skill("alpha", front=front, body=body)
    if file:
        lib.write(f"skill-src/alpha/{file}", "# nothing\n")
    assert set(row(lib)["capabilities"]) == {"explicit-invocation", "implicit-invocation", *expected}


def test_manual_only_is_native_adapted_or_degraded(lib):
    lib.skill("alpha", front="disable-model-invocation: true")
    lib.skill("beta")
    lib.write("skill-src/beta/agents/openai.yaml", "policy: {allow_implicit_invocation: false}")
    assert "implicit-invocation" not in row(lib)["capabilities"]
    found = supports(lib, "explicit-invocation")
    assert [found[host] for host in ALL[:5]] == ["native", "adapted", "degraded", "degraded", "native"]
    found = supports(lib, "explicit-invocation", "beta")
    assert [host for host in ALL if found[host] == "native"] == ["codex"]


def test_the_text_has_fallbacks_versions_and_evidence(lib):
    lib.skill("alpha", front=HOOKS, body="Fix $ARGUMENTS.")
    out = lib.run("hosts").out
    assert out.splitlines()[1].split() == ["alpha", "native", *["unsupported"] * 6]
    for expected in ("$ARGUMENTS stays as written", "0.177.4", "ran 2027-01-02", "read 2027-01-02"):
        assert expected in out
    assert "the hooks never run" in lib.run("hosts", "--skill", "alpha", "--host", "gemini").out
    assert 'did you mean "codex"' in lib.run("hosts", "--host", "codx", code=2).err
    assert 'did you mean "alpha"' in lib.run("hosts", "--skill", "alpa", code=2).err


def test_a_long_matrix_starts_with_the_worst(lib):
    for number in range(40):
        lib.skill(f"job-{number}")
    lib.skill("zeta", front=HOOKS)
    lines = lib.run("hosts").out.splitlines()
    assert lines[1].startswith("zeta") and lines[2].startswith("40 of 41 skills are native")


def test_a_required_capability_that_a_declared_host_lacks_stops_the_build(lib):
    lib.skill("alpha", front=HOOKS, contract="capabilities:\n  required:\n    - scripts\n    - hooks\n")
    assert lib.run("build", "--dry-run", "--json").codes == ["W_CAPABILITY"]
    lib.write("skillc.yaml", "hosts: [claude, codex]")
    [found] = lib.run("build", "--json", code=1).json["diagnostics"]
    assert (found["code"], found["path"], found["line"]) == (
        "E_CAPABILITY",
        "skill-src/alpha/skill.contract.yaml",
        4,
    )
    assert "Codex" in found["message"] and "Claude" not in found["message"]
    assert not (lib / ".claude").exists()
    assert "unsupported" in lib.run("hosts", code=1).out
    lib.write("skillc.yaml", "hosts: [claude, codex]\ntargets: {claude: , agents: {exclude: [alpha]}}")
    assert lib.run("build", "--json").codes == []
    assert row(lib)["hosts"]["codex"] is None


def test_degraded_fails_a_requirement_and_passes_an_option(lib):
    lib.write("skillc.yaml", "hosts: [pi]")
    lib.skill("alpha", contract={"capabilities": {"required": ["arguments"]}})
    assert lib.run("build", "--json", code=1).codes == ["E_CAPABILITY"]
    lib.skill("alpha", contract={"capabilities": {"optional": ["arguments"]}})
    assert lib.run("build", "--json").codes == []
    assert row(lib)["capabilities"]["arguments"] == "optional"
    lib.skill("alpha", contract={"capabilities": {"optional": ["scripts"], "required": ["scripts"]}})
    assert lib.run("build", "--json", code=1).codes == ["E_CONTRADICTION"]


def test_users_correct_and_add_hosts(lib):
    lib.skill("alpha", front=HOOKS, contract={"capabilities": {"required": ["hooks"]}})
    lib.write(
        "skillc.yaml",
        """
        hosts:
          declared: [codex, acme]
          table:
            codex: {version: 0.200, capabilities: {hooks: native}}
            acme:
              projectFolders: .acme/skills
              capabilities: {hooks: {support: adapted, note: by a shim}}
        targets: {agents: , claude: {path: .acme/skills}}
        """,
    )
    assert lib.run("build", "--json").codes == []
    codex, acme = lib.run("hosts", "--json").json["hosts"]
    assert (codex["version"], codex["corrected"], codex["capabilities"]["hooks"]["support"]) == (
        "0.200",
        True,
        "native",
    )
    assert codex["capabilities"]["arguments"]["support"] == "degraded"
    assert acme["capabilities"]["scripts"]["support"] == "unsupported"
    assert supports(lib, "hooks") == {"codex": "native", "acme": "adapted"}


@pytest.mark.parametrize(
    ("settings", "code", "words"),
    [
        ("hosts: [codx]", "E_UNKNOWN_ID", 'did you mean "codex"'),
        ("hosts: {table: {codx: {scanLimit: 5}}}", "E_UNKNOWN_ID", 'did you mean "codex"'),
        ("hosts: [claude-code]\ntargets: [agents]", "E_CONTRADICTION", "reads none"),
        ("hosts: {table: {pi: {capabilities: {hooks: maybe}}}}", "E_SCHEMA", "native, adapted"),
        ("hosts: {table: {x: {projectFolders: [../up]}}}", "E_SCHEMA", "inside the project"),
        ("hosts: {table: {pi: {userFolders: [/etc]}}}", "E_SCHEMA", "inside the home"),
        ("agentPlugin: true", "E_CONTRADICTION", "needs a `name`"),
    ],
)
def test_bad_settings(lib, settings, code, words):
    lib.skill("alpha")
    lib.write("skillc.yaml", settings)
    [found] = lib.run("build", "--json", code=1).json["diagnostics"]
    assert (found["code"], found["path"]) == (code, "skillc.yaml") and words in found["message"]


def test_a_host_that_reads_two_differing_copies(lib):
    lib.skill("beta")
    lib.write("skill-src/alpha/SKILL.md.j2", "---\nname: alpha\ndescription: D\n---\nFor {{ target }}.\n")
    [found] = lib.run("build", "--json").json["diagnostics"]
    assert (found["code"], found["path"]) == ("W_COPIES_DIFFER", "skill-src/alpha/SKILL.md.j2")
    assert (
        found["message"].startswith("OpenCode, Cursor and Copilot read both")
        and "beta" not in found["message"]
    )
    for settings in ("hosts: [claude-code, codex]", "targets: [plugin, claude]"):
        lib.write("skillc.yaml", settings)
        assert lib.run("build", "--json").codes == []
