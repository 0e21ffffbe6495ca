"""Walks a library's sources, and reports what is wrong with their layout."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.base.paths import (
    BUILD,
    CONFIG,
    CONTRACT,
    ENTRY,
    ENTRY_TEMPLATE,
    KNOWLEDGE,
    PACKS,
    SHARED,
    ancestors,
    basename,
    folded,
    join,
    parent,
    windows_refuses,
)
from skillc.base.text import some
from skillc.core.queries.query import query
from skillc.core.source import rules
from skillc.core.source.walk import BAD_LINKS, ENTRIES, SPECIAL, LeftOut, Policy, Walk, is_skill, walk
from skillc.core.trees.rules import NOT_FETCHED as NOT_FETCHED_RULE
from skillc.core.trees.tree import CREDENTIAL, FOLDER, LINK, NOT_FETCHED, PERSONAL, WORKTREE, Tree

# Folders whose skills are for tests or for show. A skill may still have one of these names.
NOT_SHIPPED = frozenset(
    (
        *("test", "tests", "__tests__", "testdata", "fixture", "fixtures", "__fixtures__", "evals"),
        *("example", "examples", "samples", "template", "templates", "_template", "_templates"),
    )
)
# One search of all a skill's names spares nearly every file the exact check.
_MAY_BE_RESERVED = re.compile(r'[<>:"|?*]|[. ]/|/(?:con|prn|aux|nul|com.|lpt.|conin\$|conout\$) *[./]')
_MISSPELT = {
    "skill.md": ENTRY,
    "skill.md.j2": ENTRY_TEMPLATE,
    "skill.md.txt": ENTRY,
    "skills.md": ENTRY,
    "skill.markdown": ENTRY,
}


class Scan(NamedTuple):
    skills: dict[str, dict[str, str]]  # folder, then path in it, to the file's real path
    shared: dict[str, str]  # path in `_shared/` to real path
    left_out: Sequence[LeftOut] = ()
    diagnostics: Sequence[Diagnostic] = ()
    root_name: str = ""  # what the tree's own folder is called, for a skill that is all of it
    links: Mapping[str, str] = {}  # each symlink that stands for skills elsewhere, to its real folder


@query
def scan(tree: Tree, _: str, roots: tuple[str, ...]) -> Scan:
    reach = tuple(_real_root(tree, root) for root in roots)
    found = walk(tree, roots, Policy(reach, shared=SHARED))
    problems = [*check_names(found.skills), *check_names({SHARED: found.shared})]
    problems += filter(None, map(left_out_diagnostic, found.left_out))
    problems += _misplaced(found, roots)
    used = {up for path in (*found.skills, *(one.path for one in problems)) for up in ancestors(path)}
    for folder in sorted(found.others.keys() - used - {*roots}, reverse=True):
        pages = (
            name for name in found.others[folder] if name.endswith(".md") and name.lower() != "readme.md"
        )
        if folder not in used and any(pages):
            problems.append(rules.NOT_BUILT.at(folder, "this folder has Markdown files and no SKILL.md"))
            used.update(ancestors(folder))
    return Scan(found.skills, found.shared, found.left_out, problems)


class _PassedOver:
    """What is not among a library's skills, though it lies in its `sources`."""

    def __init__(self, tree: Tree, globs: Sequence[str], outputs: Sequence[str]) -> None:
        self.tree, self.globs = tree, globs
        self.paths = {*outputs, BUILD, CONFIG, PACKS, KNOWLEDGE}

    def __contains__(self, path: object) -> bool:
        folder, _, name = (path := str(path)).rpartition("/")
        if path in self.paths or any(fnmatchcase(path, glob) for glob in self.globs):
            return True
        if not folder and name[0] == ".":
            return True
        is_in_skill = name in NOT_SHIPPED and any(self.tree.kind(f"{up}/{ENTRY}") for up in ancestors(path))
        return name in NOT_SHIPPED and not is_in_skill and not (folder and is_skill(self.tree, path))


@query
def scan_in_place(
    tree: Tree, _: str, roots: Sequence[str], globs: Sequence[str], outputs: Sequence[str]
) -> Scan:
    """`globs` leave folders out. `outputs` are the folders of any further targets."""
    found = walk(tree, roots, Policy(("",), _PassedOver(tree, globs, outputs), in_place=True))
    problems = [one for one in check_names(found.skills) if one.code != rules.NESTED_SKILL.code]
    # The top of a repository holds much that is no skill's business.
    left_out = [one for one in found.left_out if one.skill or "" not in roots or one.holds_skills]
    problems += filter(None, (left_out_diagnostic(one) for one in left_out if one.reason != CREDENTIAL))
    problems += (shipped_credential(one.path) for one in left_out if one.reason == CREDENTIAL)
    for folder, listing in found.others.items():
        name = next((name for name in listing if name.lower() in _MISSPELT or name in ENTRIES), None)
        if name and folder not in roots and not (name.lower() == "skills.md" and "" in roots):
            fix = (
                "Write it as a SKILL.md: nothing is generated in place." if name in ENTRIES else "Rename it."
            )
            problems.append(rules.ENTRY.at(f"{folder}/{name}", f"hosts look for {ENTRY}", fix=fix))
    return Scan(found.skills, {}, left_out, problems, "", found.links)


