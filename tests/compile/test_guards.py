"""Races and stale caches. Each test fails without the guard that it names."""

import os
import sys
import time

import skillc.core.queries.files
import skillc.core.trees.stat_cache


def edit_at(file, text, wanted):
    """In the child: edit a file once, as soon as skillc opens a path that `wanted` accepts."""

    def arm():
        pending = [text]

        def hook(event, arguments):
            if event == "open" and pending and wanted(str(arguments[0])):
                file.write_text(pending.pop())

        sys.addaudithook(hook)

    return arm


def test_a_file_written_in_the_tick_of_its_read_is_read_again(lib):
    def coarse_clock():
        skillc.core.trees.stat_cache.stamp = lambda status: hash((status.st_size, status.st_mtime_ns))

    source, tick = lib / "skill-src/alpha/SKILL.md", time.time_ns() + 10**12
    for body in ("aaaa\n", "bbbb\n"):
        lib.skill("alpha", body=body)
        os.utime(source, ns=(tick, tick))
        lib.run("build", before=coarse_clock)
        assert lib.read("skills/alpha/SKILL.md").endswith(body)


def test_an_output_edited_during_a_build_is_not_overwritten(lib):
    lib.skill("alpha")
    lib.run("build")
    lib.append("skill-src/alpha/SKILL.md", "More.\n")
    edit = edit_at(lib / "skills/alpha/SKILL.md", "Mine.\n", lambda path: ".skillc-tmp." in path)
    assert lib.run("build", "--json", before=edit, code=1).codes == ["E_HAND_EDIT"]
    assert lib.read("skills/alpha/SKILL.md") == "Mine.\n"


def test_a_source_edited_during_a_build_is_not_copied_under_its_old_digest(lib):
    lib.skill("alpha")
    source = lib.write("skill-src/alpha/data.csv", "old\n")
    lib.run("build", before=edit_at(source, "new\n", lambda path: ".skillc/journal/" in path))
    assert lib.read("skills/alpha/data.csv") == "new\n"
    lib.run("check")


def test_another_version_does_not_use_the_cache(lib):
    def older_release():
        skillc.core.queries.files.__version__ = "0.0.1"
        sys.modules["skillc.core.emit.indexes"]._NOTICE = "<!-- older -->"

    lib.skill("alpha")
    lib.run("build", before=older_release)
    assert "older" in lib.read("build/index.md")
    lib.run("build")
    assert "older" not in lib.read("build/index.md")
