"""Installing 200 skills, and one, from a folder, for Codex and Claude Code, beside `skills add --copy`."""

import dataclasses

from bench.harness import SKILLC, Bench, show_table
from bench.tools import npm_package

SKILLS = 200


def run(bench: Bench) -> None:
    for number in (bench.skills or SKILLS, 1):
        (scratch := bench.scratch / str(number)).mkdir()
        _measure(dataclasses.replace(bench, skills=number, scratch=scratch))


def _measure(bench: Bench) -> None:
    skills = bench.sources(bench.scratch / "folder" / "skills")
    bench.sources(bench.scratch / "library" / "skill-src")
    hosts = ["--host", "codex", "--host", "claude-code", "--yes"]
    commands = {
        "skillc, a folder of skills": [SKILLC, "install", "../folder", *hosts],
        "skillc, a library that it compiles": [SKILLC, "install", "../library", *hosts],
    }
    if bench.peers:
        peer = npm_package("skills", "1.7.4") / ".bin" / "skills"
        options = ["--copy", "--yes", "--skill", "*", "--agent", "codex", "claude-code"]
        commands["skills add --copy"] = [peer, "add", "../folder", *options]
    project, seconds = bench.repository("project"), {}

    def start_over() -> None:
        bench.set_aside(*(path for path in project.iterdir() if path.name != ".git"))

    rows = []
    for name, command in commands.items():
        seconds[name] = bench.median(command, project, start_over).seconds
        rows.append([name, seconds[name], len(list(project.glob(".*/skills/*/SKILL.md")))])
    for row in rows:
        row.append(f"{rows[-1][1] / row[1]:.1f}x" if bench.peers else "")
    header = ["Installer", "Seconds", "Copies made", "Ratio (target 3)"]
    show_table(f"Installing {skills:,} skills, median of {bench.runs}", header, rows)
