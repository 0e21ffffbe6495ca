import re
import subprocess
from pathlib import Path

from support.library import Library

ROOT = Path(__file__).parents[2]


def test_the_readmes_commands_work(lib):
    lib.remove("skill-src")
    lib.write(
        ".claude/skills/fill-forms/SKILL.md", "---\nname: fill-forms\ndescription: Fills in PDF forms.\n---\n"
    )
    lib.commit(build=False)
    blocks = re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "README.md").read_text())
    commands = [line for block in blocks for line in block.splitlines() if line.startswith("skillc ")]
    assert len(commands) > 8
    for command in commands:
        # `watch` ends only when it is told to; tests/site runs it.
        line = command.partition("#")[0] + " --help" * command.startswith("skillc watch")
        done = subprocess.run(line, shell=True, cwd=lib.root, capture_output=True, text=True)
        assert done.returncode == 0, command + done.stdout + done.stderr


def follow(page, folder):
    """Run a page's commands in one shell, which stops at the first that fails."""
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs" / page).read_text()))
    done = subprocess.run(["sh", "-ec", script], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def test_the_tutorial_works(tmp_path):
    said = follow("tutorial.md", tmp_path)
    for expected in ("W_BROKEN_LINK", "Selected: release-notes", "CI would fail here"):
        assert expected in said
    assert Library(tmp_path / "team-skills").json(".claude-plugin/plugin.json")["version"] == "0.1.1"


def test_the_guide_to_migrating_works(lib):
    lib.remove("skill-src")
    lib.write("skills/one/SKILL.md", "---\nname: one\ndescription: Use when: asked.\n---\n[Gone](gone.md)\n")
    lib.write(".claude-plugin/plugin.json", manifest := {"name": "kit", "version": "1.0.0"})
    lib.commit(build=False)
    follow("migrating.md", lib.root)
    assert lib.read("skills/one/SKILL.md") == lib.read("skill-src/one/SKILL.md")
    assert lib.json(".claude-plugin/plugin.json") == manifest


def test_links_in_the_docs_lead_somewhere():
    for page in (*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
