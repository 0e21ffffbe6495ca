"""`hosts verify` against stand-in programs. conformance/ runs it against the real ones."""

import os
import sys

import pytest

OPENCODE = """
import json, os, pathlib, sys
if sys.argv[1] == "--version":
    sys.exit(print("1.9.9"))
assert "SECRET_KEY" not in os.environ and not os.listdir(os.environ["HOME"])
assert not os.path.exists("opencode.json")
found = {{
    entry.parent.name: {{"name": entry.parent.name, "location": str(entry), "description": "Does it."}}
    for entry in pathlib.Path.cwd().glob(".*/skills/*/SKILL.md")
}}
{change}
print(json.dumps([*found.values(), {{"name": "own", "location": "<built-in>"}}]))
"""


@pytest.fixture
def verify(lib, tmp_path):
    lib.skill("alpha", "Does it.")
    lib.skill("beta", "Does it.")
    lib.write("opencode.json", "{}")

    def run(*arguments, change="", code=0):
        (program := tmp_path / "opencode").write_text(
            f"#!{sys.executable}\n" + OPENCODE.format(change=change)
        )
        program.chmod(0o755)
        env = {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}", "SECRET_KEY": "x"}
        return lib.run("hosts", *arguments, env=env, code=code)

    return run


def test_no_host_is_never_a_pass(lib):
    lib.skill("alpha")
    report = lib.run("hosts", "verify", "--json", code=1).json
    assert set(report["hosts"].values()) == {"unverified"} and not report["ok"]


def test_an_installed_host_is_verified_and_the_others_are_not(lib, verify):
    before = lib.snapshot()
    assert "7 hosts: 1 verified, 6 unverified" in verify("verify").out
    assert lib.snapshot() == before
    verify("verify", "--strict", code=1)
    verify("verify", "--host", "opencode,codex", code=1)
    [check] = verify("--json", "--host", "opencode", "verify").json["checks"]
    assert (check["version"], check["expected"]) == ("1.9.9", 2)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ('del found["beta"]', "beta is missing"),
        ('found["beta"]["description"] = "Does"', "beta has another description"),
        ('found["x"] = found["beta"] | {"name": "x"}', "x is loaded"),
        ('sys.exit("out of order")', "out of order"),
        ('sys.exit(print("a new format"))', "7 unverified"),
        ('sys.exit(print("[1]"))', "7 unverified"),
    ],
)
def test_a_disagreement_is_named(verify, change, words):
    assert words in verify("verify", change=change, code=1).out
