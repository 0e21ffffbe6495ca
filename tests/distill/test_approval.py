import json
import subprocess
from pathlib import Path

import pytest

from support.library import Library

EXAMPLE = Path(__file__).parents[2] / "docs/examples/distill"
STEPS = ("read: Read the failing test", "edit: Edit the source")
AUDIT = "knowledge/distill/audit.jsonl"


@pytest.fixture
def approve(lib, traces):
    """A drafted candidate that passes every gate, and the command that approves it."""
    lib.commit(build=False)
    traces.enough(*STEPS)
    traces.run()

    def run(*options, by="Test", code=0):
        return traces.run("--approve", "fix-test", "--by", by, "--reason", "Read it.", *options, code=code)

    return run


def events(lib):
    return [json.loads(line)["event"] for line in lib.read(AUDIT).splitlines()]


def test_the_example_runs(tmp_path):
    done = subprocess.run(
        ["sh", EXAMPLE / "run.sh", tmp_path / "demo", "Test"], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr
    demo = Library(tmp_path / "demo")
    assert "3. Add the new section to the changelog (with `edit`)." in demo.read(
        "skills/release-notes/SKILL.md"
    )
    assert "migrate-database-recovery" in demo.read("build/knowledge.md")


def test_twice_makes_one_version_and_new_evidence_the_next(lib, traces, approve):
    approve("--dry-run")
    assert not (lib / "skill-src/fix-test").exists()
    assert approve().json["version"] == "1.0.0"
    before = lib.snapshot()
    traces.run()
    assert approve(by="Other").json["changed"] is False and lib.snapshot() == before
    lib.commit()
    lib.run("proposal", "check")
    traces.add(*STEPS)
    assert approve(code=1).codes == ["E_DISTILL_UNREVIEWED"]
    traces.run()
    assert approve().json["proposal"] == "distill-fix-test-v2"
    contract = lib.read("skill-src/fix-test/skill.contract.yaml")
    assert "2.0.0" in contract and contract.count("sha256:") == 3
    lib.commit()
    lib.run("proposal", "check")
    assert events(lib) == ["gated", "drafted", "approved", "refused", "gated", "drafted", "approved"]


def test_gates_are_worked_out_again(lib, traces, approve):
    traces.path.write_text("".join(traces.path.read_text().splitlines(keepends=True)[:2]))
    assert approve(code=1).codes == ["E_DISTILL_GATE"]
    assert not (lib / "skill-src/fix-test").exists() and events(lib)[-1] == "refused"


def test_it_takes_a_named_person(lib, traces, approve):
    traces.run("--approve", "fix-test", code=2)
    assert approve(by="skillc distill", code=1).codes == ["E_APPROVER"]
    lib.write("skillc.yaml", {"governance": {"maintainers": ["Test"]}})
    assert approve(by="Other", code=1).codes == ["E_APPROVER"]
    assert not (lib / "skill-src/fix-test").exists()


def test_an_approval_that_cannot_be_signed_leaves_nothing(lib, approve, tmp_path):
    subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / "key"], check=True)
    maintainer = {"name": "Test", "keys": [(tmp_path / "key.pub").read_text().strip()]}
    lib.write("skillc.yaml", {"governance": {"maintainers": [maintainer]}})
    lib.commit(build=False)
    approve(code=1)
    assert lib.git("status", "--porcelain") == f"M {AUDIT}"
    assert approve("--key", tmp_path / "key").json["version"] == "1.0.0"


def test_someone_elses_skill_is_not_replaced(lib, traces, approve):
    lib.skill("team/fix-test", body="Ours.\n")
    assert approve(code=1).codes == ["E_DISTILL_CONFLICT"]
    assert traces.run("--family", "fix-test", "--name", "mend").json["candidates"][0]["name"] == "mend"
    approve("--force")
    assert "Edit the source" in lib.read("skill-src/team/fix-test/SKILL.md")
    assert lib.backups()[0].endswith(b"Ours.\n")
