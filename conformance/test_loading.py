"""Every skill that skillc builds loads in every real host, and the manifests pass their validators."""

import json
import re
import shutil
import subprocess
from pathlib import Path

import pytest

from conformance.awkward import awkward_entries
from conformance.programs import PINNED
from skillc.core.hosts.probes import PROBES, Bundle, Session, bare_environment

ROOT = Path(__file__).resolve().parent.parent
LISTINGS = ("flat", "categories")


def configure(lib, listing="flat", **more):
    targets = {name: {"listing": listing} for name in ("plugin", "agents", "claude")}
    lib.write("skillc.yaml", {"name": "sample", "targets": targets, **more})


def verify(lib, *hosts):
    """The number of skills that each check found. The hosts named, or all, must agree with the plan."""
    result = lib.run(
        "hosts", "verify", f"--host={','.join(hosts or PINNED)}", "--json", code=None, timeout=900
    )
    wrong = [check for check in result.json["checks"] if check["status"] != "verified"]
    assert not wrong and result.code == 0, json.dumps(wrong, indent=1)
    assert all(check["version"] == PINNED[check["host"]][2] for check in result.json["checks"])
    return [check["expected"] for check in result.json["checks"]]


def sort_into(lib, tops, each=0):
    """Deal the skills out to categories, with `each` narrower ones under every top one."""
    names = sorted(path.parent.name for path in (lib / "skill-src").glob("*/SKILL.md"))
    nodes = [{"id": f"area-{n}", "description": f"Work of kind {n}."} for n in range(tops)]
    leaves = [{"id": f"part-{n}", "parent": f"area-{n % tops}"} for n in range(tops * each)] or nodes
    for number, node in enumerate(leaves):
        node["skills"] = names[number :: len(leaves)]
    lib.write("skill-src/taxonomy.yaml", {"nodes": nodes + leaves * bool(each)})


def codex(lib, tmp_path, *arguments):
    (home := tmp_path / "codex-home").mkdir(exist_ok=True)
    options = {"cwd": lib.root, "env": bare_environment(home), "capture_output": True, "text": True}
    return subprocess.run(["codex", *arguments, "debug", "prompt-input", "hi"], check=True, **options)


def codex_catalog(lib, tmp_path):
    """The lines about the library's skills that Codex would send to its model."""
    prompt = codex(lib, tmp_path).stdout
    text = json.loads(re.search(r'"[^"\n]*<skills_instructions>.*</skills_instructions>[^"\n]*"', prompt)[0])
    root = re.search(r"`(r\d+)` = `.*/\.agents/skills`", text)[1]
    return [line for line in text.splitlines(keepends=True) if f"(file: {root}/" in line]


@pytest.mark.parametrize("listing", LISTINGS)
def test_our_own_library(lib, listing):
    for folder in ("skill-src", "packs", "evals"):
        if (ROOT / folder).exists():
            shutil.copytree(ROOT / folder, lib / folder, dirs_exist_ok=True)
    configure(lib, listing)
    assert min(verify(lib)) > 0


def test_our_own_manifests():
    done = subprocess.run(["claude", "plugin", "validate", ROOT, "--strict", "--json"], capture_output=True)
    assert done.returncode == 0, done.stdout


