"""What a skill may do, as plain data, and the ways in which one authority is wider than another."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from skillc.base import limits
from skillc.base.paths import ENTRY
from skillc.base.text import shorten
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.tools import tool_list
from skillc.core.source.model import Library, Record, Skill
from skillc.core.trees.tree import File

# Each scale runs from least to most.
AXES = {
    "network": ("none", "read", "write"),
    "filesystem": ("none", "read", "workspace-write", "unrestricted-write"),
    "shell": ("none", "allowlisted", "unrestricted"),
    "secrets": ("none", "named-read"),
    "externalCommunication": ("none", "draft", "send"),
}
# Codex alone reads the sidecar's policy, so a skill with only that is automatic everywhere else.
INVOCATIONS = ("manual-only", "manual-only in Codex", "automatic")

# Lists in which every new item is a widening, each with its kind and what an item is called.
GRANTS = {
    "sideEffects": ("side-effect", "side effect"),
    "allowedTools": ("allowed-tools", "allowed tool"),
    "hooks": ("hook", "hook"),
    "scripts": ("script", "script"),
    "inlineShell": ("inline-shell", "inline shell"),
    "toolDependencies": ("tool-dependency", "tool dependency"),
}

_SCRIPT_SUFFIX = re.compile(
    r"(?i)\.(?:(?:ba|z|k|c|fi)?sh|pyw?|[cm]?[jt]s|rb|pl|php|lua|r|psm?1|bat|cmd|command|vbs|applescript|exe|jar)$"
)
_SCRIPT_FOLDERS = ("scripts/", "bin/")
HOOK_FILES = ("hooks/hooks.json", ".mcp.json", ".claude-plugin/plugin.json")  # a host acts on these unasked
_READING_TOOL = re.compile(r"(?:Read|Grep|Glob|LS)(?:\((?![/~$]|.*\.\.).*\))?")  # and no path outside
# A hook on these events is told what happened, and can stop nothing.
_TELLING_EVENT = re.compile(
    r"(?i)session|notification|post|precomp|subagentstart|setup|after(?:file|shell|mcp)"
)
_INLINE_SHELL = rb"(?<!\S)!`([^`\n]+)`|```!((?s:.*?))(?:```|\Z)"


class Widening(NamedTuple):
    kind: str  # permission, declaration, invocation, disallowed-tools, or a kind in `GRANTS`
    message: str


def authority_of(library: Library, skill: Skill, target: str | None = None) -> Record:
    """A skill's authority in one target; with no target, the most that any target gives it."""
    contents = (skill.content, *skill.variants.values()) if target is None else (skill.content_for(target),)
    return union(
        authority_from(one.frontmatter, one.files, library.tree.content, skill.contract, skill.sidecar)
        for one in contents
    )


def authority_from(
    frontmatter: Record,
    files: Mapping[str, File],
    read: Callable[[File], bytes],
    contract: Record | None = None,
    sidecar: Record | None = None,
) -> Record:
    """The same for a skill outside a library. `files` are by path in its folder. Empty keys are left out."""
    contract, sidecar = contract or {}, sidecar or {}
    hidden_in_codex = (sidecar.get("policy") or {}).get("allow_implicit_invocation") is False
    manual = frontmatter.get("disable-model-invocation") is True
    entry = read(files[ENTRY]) if ENTRY in files else b""
    commands = re.findall(_INLINE_SHELL, entry) if b"!`" in entry or b"```!" in entry else []
    dependencies = sidecar.get("dependencies")
    found = {
        "permissions": contract.get("permissions"),
        "sideEffects": contract.get("sideEffects") or ["none"] * ("sideEffects" in contract),
        "allowedTools": tool_list(frontmatter.get("allowed-tools")),
        "disallowedTools": tool_list(frontmatter.get("disallowed-tools")),
        "hooks": [*_entries(frontmatter.get("hooks"))]
        + [f"{path} {files[path].digest}" for path in HOOK_FILES if path in files],
        "scripts": [path for path, file in files.items() if is_script(path, file, read)],
        "inlineShell": [
            (span or block).replace(b"\r\n", b"\n").strip().decode(errors="replace")
            for span, block in commands
        ],
        "toolDependencies": [*_entries(dependencies)],
        "invocation": INVOCATIONS[0 if manual else 1 if hidden_in_codex else 2],
    }
    return union([found])


