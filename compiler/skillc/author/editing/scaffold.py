"""`new`: the first files of a skill, category, pack or pattern."""

import json
from itertools import pairwise
from typing import Any, NamedTuple

from skillc.author.editing import rules
from skillc.author.editing.boilerplate import render, schema_line
from skillc.author.editing.names import check_name, home_of, plugin_named, title
from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import (
    CONTRACT,
    DATASETS,
    ENTRY,
    PACKS,
    PATTERNS,
    ancestors,
    basename,
    is_within,
    join,
    parent,
)
from skillc.base.text import did_you_mean
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats import json_edit
from skillc.core.formats.schema import load_record
from skillc.core.source.components import COMMAND, PLACES, SUBAGENT
from skillc.core.source.loader import load
from skillc.core.source.model import Library, Record
from skillc.core.source.plugins import MANIFESTS, PLUGINS
from skillc.core.trees.work import WorkTree

_UNRELATED = ("What is the capital of Australia?", "Suggest a name for my kitten")


class ScaffoldOptions(NamedTuple):
    name: str
    type: str
    description: str | None = None
    category: str | None = None  # a skill's own, or a category's parent
    skills: tuple[str, ...] = ()  # the members of a pack or category, or a pattern's scope
    plugin: str | None = None

    @property
    def words(self) -> str:
        return self.name.replace("-", " ")

    @property
    def prompts(self) -> list[str]:
        return [f"Help me with {self.words}", f"{title(self.name)}, please"]


def scaffold(work: WorkTree, request: ScaffoldOptions) -> EditSet:
    library, edit_set = load(work), EditSet(work)
    check_name(request.name, f"{request.type}-" if request.type in ("category", "pack") else "")
    if request.category and request.type in ("pack", "pattern"):
        raise UsageError(f"a {request.type} has no category")
    if request.category and request.category not in library.categories:
        hint = did_you_mean(request.category, library.categories) or "; add it with `--type category`"
        raise UsageError(f'there is no category "{request.category}"{hint}')
    for name in request.skills:
        library.require_skill(name)
    makers = {"category": _category, "pack": _pack, "pattern": _pattern, "plugin": _plugin}
    makers |= {COMMAND: _component, SUBAGENT: _component}
    makers.get(request.type, _skill)(library, edit_set, request)
    edit_set.verified(indexes=False)
    return edit_set