@pytest.mark.parametrize("listing", LISTINGS)
def test_200_real_skills(lib, real_library, listing):
    folders = sorted(entry.parent for entry in real_library.glob("skill-src/*/SKILL.md"))
    assert len(folders) >= 200, f"{real_library}/skill-src holds fewer than 200 skill folders"
    for folder in folders[:: len(folders) // 200][:200]:
        shutil.copytree(folder, lib / f"skill-src/{folder.name}", copy_function=shutil.copyfile)
    sort_into(lib, 4, each=3)
    configure(lib, listing)
    found = verify(lib)
    assert min(found) >= 216 if listing == "flat" else 4 <= min(found) <= max(found) < 30


def test_every_awkward_input(lib):
    for name, text in awkward_entries().items():
        lib.write(f"skill-src/{name}/SKILL.md", text.encode())
    configure(lib)
    assert set(verify(lib, *(PINNED.keys() - {"copilot"}))) == {len(awkward_entries())}
    # Copilot is stricter than the repairs: docs/hosts.md lists what it drops.
    for check in lib.run("hosts", "verify", "--host=copilot", "--json", code=1, timeout=900).json["checks"]:
        assert check["missing"] == ["empty-keys", "long", "one-hint"]


def test_every_awkward_input_loads_from_copilots_own_folder(lib, tmp_path):
    for name, text in awkward_entries().items():
        lib.write(f"skill-src/{name}/SKILL.md", text.encode())
    lib.write("skillc.yaml", {"name": "sample", "targets": ["copilot"]})
    lib.run("build")
    session = Session(shutil.which("copilot"), tmp_path, bare_environment(tmp_path))
    bundle = Bundle("sample", lib / "out/copilot/sample", "sample", lib / "out/copilot")
    assert PROBES["copilot"].plugin(session, bundle).skills.keys() == awkward_entries().keys()


@pytest.mark.parametrize("host", PINNED)
def test_without_the_repairs_each_host_loses_some(lib, tmp_path, host):
    """The control: the probes do notice a skill that a host drops."""
    for name, text in awkward_entries().items():
        for folder in (".agents", ".claude"):
            lib.write(f"{folder}/skills/{name}/SKILL.md", text.encode())
    (home := tmp_path / "home").mkdir()
    probe = PROBES[host]
    seen = probe.listing(Session(shutil.which(probe.command), lib.root.resolve(), bare_environment(home)))
    assert "crlf" in seen.skills
    assert awkward_entries().keys() - seen.skills.keys()


@pytest.mark.parametrize(
    "settings",
    [
        {"plugins": "packs"},
        {"plugins": "categories", "listing": "categories"},
        {"agentPlugin": True, "version": "1.2-beta", "author": {"name": "A", "url": "https://a.invalid"}},
        {"targets": {"plugin": {"path": "out/skills"}}, "keywords": ["a"], "license": "MIT"},
    ],
    ids=lambda settings: "-".join(map(str, settings)),
)
def test_plugins(lib, settings):
    for name in ("plan", "draft", "check", "send"):
        lib.skill(name)
    lib.write("packs/write.yaml", {"atoms": ["plan", "draft"], "version": "2"})
    lib.write("packs/finish.yaml", {"atoms": ["check", "send"]})
    sort_into(lib, 2)
    configure(lib, **settings)
    assert min(verify(lib, "claude-code", "codex", "gemini-cli", "pi", "copilot")) > 0


def test_10000_skills_stay_within_the_folders_that_codex_scans(lib, tmp_path):
    for number in range(10_000):
        lib.skill(f"job-{number}")
    lib.skill("zz-manual", front="disable-model-invocation: true")
    sort_into(lib, 12, each=12)
    lib.write("skillc.yaml", {"targets": ["agents"]})
    [lost] = [d for d in lib.run("hosts", "--json").json["diagnostics"] if d["code"] == "W_SCAN_LIMIT"]
    [check] = lib.run("hosts", "verify", "--host", "codex", "--json", code=1).json["checks"]
    assert f"never loads {len(check['missing']):,} of" in lost["message"]
    lib.write("skillc.yaml", {"targets": {"agents": {"listing": "categories"}}})
    assert lib.run("build", "--json").codes == []
    assert verify(lib, "codex", "gemini-cli", "opencode", "pi") == [13] * 4
    assert len(codex_catalog(lib, tmp_path)) == 12
    assert "traversal limit" not in codex_log(lib, tmp_path)
    for hidden in (lib / ".agents/skills").glob("*/.skills"):
        hidden.rename(hidden.with_name("skills"))
    assert "traversal limit" in codex_log(lib, tmp_path)


def codex_log(lib, tmp_path):
    """What Codex logs while it scans."""
    (home := tmp_path / "log-home").mkdir(exist_ok=True)
    environment = bare_environment(home) | {"RUST_LOG": "error"}
    command = 'codex "$@" 2>>"$HOME/log"'
    (home / "log").write_text("")
    (launcher := home / "codex").write_text(f"#!/bin/sh\nexec {command}\n")
    launcher.chmod(0o755)
    PROBES["codex"].listing(Session(str(launcher), lib.root.resolve(), environment))
    return (home / "log").read_text()
