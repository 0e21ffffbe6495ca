"""How a change widens what hosts load besides the library's own skills."""

import re
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from skillc.base.errors import Refusal
from skillc.base.paths import DEFAULT_PATHS, ENTRY, ancestors, is_within, join, parent
from skillc.core.formats.frontmatter import split
from skillc.core.formats.tools import tool_list
from skillc.core.source.authority import authority_from, reading_part, widenings
from skillc.core.source.components import SUBAGENT
from skillc.core.source.model import Library, Record
from skillc.core.trees.tree import FOLDER, Tree
from skillc.govern.change import Change
from skillc.govern.host_files import (
    PROJECT_SETTINGS,
    RESTRICTION,
    HostFiles,
    Page,
    Rule,
    fields_of,
    host_folders,
    in_another_case,
    skill_roots,
)

_UNREADABLE = "unreadable frontmatter"  # stands for any hook that it may hold
# Fields of a command or subagent whose values cannot be ranked, so that any change counts.
_POWERS = (
    "permissionMode",
    "permission",
    "permissions",
    "mcpServers",
    "mcp-servers",
    "mcp_servers",
    "sandbox_mode",
    "approval_policy",
    "readonly",
    "isolation",
    "memory",
    "agent",
    "mode",
)


class Wider(NamedTuple):
    path: str
    message: str
    causes: list[str]  # the changed files behind it


class HostChanges:
    def __init__(self, change: Change) -> None:
        self.change = change
        # A host also reads its folder in any folder that it is started in.
        names = host_folders(change.before) | host_folders(change.after)
        self.projects = {""}
        for path in change.paths:
            parts = path.split("/")
            self.projects.update("/".join(parts[:n]) for n, part in enumerate(parts) if part in names)
        # So may a folder above a changed file be, whose hooks could run that file.
        in_skills = {path for one in change.skills for path in one.causes}
        marks = names.union(name.partition("/")[0] for name in PROJECT_SETTINGS)
        for folder in {above for path in change.paths - in_skills for above in ancestors(path)}:
            if not folder.startswith("..") and not marks.isdisjoint(change.span.after.entries(folder)):
                self.projects.add(folder)
        generated = change.plan.files if change.plan else ()
        self.before = HostFiles(change.before, self.projects, change.base_manifest.files)
        self.after = HostFiles(change.after, self.projects, generated)

    def widenings(self) -> Iterator[Wider]:
        for path, message in (*self._rules(), *self._pages(), *self._foreign_skills(), *self._other_cases()):
            yield Wider(path, message, sorted(one for one in self.change.paths if is_within(one, path)))

    def _rules(self) -> Iterator[tuple[str, str]]:
        added = sorted(self.after.rules - self.before.rules)
        for rule in added:
            if rule.kind != RESTRICTION:
                yield rule.path, f"new or changed {_spelt(rule)}"
        replaced = {rule[:3] for rule in added if rule.kind != RESTRICTION}
        for rule in sorted(self.before.rules - self.after.rules):
            if rule.restricts and rule[:3] not in replaced:
                yield rule.path, f"removed {_spelt(rule)}"

    def _other_cases(self) -> Iterator[tuple[str, str]]:
        own = tuple(f"{skill.folder}/" for skill in self.change.after.skills.values())
        paths = [file.path for file in self.change.files if file.new and not file.path.startswith(own)]
        for path in in_another_case(self.change.after, paths) if paths else ():
            yield path, "a host may load this on macOS and Windows, where names ignore case"

    def _pages(self) -> Iterator[tuple[str, str]]:
        gone = [page for key, page in self.before.pages.items() if key not in self.after.pages]
        renamed = {_identity(self.before.tree, page): page for page in gone}
        for key, page in sorted(self.after.pages.items()):
            old = self.before.pages.get(key) or renamed.pop(_identity(self.after.tree, page), None)
            if old is None:
                yield page.path, f"new {page.kind} {page.name}"
            elif page.path in self.change.paths or old.path != page.path:
                for message in _wider_page(self.before.tree, old, self.after.tree, page):
                    yield page.path, f"{page.kind} {page.name}: {message}"

    def _foreign_skills(self) -> Iterator[tuple[str, str]]:
        for folder, authority in self.foreign.items():
            was = self._foreign_before.get(folder) or self._as_own_before(folder)
            for widening in widenings(was or reading_part(authority), authority):
                why = (
                    "its frontmatter cannot be read" if _UNREADABLE in widening.message else widening.message
                )
                yield folder, f"the skill in {folder}, which is not among the sources: {why}"

    def _as_own_before(self, folder: str) -> Record | None:
        skill = next((one for one in self.change.before.skills.values() if one.folder == folder), None)
        return skill and authority_from(skill.frontmatter, skill.content.files, self.before.tree.content)

    @cached_property
    def foreign(self) -> dict[str, Record]:
        """By folder, the authority of each skill that a host finds and the library does not have."""
        return self._find_foreign(self.change.after)

    @cached_property
    def _foreign_before(self) -> dict[str, Record]:
        return self._find_foreign(self.change.before)

    def _find_foreign(self, library: Library) -> dict[str, Record]:
        tree, plan = library.tree, self.change.plan
        # With no plan, a source has an error, and that is reported for itself.
        own = {skill.folder for skill in library.skills.values()}
        own.update(plan.folders if plan else library.found.skills)
        roots = {join(project, root) for project in self.projects for root in skill_roots(library)}
        roots.update(DEFAULT_PATHS.values(), plan.roots if plan else ())
        roots.update(folder for plugin in library.plugins.values() for folder in plugin.skill_folders)
        holders = {above for folder in own for above in ancestors(folder)}
        pending, seen, found = sorted(roots - own), set(), dict[str, Record]()
        while pending:
            folder = tree.find(pending.pop(), FOLDER)
            if not folder or folder in own or folder in seen:
                continue
            seen.add(folder)
            if folder in holders or not tree.kind(join(folder, ENTRY)):
                pending += {join(folder, name) for name in tree.entries(folder)} - own
            else:
                found |= _skills_in(tree, folder)
        return dict(sorted(found.items()))


