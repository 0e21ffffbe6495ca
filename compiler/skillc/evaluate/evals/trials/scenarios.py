"""Reads the scenarios of an `eval.yaml`, as dotnet/skills writes them, as task cases."""

import posixpath
import re
import shlex

import re2  # type: ignore[import-untyped]

from skillc.base.paths import basename, join, parent
from skillc.core.source.model import Library, Record, Skill
from skillc.evaluate.evals.trials.contracts import pattern

FILE = "eval.yaml"


def scenario_file(library: Library, skill: Skill) -> str | None:
    name = basename(skill.folder)
    groups = [basename(library.plugins[one].folder) for one in skill.plugins]
    places = (join(skill.folder, "tests"), *(join("tests", join(group, name)) for group in (*groups, "")))
    return next(filter(None, (library.tree.find(f"{place}/{FILE}") for place in places)), None)


def as_task(library: Library, skill: Skill, path: str, scenario: Record) -> Record:
    """Its files are `from` the skill's folder, as those of any task."""
    setup, files = scenario.get("setup", {}), dict[str, object]()
    for source in library.tree.sources_in(parent(path)) if setup.get("copy_test_files") else ():
        if source != path:
            files[source[len(parent(path)) + 1 :]] = {"from": posixpath.relpath(source, skill.folder or ".")}
    for one in setup.get("files", ()):
        files[posixpath.normpath(one["path"])] = (
            {"from": one["source"]} if "source" in one else one.get("content", "")
        )
    rubric = [
        *scenario.get("rubric", ()),
        *(f"It uses the {tool} tool." for tool in scenario.get("expect_tools", ())),
    ]
    response: dict[str, list[str]] = {}
    checks = []
    for one in scenario.get("assertions", ()):
        kind, value = one["type"], one.get("value", "")
        if kind.startswith("file_"):
            checks.append(_file_check(kind, one.get("path", ""), value))
        elif kind.startswith("output_"):  # each ignores case
            written = one.get("pattern") or re2.escape(value)
            if _is_re2(written):
                response.setdefault("avoids" if "_not_" in kind else "matches", []).append(f"(?i){written}")
            else:
                rubric.append(
                    f"The answer {'does not match' if '_not_' in kind else 'matches'} /{written}/i."
                )
        else:
            response.setdefault("matches", []).append(r"\S")
    task = {"prompt": scenario["prompt"], "rubric": rubric, "files": files, "response": response}
    task |= {"check": " && ".join(checks), "setup": " && ".join(setup.get("commands", ()))}
    return {key: value for key, value in task.items() if value}


def case_name(scenario: Record) -> str:
    return "-".join(re.findall(r"[^\W_]+", scenario["name"].lower()))


def _is_re2(written: str) -> bool:
    try:
        pattern(written)
    except re2.error:
        return False
    return True


def _file_check(kind: str, glob: str, value: str) -> str:
    """A path may be a glob, which a contract's `artifacts` cannot be."""
    below, at_top = shlex.quote(f"./{glob}"), shlex.quote(f"./{glob.removeprefix('**/')}")
    found = f"find . -type f \\( -path {below} -o -path {at_top} \\)"
    found += " ! -path './.*/skills/*'"
    if kind.endswith("contains"):
        found += f" -exec grep -lF -e {shlex.quote(value)} {{}} +"
    return f'test {"-z" if "_not_" in kind else "-n"} "$({found})"'