def _skill(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    if request.skills:
        raise UsageError("--skill is for a pack, a category or a pattern")
    name = request.name
    home = _home(library, request.category) or home_of(library, request.plugin)
    known = None if request.plugin else library.skills.get(name)
    folder = known.folder if known else join(home, name)
    _must_be_new(known or edit_set.kind(folder), folder)
    description = (
        request.description or f"Helps with {request.words}. TODO: say what it does and when to use it."
    )
    edit_set.write(
        f"{folder}/{ENTRY}",
        render(f"{request.type}.md", name=name, title=title(name), description=description),
    )
    if library.settings.in_place:
        _list_in_plugin(library, edit_set, request, folder)
        if request.type == "read" and not request.category:
            return  # every file in the folder would ship
    _record(edit_set, f"{folder}/{CONTRACT}", "contract", type=request.type, category=request.category)
    cases = [(prompt, True) for prompt in request.prompts] + [(prompt, False) for prompt in _UNRELATED]
    rows = (json.dumps({"query": query, "should_trigger": fires}) for query, fires in cases)
    edit_set.write(f"{folder}/eval_queries.json", "[\n  " + ",\n  ".join(rows) + "\n]\n")


def _list_in_plugin(library: Library, edit_set: EditSet, request: ScaffoldOptions, folder: str) -> None:
    """A plugin that lists its skills one by one has only those."""
    plugins = list(library.plugins.values())
    if plugins and not any(is_within(folder, one) for plugin in plugins for one in plugin.skill_folders):
        plugin = plugin_named(library, request.plugin)
        for path, keys, data in (one for one in plugin.manifests if isinstance(one.data.get("skills"), list)):
            written = "./" + folder[len(plugin.folder) :].lstrip("/")
            text = edit_set.bytes_at(path).decode()
            edit_set.write(path, json_edit.with_item(text, (*keys, "skills"), len(data["skills"]), written))


def _component(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    plugin = plugin_named(library, request.plugin)
    path = join(plugin.folder, f"{PLACES[request.type][1]}/{request.name}.md")
    _must_be_new(edit_set.kind(path), path)
    description = (
        request.description or f"Helps with {request.words}. TODO: say what it does and when to use it."
    )
    edit_set.write(path, render(f"{request.type}.md", name=request.name, description=description))


def _plugin(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    """With a manifest for each host that the other plugins have one for. The next build lists it."""
    others = [one for one in library.plugins.values() if one.folder and one.manifests]
    folder = join(parent(others[0].folder) if others else PLUGINS, request.name)
    _must_be_new(request.name in library.plugins or edit_set.kind(folder), folder)
    names = {each.path[len(one.folder) + 1 :] for one in others for each in one.manifests if not each.keys}
    about = request.description or f"Skills and commands for {request.words}."
    record: Record = {"name": request.name, "version": "0.1.0", "description": about}
    for name in sorted(names) or [MANIFESTS["claude-code"]]:
        extra = {"skills": "./skills/"} if name != MANIFESTS["claude-code"] else {}
        edit_set.write(f"{folder}/{name}", json.dumps(record | extra, indent=2, ensure_ascii=False) + "\n")


def _home(library: Library, category: str | None) -> str:
    """The folder that is named after the category, if the library keeps one."""
    members = library.categories[category].members if category else ()
    above = (up for name in members for up in ancestors(library.skills[name].folder))
    skill_folders = {skill.folder for skill in library.skills.values()}
    return next((up for up in above if basename(up) == category and up not in skill_folders), "")


def _category(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    _must_be_new(
        request.name in library.categories, library.settings.taxonomy, f'the category "{request.name}"'
    )
    node = {
        "id": request.name,
        "parent": request.category,
        "label": title(request.name),
        "description": request.description or f"Finds the right skill for {request.words}.",
        "keywords": request.words.split(),
        "skills": list(request.skills),
    }
    if not edit_set.kind(library.settings.taxonomy):
        edit_set.write(library.settings.taxonomy, schema_line(library.settings.taxonomy, "taxonomy") + "\n")
    nodes = load_record(
        edit_set.bytes_at(library.settings.taxonomy), "taxonomy", library.settings.taxonomy
    ).get("nodes", ())
    edit_set.edit(
        library.settings.taxonomy,
        {("nodes", len(nodes)): {key: value for key, value in node.items() if value}},
    )
    _dataset(edit_set, request, request.prompts, "expectedCategory", request.name, None)


def _pack(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    path = (
        library.packs[request.name].path if request.name in library.packs else f"{PACKS}/{request.name}.yaml"
    )
    _must_be_new(edit_set.kind(path), path)
    members = list(dict.fromkeys(request.skills))
    atoms = [name for name in members if library.skills[name].kind == "atom"]
    prompt = ", then ".join(name.replace("-", " ") for name in atoms).capitalize()
    _record(
        edit_set,
        path,
        "pack",
        title=title(request.name),
        description=request.description or f"Takes {request.words} from start to finish, a stage at a time.",
        atoms=atoms,
        special=[name for name in members if name not in atoms],
        pairs=list(pairwise(members)),
        dataset=_dataset(edit_set, request, [prompt] if atoms else [], "expectedAtoms", atoms, []),
    )


def _pattern(library: Library, edit_set: EditSet, request: ScaffoldOptions) -> None:
    known = library.patterns.get(request.name)
    path = known.path if known else f"{PATTERNS}/{request.name}.yaml"
    _must_be_new(edit_set.kind(path), path)
    description = request.description or "TODO: the lesson, in one sentence"
    _record(edit_set, path, "pattern", description=description, skills=list(request.skills))


def _dataset(
    edit_set: EditSet, request: ScaffoldOptions, prompts: list[str], field: str, expected: Any, nothing: Any
) -> str:
    """Categories and packs have no folder for an `eval_queries.json`, so their cases are a dataset."""
    dataset_id = f"{request.type}-{request.name}"
    if not edit_set.kind(path := f"{DATASETS}/{dataset_id}.yaml"):
        cases = {"prompts": prompts, "field": field, "expected": expected, "nothing": nothing}
        _record(edit_set, path, "dataset", unrelated=_UNRELATED[0], **cases)
    return dataset_id


def _record(edit_set: EditSet, path: str, schema: str, **variables: Any) -> None:
    edit_set.write(path, render(f"{schema}.yaml", schema=schema_line(path, schema), **variables))


def _must_be_new(exists: object, path: str, what: str = "this") -> None:
    if exists:
        raise Refusal(rules.SOURCE_EXISTS.at(path, f"{what} already exists"))
