"""The release report: one HTML file that loads nothing and runs no script."""

import json
import os
from importlib.resources import files

from jinja2 import Environment, StrictUndefined

from skillc import __version__
from skillc.base.errors import UsageError
from skillc.base.paths import STATE, is_within
from skillc.base.state import state_folder, write_atomically
from skillc.core.git.history import uncommitted
from skillc.core.git.objects import Repository
from skillc.core.source.model import Record
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials import results
from skillc.evaluate.harness.runs import RUNS, Run
from skillc.evaluate.release.gate import Release
from skillc.evaluate.release.model import GOOD, LAYERS, worst

_MARK = b'<meta name="generator" content="skillc release report'
_RAW_CHARACTERS = 20_000  # of each text in a trace; its file has the rest


def report_path(root: str, out: str | None) -> str:
    """Where the report goes. Only an earlier report is ever replaced."""
    if out is None:
        return os.path.join(state_folder(root, "release"), "report.html")
    path = os.path.join(out, "report.html") if os.path.isdir(out) or out.endswith(("/", os.sep)) else out
    if os.path.lexists(path) and not _is_report(path):
        raise UsageError(f"{path} is not a release report, so it is left alone; choose another --out")
    return path


def withdraw_report(path: str) -> None:
    """Call it first, so that a gate that stops early leaves no earlier verdict behind."""
    if _is_report(path):
        os.remove(path)


def revision_of(work: WorkTree) -> Record:
    """The commit that is judged, if there is one, and whether the library differs from it."""
    checkout = work.checkout
    commit = checkout and Repository.of(checkout).find_commit("HEAD")
    changed = uncommitted(checkout, work.root, ["."]) if checkout and commit else {}
    return {"commit": commit, "uncommitted": any(not is_within(path, STATE) for path in changed)}


def write_report(path: str, release: Release, verdicts: Record) -> None:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {
        "worst": worst,
        "cut": _cut,
        "models": _models,
        "json": lambda data: json.dumps(data, ensure_ascii=False),
    }
    template = environment.from_string(files(__package__).joinpath("report.html.j2").read_text("utf-8"))
    page = template.render(
        release=release,
        verdicts=verdicts,
        layers=LAYERS,
        good=GOOD,
        results=results,
        runs=RUNS,
        version=__version__,
    )
    os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
    write_atomically(path, page.encode(errors="replace"))


def _models(run: Run) -> str:
    """As the host reported them, or else as it was asked for."""
    reported = sorted({trace["model"] for trace in run.traces} - {""})
    return ", ".join(reported) or run.plan["harness"]["model"] or "not reported"


def _is_report(path: str) -> bool:
    if os.path.islink(path) or not os.path.isfile(path):
        return False
    with open(path, "rb") as stream:
        return _MARK in stream.read(400)


def _cut(text: str) -> str:
    left = len(text) - _RAW_CHARACTERS
    return (
        text if left <= 0 else f"{text[:_RAW_CHARACTERS]}\n… {left:,} more characters are in the trace's file"
    )
