"""Runs one program within a time and an output limit, and leaves none of its children behind."""

import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import IO, NamedTuple

from skillc.base.limits import MIB

# Set when the user interrupts, so that every thread stops its program.
INTERRUPTED = threading.Event()

_POLL_SECONDS = 0.05
_GRACE_SECONDS = 2


class Limits(NamedTuple):
    seconds: float = 300
    output_bytes: int = 16 * MIB


class Finished(NamedTuple):
    stdout: str = ""
    stderr: str = ""
    exit: int | None = None
    limit: str = ""  # `time` or `output`, if one stopped it
    seconds: float = 0

    @property
    def last_words(self) -> str:
        return "\n".join((self.stderr.strip() or self.stdout.strip()).splitlines()[-6:])[-600:]


def execute(
    command: Sequence[str],
    folder: str,
    env: Mapping[str, str],
    limits: Limits,
    stdin: str = "",
    until: str = "",
) -> Finished:
    """Raises `OSError` if it cannot start.

    With `until`, for a server, its (short) input stays open until a whole line of its output matches that
    pattern; it is then stopped, and counts as having exited with 0.
    """
    # Files, since a stray child can hold a pipe open, and a host that exits early cuts what it wrote to one.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch,
        open(os.path.join(scratch, "in"), "w+b") as given,
        open(os.path.join(scratch, "out"), "a+b") as out,  # appended to, so that reading it moves nothing
        open(os.path.join(scratch, "err"), "a+b") as err,
    ):
        given.write(content := stdin.encode(errors="replace"))
        given.seek(0)
        started = time.monotonic()
        try:
            process = subprocess.Popen(
                [_program(command[0], env), *command[1:]],
                bufsize=0,
                cwd=folder,
                env={**env, "PWD": folder},
                stdin=subprocess.PIPE if until else given,
                stdout=out,
                stderr=err,
                start_new_session=True,
            )
        except ValueError as error:  # a NUL in an argument
            raise OSError(0, str(error)) from None
        try:
            if process.stdin:
                with suppress(BrokenPipeError):
                    process.stdin.write(content)
            status, limit = _watch(process, out, err, limits, until)
            seconds = time.monotonic() - started
        finally:
            _stop(process)
        stdout, stderr = (_start_of(stream, limits.output_bytes) for stream in (out, err))
        return Finished(stdout, stderr, status, limit, round(seconds, 3))


def _program(name: str, env: Mapping[str, str]) -> str:
    """Windows starts only an `.exe` by its bare name, and npm installs its programs as `.cmd` files."""
    return (sys.platform == "win32" and shutil.which(name, path=env.get("PATH"))) or name


def _watch(
    process: subprocess.Popen[bytes], out: IO[bytes], err: IO[bytes], limits: Limits, until: str
) -> tuple[int | None, str]:
    """The exit status, or the limit that it passed."""
    deadline = time.monotonic() + limits.seconds
    while True:
        with suppress(subprocess.TimeoutExpired):
            process.wait(_POLL_SECONDS)
        if INTERRUPTED.is_set():
            raise KeyboardInterrupt
        if sum(os.fstat(stream.fileno()).st_size for stream in (out, err)) > limits.output_bytes:
            return None, "output"
        if until and re.search(rf"(?m)^.*(?:{until}).*\n", _start_of(out, limits.output_bytes)):
            return 0, ""
        if process.returncode is not None:
            return process.returncode, ""
        if time.monotonic() > deadline:
            return None, "time"


def _stop(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(process.pid)], capture_output=True)
        process.kill()
    else:
        # Asked first, since a host gives its shells process groups of their own, which only it can end.
        for number in (signal.SIGTERM, signal.SIGKILL):
            with suppress(ProcessLookupError, PermissionError, subprocess.TimeoutExpired):
                os.killpg(process.pid, number)
                process.wait(_GRACE_SECONDS)
    process.wait()
    if process.stdin:
        process.stdin.close()


def _start_of(stream: IO[bytes], size: int) -> str:
    stream.seek(0)
    return stream.read(size).decode(errors="replace")
