import json
import sys

import pytest

from improve.stapling import OLD, PROMPTS, THINGS

# Plays the next of its edits, and keeps what it was shown.
AGENT = """
import json, os, pathlib, signal, sys

home, brief = pathlib.Path(sys.argv[1]), sys.stdin.read()
seen = json.loads((home / "seen.json").read_text())
files = {str(path): path.read_text() for path in pathlib.Path().rglob("*") if path.is_file()}
(home / "seen.json").write_text(json.dumps([*seen, {"brief": brief, "files": files}]))
edit = json.loads((home / "edits.json").read_text())[len(seen)]
if edit == "interrupt":
    os.kill(os.getppid(), signal.SIGINT)
    sys.exit(1)
for path, text in edit.items():
    pathlib.Path(path).parent.mkdir(exist_ok=True)
    if text is None:
        pathlib.Path(path).symlink_to("SKILL.md")
    else:
        pathlib.Path(path).write_text(text)
print(json.dumps({"event": "usage", "model": "scripted", "costUsd": 0.5}))
print(json.dumps({"event": "answer", "text": "Edited."}))
"""


class Improver:
    def __init__(self, lib, home):
        self.lib, self.home = lib, home
        home.mkdir()
        (home / "agent.py").write_text(AGENT)
        (home / "seen.json").write_text("[]")
        lib.write(
            "skillc.yaml",
            {"harnesses": {"agent": {"command": [sys.executable, f"{home}/agent.py", str(home)]}}},
        )

    def run(self, edits, *options, code=0):
        (self.home / "edits.json").write_text(json.dumps(edits))
        return self.lib.run("improve", "pdf-merge", "--rounds", len(edits), "--json", *options, code=code)

    @property
    def seen(self):
        return json.loads((self.home / "seen.json").read_text())


@pytest.fixture
def improver(lib, tmp_path):
    lib.skill("pdf-merge", OLD)
    lib.skill("mail-draft", "Writes a polite email to a customer.")
    lib.skill("speck-remove", "Removes specks and stains from old photographs, maps and scanned booklets.")
    lib.write(
        "skill-src/pdf-merge/eval_queries.json", [{"query": q, "should_trigger": True} for q in PROMPTS]
    )
    asks = [f"a polite apology about the refund for {thing}" for thing in THINGS]
    lib.write("skill-src/mail-draft/eval_queries.json", [{"query": q, "should_trigger": True} for q in asks])
    found = Improver(lib, tmp_path / "agent")
    lib.commit()
    return found
