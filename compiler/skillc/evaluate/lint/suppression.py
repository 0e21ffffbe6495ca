"""Applies severities and suppressions. An error that stops the build is never hidden or lowered."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from importlib import import_module
from typing import NamedTuple

from skillc.base.diagnostics import RULES, Diagnostic, Rule
from skillc.base.paths import CONFIG, ancestors
from skillc.base.text import did_you_mean
from skillc.core.formats.yaml import Keys
from skillc.core.source.model import Library
from skillc.core.source.records import YamlLoader
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.comments import Comment

_OWN = frozenset(rule.code for rule in vars(rules).values() if isinstance(rule, Rule))
_BELOW = (
    "formats",
    "trees",
    "service",
    "source",
    "emit",
    "hosts",
    "engine",
)  # whose checks a lint run includes


class Findings(NamedTuple):
    diagnostics: list[Diagnostic]
    suppressed: int = 0


def can_hide(code: str) -> bool:
    return code.startswith("W_") or (code in _OWN and code != rules.LINT_SETTING.code)


def apply_settings(library: Library, found: Iterable[Diagnostic], comments: Iterable[Comment]) -> Findings:
    settings = library.settings.data.get("lint", {})
    severities = {code: level or "off" for code, level in settings.get("rules", {}).items()}
    by_contract = {
        skill.folder: skill.contract["lint"].get("ignore", ())
        for skill in library.skills.values()
        if "lint" in skill.contract
    }
    by_place: dict[tuple[str, str], list[Comment]] = {}
    for comment in comments:
        by_place.setdefault((comment.path, comment.code), []).append(comment)
    unused = {comment for group in by_place.values() for comment in group}
    kept, suppressed = _setting_problems(library), 0

    def sort(one: Diagnostic) -> None:
        nonlocal suppressed
        if not can_hide(one.code):
            kept.append(one)
            return
        covering = [c for c in by_place.get((one.path, one.code), ()) if c.covers(one)]
        unused.difference_update(covering)
        if (severity := severities.get(one.code, one.severity)) == "off":
            return
        places = (one.path, *ancestors(one.path)) if by_contract or "ignore" in settings else ()
        if (
            covering
            or any(one.code in by_contract.get(place, ()) for place in places)
            or any(_matches(entry, one.code, places) for entry in settings.get("ignore", ()))
        ):
            suppressed += 1
        else:
            kept.append(one if severity == one.severity else one._replace(severity=severity))

    for one in found:
        sort(one)
    # A skill with an error is not checked in full, so its comments may yet be needed.
    folders = {skill.folder for skill in library.skills.values()} if unused else set()
    broken = {
        up for one in library.diagnostics if one.severity == "error" for up in ancestors(one.path)[:1]
    } - folders
    for comment in sorted(unused):
        if broken.isdisjoint(ancestors(comment.path)):
            problem = _code_problem(comment.code) if comment.code else "the comment names no rule"
            fix = "Correct the code; `skillc explain` lists them." if problem else ""  # `--fix` leaves these
            message = problem or f"there is no {comment.code} here"
            sort(rules.UNUSED_SUPPRESSION.at(comment.path, message, comment.line, fix=fix))
    return Findings(sorted(kept), suppressed)


def _matches(entry: dict[str, list[str]], code: str, places: tuple[str, ...]) -> bool:
    globs = [glob.removeprefix("./").rstrip("/") for glob in entry["paths"]]
    return code in entry.get("rules", (code,)) and any(fnmatchcase(p, glob) for p in places for glob in globs)


def _code_problem(code: str) -> str:
    if code not in RULES:
        for package in _BELOW:
            import_module(f"skillc.core.{package}.rules")
    if code not in RULES:
        return f'there is no rule "{code}"{did_you_mean(code.upper(), filter(can_hide, RULES))}'
    return "" if can_hide(code) else f"{code} is always an error"


def _setting_problems(library: Library) -> list[Diagnostic]:
    settings, records = library.settings.data.get("lint", {}), YamlLoader(library.tree)
    named: list[tuple[str, Keys, str]] = [
        (CONFIG, ("lint", "rules", code), code)
        for code, level in settings.get("rules", {}).items()
        if not (level == "error" and code in RULES)
    ]
    for number, entry in enumerate(settings.get("ignore", ())):
        codes = enumerate(entry.get("rules", ()))
        named += [(CONFIG, ("lint", "ignore", number, "rules", n), code) for n, code in codes]
    for skill in library.skills.values():
        if "lint" in skill.contract:
            codes = enumerate(skill.contract["lint"].get("ignore", ()))
            named += [(skill.contract_path, ("lint", "ignore", n), code) for n, code in codes]
    for path, keys, code in named:
        if problem := _code_problem(code):
            records.report(rules.LINT_SETTING, path, keys, problem)
    return records.diagnostics
