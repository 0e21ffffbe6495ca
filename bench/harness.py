"""Runs and times whole processes, each with an empty environment, a throw-away home and no network."""

import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

from bench.libraries import add_assets, generate
from bench.tools import node_folder

SKILLC = str(Path(sys.executable).with_name("skillc"))


@dataclass
class Timing:
    seconds: float
    peak_mib: float


class Step(NamedTuple):
    command: Sequence[str | Path]
    folder: Path
    before: Callable[[], object] = lambda: None  # prepares each run, and is not timed
    ok: tuple[int, ...] = (0,)


@dataclass
class Bench:
    scratch: Path
    library: Path | None
    skills: int | None
    runs: int
    peers: bool
    assets: bool = False

    def sources(self, destination: Path) -> int:
        """Put the skills to measure in a folder, and return how many there are."""
        if self.library is None:
            generate(destination, self.skills or 1000)
        elif self.skills is None:
            shutil.copytree(self.library / "skill-src", destination, symlinks=True)
        else:
            folders = sorted((self.library / "skill-src").iterdir())
            for folder in folders[:: max(len(folders) // self.skills, 1)][: self.skills]:
                shutil.copytree(folder, destination / folder.name, symlinks=True)
        subprocess.run(["chmod", "-R", "u+w", destination], check=True)
        if self.assets:
            add_assets(destination)
        return len(list(destination.rglob("SKILL.md*")))

    def repository(self, name: str) -> Path:
        folder = self.scratch / name
        folder.mkdir()
        self.run(["git", "init", "-q"], folder)
        for key, value in (("gc.auto", "0"), ("maintenance.auto", "false")):  # or a repack runs beside a step
            self.run(["git", "config", key, value], folder)
        return folder

    def set_aside(self, *paths: Path) -> None:
        """Moved, not deleted: ext4 is slow to reuse inodes that it has just freed."""
        for path in (path for path in paths if path.exists()):
            path.rename(self.scratch / f"old-{time.time_ns()}")

    def environment(self) -> dict[str, str]:
        (home := self.scratch / "home").mkdir(exist_ok=True)
        git = {f"GIT_{role}_{key}": "bench" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
        folders = [
            *([node_folder()] if self.peers else []),
            Path(shutil.which("git") or "/usr/bin/git").parent,
        ]
        return {"HOME": str(home), "PATH": os.pathsep.join(map(str, folders)), "DO_NOT_TRACK": "1", **git}

    def run(self, command: Sequence[str | Path], folder: Path, ok: tuple[int, ...] = (0,)) -> Timing:
        with tempfile.TemporaryFile() as log:
            arguments, environment = [*offline(), *command], self.environment()
            started = time.perf_counter()
            process = subprocess.Popen(
                arguments, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
            _, status, usage = os.wait4(process.pid, 0)
            seconds = time.perf_counter() - started
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in ok:
                log.seek(0)
                raise SystemExit(f"{command} exited {process.returncode}:\n{log.read().decode()[-2000:]}")
        return Timing(seconds, usage.ru_maxrss / (1024 if sys.platform == "linux" else 1024**2))

    def median(
        self,
        command: Sequence[str | Path],
        folder: Path,
        before: Callable[[], object] = lambda: None,
        ok: tuple[int, ...] = (0,),
    ) -> Timing:
        return self.interleaved({"": Step(command, folder, before, ok)})[""]

    def interleaved[K](self, steps: Mapping[K, Step]) -> dict[K, Timing]:
        """The median of each step. They take turns, so that a slow minute slows them all alike."""
        timings: dict[K, list[Timing]] = {key: [] for key in steps}
        for _ in range(self.runs):
            for key, (command, folder, before, ok) in steps.items():
                before()
                os.sync()
                timings[key].append(self.run(command, folder, ok))
        return {
            key: Timing(statistics.median(t.seconds for t in some), max(t.peak_mib for t in some))
            for key, some in timings.items()
        }


@cache
def offline() -> list[str]:
    """The prefix that takes a command's network away, where this system has one."""
    if unshare := shutil.which("unshare"):
        for prefix in ([unshare, "-n"], [unshare, "-rn"]):
            if subprocess.run([*prefix, "true"], capture_output=True).returncode == 0:
                return prefix
    print("note: no network namespace here, so the programs keep their network", file=sys.stderr)
    return []


def show_table(title: str, header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    print(f"\n{title}\n\n| {' | '.join(header)} |\n|{'---|' * len(header)}")
    for row in rows:
        print(
            f"| {' | '.join(f'{cell:.3f}' if isinstance(cell, float) else str(cell) for cell in row)} |",
            flush=True,
        )