def union(authorities: Iterable[Record]) -> Record:
    """The most that any of them may do."""
    parts = list(authorities)
    merged: Record = {"permissions": {}}
    for axis, scale in AXES.items():
        if levels := [level for part in parts if (level := (part.get("permissions") or {}).get(axis))]:
            merged["permissions"][axis] = max(levels, key=scale.index)
    for key in GRANTS:
        merged[key] = sorted({item for part in parts for item in part.get(key, ())})
    merged["sideEffects"] = [e for e in merged["sideEffects"] if e != "none"] or merged["sideEffects"]
    if parts:
        merged["disallowedTools"] = sorted(
            set.intersection(*({*p.get("disallowedTools", ())} for p in parts))
        )
        merged["invocation"] = max((p.get("invocation", "automatic") for p in parts), key=INVOCATIONS.index)
    return {key: value for key, value in merged.items() if value}


def widenings(before: Record | None, after: Record) -> list[Widening]:
    """Each way in which `after` may do more. `before` is None for a new skill.

    An axis that was not declared counts as `none`, and deleting a declaration is a widening itself;
    otherwise two harmless steps would add up to any permission.
    """
    before, found = before or {}, []
    for axis, scale in AXES.items():
        was, now = before.get("permissions", {}).get(axis), after.get("permissions", {}).get(axis)
        if was and not now:
            found.append(Widening("declaration", f"permissions.{axis} was {was}, and is no longer declared"))
        elif now and scale.index(now) > scale.index(was or "none"):
            found.append(Widening("permission", f"permissions.{axis}: {was or 'undeclared'} -> {now}"))
    if "sideEffects" in before and "sideEffects" not in after:
        found.append(Widening("declaration", "sideEffects is no longer declared"))
    for key, (kind, noun) in GRANTS.items():
        held = set(before.get(key, ()))
        for item in after.get(key, ()):
            covered = key == "allowedTools" and any(_covers(old, item) for old in held)
            if item not in held and not covered and (key, item) != ("sideEffects", "none"):
                found.append(Widening(kind, f"new {noun}: {shorten(item, 200)}"))
    new_events = {hook.partition(" ")[0] for hook in {*after.get("hooks", ())} - {*before.get("hooks", ())}}
    for hook in sorted({*before.get("hooks", ())} - {*after.get("hooks", ())}):
        event = hook.partition(" ")[0]
        if can_block(event) and event not in (*new_events, ".mcp.json"):
            found.append(Widening("hook", f"removed a hook that can block: {shorten(hook, 200)}"))
    for tool in sorted({*before.get("disallowedTools", ())} - {*after.get("disallowedTools", ())}):
        found.append(Widening("disallowed-tools", f"{tool} is no longer disallowed"))
    was, now = before.get("invocation", "automatic"), after.get("invocation", "automatic")
    if INVOCATIONS.index(now) > INVOCATIONS.index(was):
        found.append(Widening("invocation", f"invocation: {was} -> {now}"))
    return found


def can_block(event: str) -> bool:
    """Whether a hook on an event can stop an agent. One that is not known may."""
    return not _TELLING_EVENT.match(event)


def reading_part(authority: Record) -> Record:
    """As much of an authority as only reads the project's files."""
    reads_files = authority.get("permissions", {}).get("filesystem") == "read"
    part = {
        "permissions": {"filesystem": "read"} if reads_files else {},
        "sideEffects": [one for one in authority.get("sideEffects", ()) if one == "filesystem-read"],
        "allowedTools": list(filter(_READING_TOOL.fullmatch, authority.get("allowedTools", ()))),
    }
    return {key: value for key, value in part.items() if value}


def _covers(old: str, new: str) -> bool:
    """`Bash` covers `Bash(git:*)`, which covers `Bash(git status:*)`. When in doubt, it does not."""
    if new.startswith(f"{old}("):
        return True
    old, new = (tool.replace(":*)", " *)") for tool in (old, new))
    is_prefix = old.startswith("Bash(") and old.endswith("*)") and old.count("*") == 1
    return is_prefix and new.startswith(old[:-2]) and not re.search(r"[;&|`$<>\n]", new)


def _entries(section: object) -> Iterator[str]:
    """One text for each hook or dependency, which changes with anything in it."""
    groups = section if isinstance(section, dict) else {"any": section} if section else {}
    for name, items in groups.items():
        for item in items if isinstance(items, list) else [items]:
            yield f"{name} {json.dumps(item, sort_keys=True, ensure_ascii=False)}"


def is_script(path: str, file: File, read: Callable[[File], bytes]) -> bool:
    if path.endswith(MARKDOWN_SUFFIXES):
        return False
    if file.executable or path.startswith(_SCRIPT_FOLDERS) or _SCRIPT_SUFFIX.search(path):
        return True
    return file.size <= limits.MIB and read(file).startswith((b"#!", b"\x7fELF"))
