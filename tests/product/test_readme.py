import re
import subprocess
from pathlib import Path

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


def test_links_in_the_docs_lead_somewhere():
    for page in (ROOT / "README.md", *ROOT.glob("docs/*.md")):
        prose = re.sub(r"(?s)```.*?```|`[^`\n]*`", "", page.read_text())
        for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", prose):
            target = page.parent / path if path else page
            assert target.exists(), (page.name, path)
            if anchor:
                headings = re.findall(r"(?m)^#+ (.*)", target.read_text())
                assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings]
