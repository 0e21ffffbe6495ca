"""Reads `skillc.yaml` and works out where each target really is."""

import fnmatch
from collections.abc import Iterable

from skillc.base.paths import (
    BUILD,
    CONFIG,
    DEFAULT_PATHS,
    EVALS,
    KNOWLEDGE,
    PACKS,
    SOURCE,
    STATE,
    ancestors,
    is_canonical,
    is_within,
    join,
)
from skillc.core.source import rules
from skillc.core.source.model import Record, Settings, Target
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import FOLDER, Tree

_RESERVED = (SOURCE, PACKS, KNOWLEDGE, EVALS, STATE)
HOST_TARGETS = ("codex", "gemini-cli", "opencode", "pi", "copilot", "cursor")


def load_settings(records: YamlLoader) -> Settings:
    if records.tree.kind("skillc.yml"):
        records.add(
            rules.ENTRY.at("skillc.yml", "settings are read from skillc.yaml", fix="Rename the file.")
        )
    data = records.read(CONFIG, "settings") or {}
    sources = _source_folders(records, data["sources"]) if "sources" in data else (SOURCE,)
    targets: dict[str, Target] = {}
    outputs = [("plugin", _output_options(path, some)) for path, some in data.get("outputs", {}).items()]
    for name, options in (*declared_targets(data).items(), *outputs, *host_targets(data).items()):
        written = options["path"] if "path" in options else DEFAULT_PATHS[name]
        path, problem = resolve_output(records.tree, written)
        if "sources" in data and path in sources and name not in HOST_TARGETS:
            continue  # its skills are there already
        overlapped = (one for one in sources if one and (is_within(path, one) or is_within(one, path)))
        problem = problem or next((f"overlaps the sources in {one}/" for one in overlapped), "")
        target = Target(
            name,
            path,
            tuple(options.get("include", ())),
            tuple(options.get("exclude", ())),
            options.get("listing", "flat"),
            tuple(options.get("pinned", ())),
            renamed=options.get("renamed", ()),
        )
        for other in targets.values():
            if other.path == path and name in HOST_TARGETS:
                problem = f'is also the folder of "{other.name}"'
            elif other.path == path and other._replace(name=name, also=()) != target:
                problem = f'is also the folder of "{other.name}", which has other options'
            elif other.path != path and (is_within(path, other.path) or is_within(other.path, path)):
                problem = problem or f'overlaps the folder of "{other.name}"'
        if problem and "path" in options:
            keys = ("outputs", written) if written in data.get("outputs", ()) else ("targets", name, "path")
            records.report(rules.OUTPUT_PATH, CONFIG, keys, f'"{written}" {problem}')
        elif problem:
            records.add(rules.OUTPUT_PATH.at(written, f'the folder of the target "{name}" {problem}'))
        elif path in targets:
            targets[path] = targets[path]._replace(also=(*targets[path].also, name))
        else:
            targets[path] = target
    return Settings(data, tuple(targets.values()), sources)


def _source_folders(records: YamlLoader, patterns: list[str]) -> tuple[str, ...]:
    """The real folders that `sources` stands for. An entry that starts with `!` is for the walk."""
    tree, found = records.tree, []
    for number, pattern in enumerate(patterns):
        folders = [""] * (not pattern.startswith("!"))
        holder = pattern.partition("/*")[0]
        if folders and holder != pattern and is_canonical(holder) and tree.is_source(holder):
            tree.look_below(holder)  # one question to Git for each level, and not for each plugin
        for part in (part for part in pattern.replace("\\", "/").split("/") if part not in ("", ".")):
            if "*" not in part:
                folders = [join(folder, part) for folder in folders]
                continue
            folders = [
                path
                for folder in folders
                for name in fnmatch.filter(tree.entries(folder), part)
                if name[0] != "." and (path := join(folder, name)) not in tree.exclusions(folder)
            ]
        reals = [real for folder in folders if (real := tree.find(folder, FOLDER)) is not None]
        for folder in folders if len(reals) < len(folders) else ():
            records.note_excluded(absent := {} if tree.kind(folder) else tree.exclusions(folder))
            if "*" not in pattern and not absent:
                message = f'there is no folder "{pattern}" in the library'
                records.report(rules.MISSING_FILE, CONFIG, ("sources", number), message)
        found += [real for real in reals if "*" not in pattern or tree.is_source(real)]
    return tuple(dict.fromkeys(found))


def declared_targets(data: Record) -> dict[str, Record]:
    """The folders of skills, with their options."""
    return _chosen(data, DEFAULT_PATHS)


def host_targets(data: Record) -> dict[str, Record]:
    """The hosts that plugins are compiled for, with their options."""
    return {name: {"path": f"out/{name}"} | one for name, one in _chosen(data, HOST_TARGETS).items()}


def _chosen(data: Record, names: Iterable[str]) -> dict[str, Record]:
    stated = data.get("targets", [] if "sources" in data else list(DEFAULT_PATHS))
    given: Record = dict.fromkeys(stated) if isinstance(stated, list) else stated
    chosen = (name for name in names if given.get(name, False) is not False)
    return {name: given[name] if isinstance(given[name], dict) else {} for name in chosen}


def resolve_output(tree: Tree, written: str) -> tuple[str, str]:
    """The real path of an output folder, and what rules it out, if anything does."""
    written = written.replace("\\", "/")
    path = None if written.startswith(("/", "~")) or written[1:2] == ":" else tree.resolve(written)
    if path is None:
        return written, "leads out of the library"
    if not is_canonical(path):
        return path, "is the library itself or Git's folder"
    reserved = {*_RESERVED, *filter(None, map(tree.resolve, _RESERVED))}
    for folder in sorted(reserved):
        if is_within(path.lower(), folder.lower()) or is_within(folder.lower(), path.lower()):
            return path, f"leads into {folder}/"
    if path == BUILD:
        return path, f"is {BUILD}/, where the indexes go"
    for step in (path, *ancestors(path)):
        if tree.kind(step) not in (None, FOLDER):
            return path, f"cannot be made, since {step} is not a folder"
    return path, ""


def _output_options(path: str, members: list[str | dict[str, str]]) -> Record:
    renamed = {skill: name for one in members if isinstance(one, dict) for name, skill in one.items()}
    selectors = [one for one in members if isinstance(one, str)]
    return {"path": path, "include": [*selectors, *renamed], "renamed": tuple(renamed.items())}
