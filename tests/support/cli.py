"""Runs the CLI in a process of its own. On Linux that is forked, so that imports are paid for once."""

import importlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import traceback
import warnings
from dataclasses import dataclass

import pytest

from skillc.cli.main import run as run_cli

# SKILLC_TEST_NO_FORK=1 takes the way that other systems do.
FORKS = sys.platform == "linux" and not os.environ.get("SKILLC_TEST_NO_FORK")
PRELOADED = (
    "jinja2.sandbox jsonschema jsonschema_rs pyromark ruamel.yaml subprocess skillc.cli.core.build "
    "skillc.cli.core.check skillc.core.engine.status skillc.core.engine.writer skillc.core.formats.schema "
    "skillc.core.trees.git_tree"
)
for module in PRELOADED.split():
    importlib.import_module(module)


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def text(self):
        return self.out + self.err

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def codes(self):
        """The diagnostic codes of a `--json` run."""
        return sorted({found["code"] for found in self.json["diagnostics"]})


def skillc(*arguments, cwd, code=0, stdin="", env=None, before=None, timeout=120):
    """Run a command and assert its exit code, unless `code` is None. `before` runs first, in the child."""
    arguments = [str(argument) for argument in arguments]
    result = (_forked if FORKS else _spawned)(arguments, cwd, stdin, env or {}, before, timeout)
    assert "Traceback (most recent call last)" not in result.err, result.err
    assert code is None or result.code == code, f"exit {result.code}\n{result.text}"
    return result


def _spawned(arguments, cwd, stdin, env, before, timeout):
    if before:
        pytest.skip("this test changes the process from inside, which needs fork")
    # As on macOS and Windows, the command forks no workers either.
    start = "import skillc.cli.main as m; m.allow_forking = lambda: None; m.main()"
    done = subprocess.run(
        [sys.executable, "-c", start, *arguments],
        cwd=cwd,
        env=os.environ | env,
        input=stdin.encode(),
        capture_output=True,
        timeout=timeout,
    )
    out, err = (stream.decode().replace(os.linesep, "\n") for stream in (done.stdout, done.stderr))
    return Result(done.returncode, out, err)


def _forked(arguments, cwd, stdin, env, before, timeout):
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            _child(arguments, cwd, (given, out, err), env, before, timeout)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out.seek(0)
        err.seek(0)
        return Result(status, out.read().decode(), err.read().decode())


def _child(arguments, cwd, streams, env, before, timeout):
    status = 70
    try:
        for number, stream in enumerate(streams):
            os.dup2(stream.fileno(), number)
        sys.stdin, sys.stdout, sys.stderr = (
            os.fdopen(number, mode, encoding="utf-8", errors="backslashreplace", closefd=False)
            for number, mode in enumerate("rww")
        )
        os.chdir(cwd)
        os.environ.update(env)
        signal.alarm(timeout)
        if before:
            before()
        status = run_cli(arguments)
    except SystemExit as stop:
        status = stop.code or 0
    except BaseException:
        traceback.print_exc()
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(status)