def _skills_in(tree: Tree, folder: str) -> dict[str, Record]:
    from skillc.core.source.discovery import discover

    found = {}
    for one in discover(tree, folder).skills:
        found[one.folder] = authority_from(one.frontmatter, one.files, tree.content)
        if one.problems:  # a host may make more of it than skillc can
            found[one.folder]["hooks"] = [f"{_UNREADABLE} {one.files[one.entry].digest}"]
    return found


def page_authority(tree: Tree, page: Page) -> Record:
    fields, file = fields_of(tree, page) or {}, tree.file(page.path)
    refused = {"disallowed-tools": fields.get("disallowedTools")}
    authority = authority_from(refused | fields, {ENTRY: file}, tree.content)
    if page.path.endswith(".toml"):  # Gemini CLI's form of inline shell
        authority["inlineShell"] = re.findall(r"(?s)!\{(.*?\}(?:[^\n]*\})?)", str(fields.get("prompt", "")))
    return authority


def _wider_page(before: Tree, old: Page, after: Tree, new: Page) -> Iterator[str]:
    was, now = fields_of(before, old) or {}, fields_of(after, new)
    if now is None:
        if _head(before, old) != _head(after, new):
            yield "its fields change, and skillc cannot read them"
        now = was = {}
    yield from (one.message for one in widenings(page_authority(before, old), page_authority(after, new)))
    yield from (f"`{key}` changes" for key in _POWERS if was.get(key) != now.get(key))
    if (new.kind == SUBAGENT or "tools" in now) and was.get("tools") is not None:
        # With no list it inherits every tool, and in OpenCode a mapping only switches some off.
        if isinstance(was["tools"], dict) or isinstance(now.get("tools"), dict):
            yield from ["`tools` changes"] * (was["tools"] != now.get("tools"))
        elif not tool_list(now.get("tools")):
            yield from ["its tools are no longer limited"] * (was["tools"] != now.get("tools"))
        else:
            lists = ({"allowedTools": tool_list(fields["tools"])} for fields in (was, now))
            yield from (one.message for one in widenings(*lists))


def _identity(tree: Tree, page: Page) -> tuple[str, str, bytes]:
    """What stays the same when a command or subagent is renamed."""
    content = tree.read(page.path)
    try:
        return page.kind, parent(page.path), content[split(content)[2] :]
    except Refusal:  # it has no frontmatter
        return page.kind, parent(page.path), content


def _head(tree: Tree, page: Page) -> bytes:
    return tree.read(page.path).partition(b"\n---")[0]


def _spelt(rule: Rule) -> str:
    return f"{rule.kind} {rule.name}: {rule.shown}".removesuffix(": ")
