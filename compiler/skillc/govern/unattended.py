"""Finds the edits to scripts that run without asking: pre-approved, or from a hook, a server or inline shell.

A script runs so if such a command names it, or a script that runs so does. Names are matched as text, since
nothing is executed.
"""

import re
from collections.abc import Iterable, Iterator

from skillc.base.paths import ENTRY, basename, is_within, join, parent
from skillc.core.source.authority import HOOK_FILES, authority_of
from skillc.core.source.model import Record
from skillc.govern.change import Change
from skillc.govern.host_changes import HostChanges, Wider, page_authority
from skillc.govern.host_files import EXTENSION, RESTRICTION, fields_of, skill_roots
from skillc.govern.recipes import PACKAGE, PYPROJECT, running_part
from skillc.govern.revisions import text_at
from skillc.govern.script_reach import RUNNERS, Command, Scripts

_SHELL_TOOL = re.compile(r"(?is)(?:bash|shell|powershell|run_shell_command|\*)(?:\((.*)\))?")
# What is pre-approved leaves the choice of script open: `Bash`, `Bash(python3:*)`, `Bash(uv run *)`.
_ANY_SCRIPT = re.compile(rf"(?:(?:\S*/)?{RUNNERS}(?: +(?:run|exec|{RUNNERS}|-\S+))*[ :]*|\./)?\*.*|")


def edited_scripts(change: Change, hosts: HostChanges) -> Iterator[Wider]:
    edited = _edited(change)
    if not edited or not (commands := list(_commands(change, hosts))):
        return
    scripts = Scripts(change, edited)
    reached = scripts.reached_from(commands)
    folders = {parent(path): why for path, why in reached.items() if path.endswith(".py")}
    for path, causes in sorted(edited.items()):
        # Python imports a new module beside a script in place of a library's.
        is_new_module = path.endswith(".py") and not change.span.before.kind(path)
        why = reached.get(path) or (is_new_module and folders.get(parent(path)))
        if why and _runs_otherwise(change, path, scripts.entries.get(path)):
            yield Wider(path, f"this changes, and runs without asking through {why}", causes)


def _runs_otherwise(change: Change, path: str, entries: set[str] | None) -> bool:
    """A package's version, or a script of it that nothing here runs, changes nothing that runs."""
    if basename(path) not in (PACKAGE, PYPROJECT):
        return True
    trees = change.span.before, change.span.after
    was, now = (running_part(basename(path), text_at(tree, path), entries) for tree in trees)
    return was != now


def _edited(change: Change) -> dict[str, list[str]]:
    """Each changed file that may be a script, with its causes. A skill's are as built, and in its folder."""
    found: dict[str, list[str]] = {}
    built: set[str] = set()
    for one in change.skills:
        for skill in filter(None, (one.before, one.after)):
            own = (join(skill.folder, path) for path in skill.content.files)
            built.update(form for path in own for form in (path, f"{path}.j2"))
        if one.after and (paths := set(one.files) - {ENTRY, *HOOK_FILES}):
            authority = authority_of(change.after, one.after)
            # A new script is a widening by itself.
            paths -= set(authority.get("scripts", ())) - {*(one.before.content.files if one.before else ())}
            found |= {join(one.after.folder, path): one.causes for path in paths}
    return found | {path: [path] for path in change.paths - built}


def _commands(change: Change, hosts: HostChanges) -> Iterator[Command]:
    library, tree = change.after, change.after.tree
    for rule in sorted(hosts.after.rules):
        why = f"the {rule.kind} {rule.name} in {rule.path}"
        if rule.kind == EXTENSION:
            yield Command(rule.path, parent(rule.path), why)
        elif rule.kind != RESTRICTION:
            yield Command(_unescaped(rule.value), parent(rule.path), why)
    roots = skill_roots(library)
    has_local_target = any(target.path in roots for target in library.settings.targets)
    for skill in library.skills.values():
        contents = (skill.content, *skill.variants.values())
        if skill.sidecar or any(_may_run(one.frontmatter, one.features, one.files) for one in contents):
            texts = (tree.content(one.files[ENTRY]) for one in contents)
            is_local = has_local_target or any(is_within(skill.folder, root) for root in roots)
            why = f"the skill {skill.name}"
            yield from _stated(authority_of(library, skill), skill.folder, why, texts, is_local=is_local)
    for folder, authority in hosts.foreign.items():
        yield from _stated(authority, folder, f"the skill in {folder}", ())
    for page in hosts.after.pages.values():
        why, folder = f"the {page.kind} {page.name}", parent(page.path)
        yield from _stated(page_authority(tree, page), folder, why, [tree.read(page.path)])
        if servers := (fields_of(tree, page) or {}).get("mcpServers"):
            yield Command(str(servers), folder, why)


def _may_run(frontmatter: Record, features: Iterable[str], files: Iterable[str]) -> bool:
    stated = "allowed-tools" in frontmatter or "hooks" in frontmatter
    return stated or "inline-shell" in features or any(path.endswith(".json") for path in files)


def _stated(
    authority: Record, folder: str, why: str, instructions: Iterable[bytes], *, is_local: bool = True
) -> Iterator[Command]:
    """A skill that only ships elsewhere pre-approves the `npm test` of other projects."""
    for key in ("hooks", "inlineShell", "toolDependencies"):
        yield from (Command(_unescaped(text), folder, why) for text in authority.get(key, ()))
    for tool in authority.get("allowedTools", ()):
        if shell := _SHELL_TOOL.fullmatch(tool):
            allowed, through = (shell[1] or "").strip(), f"`{tool}` in {why}"
            yield Command(
                allowed.replace("/:*", "/*").removesuffix(":*"), folder, through, in_project=is_local
            )
            if _ANY_SCRIPT.fullmatch(allowed):
                yield Command(b"\n".join(instructions).decode(errors="replace"), folder, through, folder)


def _unescaped(stated: str) -> str:
    """JSON, as the words of a command line."""
    return re.sub(r'\\[nt"]|[",\[\]]|"args":', " ", stated.replace("\\\\", "/"))
