"""Runs the CLI in a process of its own, forked from this one so that imports are paid for once."""

import importlib
import json
import os
import signal
import sys
import tempfile
import traceback
import warnings
from dataclasses import dataclass

from skillc.cli.main import run as run_cli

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
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        given.write(stdin.encode())
        given.seek(0)
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            pid = os.fork()
        if pid == 0:
            _child([str(argument) for argument in arguments], cwd, (given, out, err), env, before, timeout)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        out.seek(0)
        err.seek(0)
        result = Result(status, out.read().decode(), err.read().decode())
    assert "Traceback (most recent call last)" not in result.err, result.err
    assert code is None or result.code == code, f"exit {result.code}\n{result.text}"
    return result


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
        os.environ.update(env or {})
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
