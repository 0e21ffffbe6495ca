"""Whatever interrupts a build, the next one ends in the clean result."""

import errno
import itertools
import os
import shutil
import signal
import subprocess
import sys

import pytest

from support.library import Library

WRITES = {"kill": ("os.rename", "os.mkdir", "os.remove", "os.rmdir"), "full disk": ("os.rename", "os.mkdir")}


def fail_at(step, fault):
    """In the child: make the nth change to the disk fail."""

    def arm():
        counter = itertools.count()
        del os.environ["SKILLC_DEBUG"]

        def hook(event, arguments):
            writes = event in WRITES[fault] or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR))
            if writes and not isinstance(arguments[0], int) and next(counter) == step:
                os.write(2, b"fault injected\n")
                if fault == "kill":
                    os.kill(os.getpid(), signal.SIGKILL)
                raise OSError(errno.ENOSPC, "No space left on device")

        sys.addaudithook(hook)

    return arm


def clean_result(lib, folder):
    fresh = Library.create(folder, git=False)
    shutil.copytree(lib / "skill-src", fresh / "skill-src", dirs_exist_ok=True)
    shutil.copy(lib / "skillc.yaml", fresh.root)
    fresh.run("build")
    return fresh.snapshot()


@pytest.mark.parametrize("fault", ["kill", "full disk"])
@pytest.mark.parametrize("then", ["same sources", "other sources"])
def test_a_fault_at_each_write(tmp_path, fault, then):
    start = Library.create(tmp_path / "start", git=False)
    start.write("skillc.yaml", "targets: [agents]\n")
    for name in ("kept", "edited", "removed"):
        start.skill(name)
    start.write("skill-src/kept/swap", "a file")
    start.run("build")
    start.append(".agents/skills/kept/SKILL.md", "A hand edit.\n")
    start.append("skill-src/edited/SKILL.md", "More.\n")
    start.remove("skill-src/removed")
    start.remove("skill-src/kept/swap")
    start.write("skill-src/kept/swap/inner.md", "a folder")
    start.skill("added")
    expected = None
    for step in itertools.count():
        lib = Library(shutil.copytree(start.root, tmp_path / f"step-{step}"))
        if "fault injected" not in lib.run("build", "--force", code=None, before=fail_at(step, fault)).err:
            break
        if then == "other sources":
            lib.remove("skill-src/added")
            lib.append("skill-src/edited/SKILL.md", "Yet more.\n")
        pending = lib.read(".agents/skills/kept/SKILL.md").endswith("A hand edit.\n")
        lib.run("build", *["--force"] * pending)
        expected = expected or clean_result(lib, tmp_path / "clean")
        assert lib.snapshot() == expected, f"after a fault at write {step}"
        assert any(copy.endswith(b"A hand edit.\n") for copy in lib.backups())
    assert step > 20


def test_two_builds_at_once(lib, tmp_path):
    lib.write("skillc.yaml", "name: demo\n")
    for number in range(250):  # enough to be spread over the cores
        lib.skill(f"skill-{number}")
    builds = [subprocess.Popen(["skillc", "build"], cwd=lib.root) for _ in range(3)]
    assert [build.wait() for build in builds] == [0, 0, 0]
    assert lib.snapshot() == clean_result(lib, tmp_path / "clean")


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[: len(b) // 2], lambda b: b.replace(b"alpha", b"alphx")]
)
def test_a_corrupt_cache_is_ignored(lib, damage):
    lib.skill("alpha")
    lib.run("build")
    expected = lib.snapshot()
    for file in (lib / ".skillc/cache").iterdir():
        file.write_bytes(damage(file.read_bytes()))
    lib.remove("skills")
    lib.run("build")
    assert lib.snapshot() == expected


def test_a_corrupt_manifest_is_saved_and_replaced(lib):
    lib.skill("alpha")
    lib.skill("beta")
    lib.run("build")
    lib.write("build/manifest.json", lib.read("build/manifest.json")[:-9])
    lib.remove("skill-src/beta")
    lib.run("build")
    lib.run("check")
    assert not (lib / "skills/beta").exists()
    assert len(lib.backups()) == 1


@pytest.mark.parametrize("path", ["skill-src/alpha/SKILL.md", "skills/alpha/SKILL.md"])
def test_a_same_size_edit_with_its_old_mtime_is_seen(lib, path):
    lib.skill("alpha", body="aaaa\n")
    lib.run("build")
    lib.run("build")
    status = (lib / path).stat()
    lib.write(path, lib.read(path).replace("aaaa", "bbbb"))
    os.utime(lib / path, ns=(status.st_atime_ns, status.st_mtime_ns))
    lib.run("check", code=1)


def test_a_build_with_nothing_to_do_imports_no_parser(lib):
    lib.skill("alpha")
    lib.write("skillc.yaml", "name: demo\n")
    command = [sys.executable, "-X", "importtime", "-m", "skillc", "build"]
    first, second = (
        subprocess.run(command, cwd=lib.root, capture_output=True, text=True).stderr for _ in "12"
    )
    assert "ruamel" in first
    for module in ("ruamel", "pygit2", "jsonschema", "jinja2", "skillc.core.source"):
        assert module not in second


def test_temporary_files_go_though_their_journal_was_deleted(lib):
    lib.skill("alpha")
    lib.run("build")
    built = lib.snapshot()
    lib.write("skills/alpha/.skillc-tmp.0badf00d.1", "half")
    lib.write("skills/.skillc-tmp.0badf00d.2/SKILL.md", "half")
    lib.write("build/.skillc-tmp.0badf00d.3", "half")
    lib.remove(".skillc")
    lib.run("build")
    assert lib.snapshot() == built