def _real_root(tree: Tree, root: str) -> str:
    if (real := tree.find(root, FOLDER)) is None:
        if tree.kind(root) == LINK:
            raise Refusal(rules.SYMLINK.at(root, "this link does not lead to a folder in the library"))
        if absent := tree.exclusions(root):
            raise Refusal(
                NOT_FETCHED_RULE.at(root, "this is not checked out", fix=min(absent.values()).detail)
            )
        raise Refusal(rules.NO_SOURCE.at(root, "there is no such folder"))
    if real and (ignored := tree.ignored([real])):
        fix = "Remove that rule, or add an exception below it."
        raise Refusal(
            rules.NO_SOURCE.at(root, f"Git ignores this, because of {ignored[real].detail}", fix=fix)
        )
    return real


def left_out_diagnostic(one: LeftOut) -> Diagnostic | None:
    """None for what a `.gitignore` hides on purpose. Personal rules get one note for all."""
    if one.reason == NOT_FETCHED:
        return NOT_FETCHED_RULE.at(one.path, "Git tracks this, and it is not checked out", fix=one.detail)
    if one.reason in (*BAD_LINKS, SPECIAL):
        return (rules.PATH if one.reason == SPECIAL else rules.SYMLINK).at(one.path, f"this {one.why}")
    if one.reason == CREDENTIAL:
        return rules.CREDENTIAL_FILE.at(one.path, "this looks like a credential file, and is left out")
    if one.holds_skills and one.reason not in (PERSONAL, WORKTREE):
        fix = "To build it, stop ignoring it or `git add --force` it."
        return rules.NOT_BUILT.at(one.path, "a .gitignore excludes this skill", fix=fix)
    return None


def shipped_credential(path: str) -> Diagnostic:
    return rules.SHIPPED_CREDENTIAL.at(path, "this looks like a credential file, and Git would commit it")


def personal_note(paths: Mapping[str, str]) -> list[Diagnostic]:
    """`paths` are those that personal ignore rules hide, each with its rule."""
    if not paths:
        return []
    first, *others = sorted(paths)
    more = f"; personal rules also hide {some(others)}" if others else ""
    return [rules.PERSONAL_IGNORE.at(first, f"this is left out because of {paths[first]}{more}")]


def check_names(skills: Mapping[str, Mapping[str, str]]) -> Iterator[Diagnostic]:
    for folder, own in skills.items():
        if (
            folder
            and (outer := next((up for up in (*ancestors(folder), "") if up in skills), None)) is not None
        ):
            entry = next((name for name in ENTRIES if name in own), ENTRY)
            yield rules.NESTED_SKILL.at(f"{folder}/{entry}", f"this skill is inside {outer or 'the top one'}")
        if "\\" in (text := folder + "".join(own)) or not text.isprintable():
            paths = (join(folder, path) for path in own)
            for path in (p for p in paths if "\\" in p or {"Cc", "Cs"} & {*map(unicodedata.category, p)}):
                yield rules.PATH.at(path, "the name has a backslash, control or non-UTF-8 character")
        if _MAY_BE_RESERVED.search(f"/{folder}/{'/'.join(own)}/".lower()):
            whole = {join(folder, name) for name in own}
            for path in sorted(whole.union(*map(ancestors, whole))):
                if windows_refuses(basename(path)):
                    yield rules.WINDOWS_NAME.at(path, "Windows refuses this name")
        first: dict[str, str] = {}
        folders = {path.rpartition("/")[0] for path in own}
        for path in sorted(folders.union(own, *map(ancestors, folders))) if len(own) > 1 else ():
            if (other := first.setdefault(folded(path), path)) != path and parent(other) == parent(path):
                yield rules.CASE_COLLISION.at(
                    join(folder, path), f'"{basename(other)}" is in the same folder'
                )


def _misplaced(found: Walk, roots: Sequence[str]) -> Iterator[Diagnostic]:
    homeless = [f"{SHARED}/{path}" for path in found.shared if basename(path) in ENTRIES]
    homeless += [join(root, name) for root in roots for name in ENTRIES if name in found.others.get(root, ())]
    for path in homeless:
        yield rules.ENTRY.at(path, "this is not in a skill folder of its own")
    for folder, listing in found.others.items():
        name = next((name for name in listing if name.lower() in _MISSPELT and name not in ENTRIES), None)
        if name and folder not in roots:
            right = _MISSPELT[name.lower()]
            yield rules.ENTRY.at(f"{folder}/{name}", f"hosts look for {right}", fix=f"Rename it to {right}.")
        elif CONTRACT in listing and listing.keys().isdisjoint(ENTRIES):
            yield rules.ENTRY.at(join(folder, CONTRACT), "there is no SKILL.md beside this contract")
