"""A pack's skill: its stages in order, each linking to its members."""

import posixpath

from skillc.base.paths import ENTRY
from skillc.base.text import for_markdown
from skillc.core.emit.generated import entry_file, fitted, summary_line
from skillc.core.emit.layout import Layout, relative_link
from skillc.core.source.model import Library, Pack, localised
from skillc.core.trees.tree import File

_STAGES = "references/stages.md"  # for a pack whose SKILL.md is written by hand
_STATE_FILES = {"stateSchema": "assets/state.schema", "initialState": "assets/initial-state"}


def describe(library: Library, pack: Pack, locale: str = "") -> str:
    own = library.settings.locale
    stated = localised(pack.data.get("description"), locale or own, own)
    return fitted(stated or f"Runs these skills in order: {', '.join(pack.members)}.")


def pack_files(library: Library, pack: Pack, layout: Layout, target: str) -> dict[str, File]:
    locale = library.settings.locale
    path = _STAGES if pack.skill_name in library.skills else ENTRY
    here = layout[pack.skill_name].path(path)
    lines = [
        f"# {for_markdown(localised(pack.data.get('name'), locale) or pack.id)}",
        "",
        "Work through the stages in order. Open each skill of a stage and follow it; skills of one stage",
        "do not depend on each other. If one fails, stop and report which stages are done.",
    ]
    for number, stage in enumerate(pack.stages, 1):
        lines += [
            "",
            f"## Stage {number}",
            *(line for name in stage for line in ("", _member(library, name, layout, here, target))),
        ]
    if servers := pack.data.get("optionalMcps"):
        lines += ["", "## Optional MCP servers", "", *(f"- {for_markdown(name)}" for name in servers)]
    assets = {
        key: _STATE_FILES[key] + posixpath.splitext(file.source)[1] for key, file in pack.state_files.items()
    }
    if assets:
        schema, initial = (relative_link(path, assets[key]) for key in _STATE_FILES)
        lines += [
            "",
            "## State",
            "",
            f"Carry one JSON state between stages, starting from [this one]({initial}). Change it only by",
            f"JSON Merge Patch, and keep it valid against [its schema]({schema}).",
        ]
    if path == ENTRY:
        text = entry_file(pack.skill_name, describe(library, pack), f"packs/{pack.id}.yaml", lines)
    else:
        text = "\n".join([*lines, ""])
    return {path: File.of(text, pack.path)} | {assets[key]: file for key, file in pack.state_files.items()}


def _member(library: Library, name: str, layout: Layout, here: str, target: str) -> str:
    skill = library.skills.get(name)
    if name not in layout:
        return f"- `{name}`: not installed with this pack. Ask the user how to go on."
    if skill and skill.manual_only:
        return f"- `{name}`: only the user starts this skill. Ask them to run it, and wait."
    link = relative_link(here, layout[name].path())
    return (
        summary_line(library, skill, link, library.settings.locale, target)
        if skill
        else f"- [{name}]({link})"
    )
