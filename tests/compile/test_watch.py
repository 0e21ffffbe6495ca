import json
import os
import queue
import subprocess
import threading
import time

import pytest


class Watcher:
    def __init__(self, lib):
        self.lib, self.reports = lib, queue.Queue()
        self.process = subprocess.Popen(["skillc", "watch", "--json"], cwd=lib.root, stdout=subprocess.PIPE)
        threading.Thread(
            target=lambda: [self.reports.put(json.loads(line)) for line in self.process.stdout]
        ).start()

    def until(self, condition):
        """The first report after which the condition holds."""
        while not condition(report := self.reports.get(timeout=60)):
            pass
        return report

    def until_built(self, path, text):
        file = self.lib / path
        self.until(lambda report: report["ok"] and file.exists() and text in file.read_text())


@pytest.fixture
def watcher(lib):
    lib.skill("alpha")
    lib.commit()
    watcher = Watcher(lib)
    watcher.until(lambda report: report["ok"])
    yield watcher
    watcher.process.terminate()
    assert watcher.process.wait(timeout=60) == 0


def test_watch_survives_errors_atomic_saves_renames_and_new_settings(lib, watcher):
    good = lib.read("skill-src/alpha/SKILL.md")
    lib.write("skill-src/alpha/SKILL.md", "broken")
    watcher.until(lambda report: not report["ok"])
    os.replace(lib.write("skill-src/alpha/SKILL.md~", good + "Saved.\n"), lib / "skill-src/alpha/SKILL.md")
    watcher.until_built("skills/alpha/SKILL.md", "Saved.")
    lib.skill("group/beta")
    watcher.until_built("skills/beta/SKILL.md", "beta")
    (lib / "skill-src/group").rename(lib / "skill-src/moved")
    lib.append("skill-src/moved/beta/SKILL.md", "Moved.\n")
    watcher.until_built("skills/beta/SKILL.md", "Moved.")
    lib.write("packs/flow.yaml", "atoms: [alpha]\n")
    watcher.until_built("skills/pack-flow/SKILL.md", "alpha")
    lib.write("skillc.yaml", "name: demo\n")
    watcher.until_built("gemini-extension.json", "demo")
    lib.run("check")


def test_watch_survives_a_branch_switch_that_replaces_the_sources(lib, watcher):
    lib.git("checkout", "-q", "--orphan", "empty")
    lib.git("rm", "-rqf", ".")
    watcher.until(lambda report: not report["ok"] or not report["skills"])
    lib.git("checkout", "-qf", "main")
    lib.append("skill-src/alpha/SKILL.md", "Back.\n")
    watcher.until_built("skills/alpha/SKILL.md", "Back.")
    lib.append("skill-src/alpha/SKILL.md", "Again.\n")
    watcher.until_built("skills/alpha/SKILL.md", "Again.")


def test_watch_does_not_react_to_its_own_writes(lib, watcher):
    lib.append("skill-src/alpha/SKILL.md", "Once.\n")
    watcher.until_built("skills/alpha/SKILL.md", "Once.")
    time.sleep(1.5)  # the catch-up build after the watcher starts
    attempted = (lib / ".skillc/lock").stat().st_mtime_ns
    time.sleep(1)
    assert watcher.reports.empty()
    assert (lib / ".skillc/lock").stat().st_mtime_ns == attempted


def test_watch_notices_what_git_now_tracks(lib, watcher):
    lib.write(".gitignore", "notes.md\n")
    lib.write("skill-src/alpha/notes.md", "Notes.\n")
    lib.append("skill-src/alpha/SKILL.md", "Saved.\n")
    watcher.until_built("skills/alpha/SKILL.md", "Saved.")
    time.sleep(4)  # past the look that follows a save
    lib.git("add", "--force", "skill-src/alpha/notes.md")
    watcher.until_built("skills/alpha/notes.md", "Notes.")
