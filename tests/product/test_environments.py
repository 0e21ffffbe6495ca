"""Stated limits under a cap on memory and time, and unusual users, paths and locales."""

import ast
import ctypes
import os
import resource
import subprocess
import tempfile
from pathlib import Path

import pytest

import skillc
from support.library import Library
from support.samples import full_library

HEAD = "---\nname: alpha\ndescription: D\n"
NEARLY_8_MIB = 8_000_000


def sparse(lib):
    with open(lib / "skill-src/alpha/huge.bin", "wb") as stream:
        stream.truncate(3 << 30)


def linked_folders(lib):
    """Forty symlinks that unfold into a million paths."""
    for level in range(20):
        (lib / f"skill-src/_shared/{level}").mkdir(parents=True)
        for name in "ab":
            (lib / f"skill-src/_shared/{level}/{name}").symlink_to(f"../{level + 1}")
    lib.write("skill-src/_shared/20/file", "x")


PAST_A_LIMIT = {
    "entry size": lambda lib: lib.append("skill-src/alpha/SKILL.md", "x" * (9 << 20)),
    "frontmatter size": lambda lib: lib.write("skill-src/alpha/SKILL.md", f"{HEAD}x: {'y' * 300_000}\n---\n"),
    "yaml size": lambda lib: lib.write("skillc.yaml", "# padding\n" * 1_000_000),
    "yaml depth": lambda lib: lib.write("skillc.yaml", "variables: " + "{a: " * 1_000_000),
    "yaml values": lambda lib: lib.write("skillc.yaml", "keywords: [" + "a," * 3_000_000 + "]"),
    "links": lambda lib: lib.append("skill-src/alpha/SKILL.md", "[](a)" * (NEARLY_8_MIB // 5)),
    "file size": sparse,
    "folder depth": lambda lib: lib.write("skill-src/alpha/" + "d/" * 60 + "file", "x"),
    "file count": linked_folders,
}
AWKWARD_BODIES = ["[", "](", "]: a\n", "> ", "<a ", "`", "!`", "<!--", "\n", "- [a](b)\n  "]


def capped_build(lib):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 << 20, 400 << 20))
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    return subprocess.run(["skillc", "build"], cwd=lib.root, preexec_fn=cap, capture_output=True, text=True)


@pytest.mark.parametrize("limit", PAST_A_LIMIT)
def test_input_past_a_limit_is_refused(lib, limit):
    lib.skill("alpha")
    PAST_A_LIMIT[limit](lib)
    done = capped_build(lib)
    assert (done.returncode, done.stderr.count("E_LIMIT")) == (1, 1), done.stderr


def test_awkward_markdown_below_the_limits_builds(lib):
    for number, piece in enumerate(AWKWARD_BODIES):
        lib.skill(f"skill-{number}")
        lib.append(f"skill-src/skill-{number}/SKILL.md", "[a](SKILL.md)\n" + piece * 40_000)
    done = capped_build(lib)
    assert done.returncode == 0, done.stderr


def test_no_module_needs_posix_to_be_imported():
    imported = set()
    for file in Path(skillc.__file__).parent.rglob("*.py"):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                imported |= {getattr(node, "module", None), *(alias.name for alias in node.names)}
    assert "os" in imported
    assert imported.isdisjoint({"fcntl", "grp", "pty", "pwd", "resource", "termios", "tty"})


def test_an_ordinary_user_with_read_only_files_an_odd_path_and_the_c_locale():
    def as_user():
        # Root without its capabilities obeys permissions, and can still read a Python in its own home.
        if os.geteuid() == 0:
            assert (
                ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), (ctypes.c_uint32 * 6)()) == 0
            )

    with tempfile.TemporaryDirectory() as scratch:
        lib = Library.create(Path(scratch, "my skills ü 技能"), git=False)
        full_library(lib)
        lib.write("skill-src/alpha/référence notes.md", "é")
        for path in [Path(scratch), *Path(scratch).rglob("*")]:
            path.chmod(
                0o555 if path.is_dir() and "skill-src" in path.parts else 0o755 if path.is_dir() else 0o444
            )
        options = {"before": as_user, "env": {"LANG": "C", "LC_ALL": "C"}}
        lib.run("build", **options)
        assert lib.read("skills/alpha/référence notes.md") == "é"
        lib.root.chmod(0o555)
        (lib / ".skillc/cache").chmod(0o555)
        lib.run("check", **options)
        lib.run("list", **options)
        lib.run("clean", "--dry-run", **options)
        (lib / "skill-src/alpha/SKILL.md").chmod(0)
        assert "Permission denied" in lib.run("check", code=2, before=as_user, env={"SKILLC_DEBUG": ""}).err
