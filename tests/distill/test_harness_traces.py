import json

CALLS = [
    {"name": "Bash", "input": {"command": "cd /srv/private && git log --oneline"}},
    {"name": "Read", "input": {"file_path": "/srv/private/missing.txt"}, "ok": False},
    {"name": "Write", "input": {"file_path": "/srv/private/NOTES.md", "content": "private"}},
    {"name": "shell", "input": {"command": ["bash", "-lc", "CI=1 .venv/bin/python -m pytest -q"]}},
]


def test_the_raw_traces_of_a_harness(lib):
    lib.skill("notes")
    lib.write("skillc.yaml", {"harnesses": {"mock": {"replies": [{"say": "done", "calls": CALLS}]}}})
    task = {"family": "release-notes", "response": {"contains": ["done"]}}
    for split in ("train", "test"):
        example = {
            "id": "one",
            "prompt": f"Write the {split} notes.",
            "expectedAtoms": ["notes"],
            "task": task,
        }
        lib.write(f"evals/datasets/{split}.yaml", {"split": split, "examples": [example]})
    lib.run("eval", "tasks", "--harness", "mock", "--repeats", "2", "--arm", "without")
    result = lib.run("distill", ".skillc/runs", "--json", code=1)
    (candidate,) = result.json["candidates"]
    assert candidate["steps"] == [
        {"intent": "Read the commit history", "tools": ["Bash"]},
        {"intent": "Write the Markdown file", "tools": ["Write"]},
        {"intent": "Run the tests", "tools": ["shell"]},
    ]
    assert [gate["name"] for gate in candidate["gates"] if not gate["passed"]] == ["real-evidence"]
    assert "private" not in result.text + str(lib.snapshot("knowledge"))
    real = [
        json.loads(path.read_text()) | {"synthetic": False}
        for path in lib.root.glob(".skillc/runs/*/traces/*")
    ]
    lib.write("as-if-real.json", real)
    assert lib.run("distill", "as-if-real.json", "--json").json["candidates"][0]["ready"]
