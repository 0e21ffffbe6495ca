"""Reads `skillc.yaml` and works out where each target really is."""

from skillc.base.paths import (
    BUILD,
    CONFIG,
    EVALS,
    KNOWLEDGE,
    PACKS,
    SOURCE,
    STATE,
    ancestors,
    is_canonical,
    is_within,
)
from skillc.core.source import rules
from skillc.core.source.model import Record, Settings, Target
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import FOLDER, Tree

DEFAULT_PATHS = {"plugin": "skills", "agents": ".agents/skills", "claude": ".claude/skills"}

_RESERVED = (SOURCE, PACKS, KNOWLEDGE, EVALS, STATE)


def load_settings(records: YamlLoader) -> Settings:
    if records.tree.kind("skillc.yml"):
        records.add(
            rules.ENTRY.at("skillc.yml", "settings are read from skillc.yaml", fix="Rename the file.")
        )
    data = records.read(CONFIG, "settings") or {}
    targets: dict[str, Target] = {}
    for name, options in declared_targets(data).items():
        written = options.get("path", DEFAULT_PATHS[name])
        path, problem = resolve_output(records.tree, written)
        target = Target(
            name,
            path,
            tuple(options.get("include", ())),
            tuple(options.get("exclude", ())),
            options.get("listing", "flat"),
            tuple(options.get("pinned", ())),
        )
        for other in targets.values():
            if other.path == path and other._replace(name=name, also=()) != target:
                problem = f'is also the folder of "{other.name}", which has other options'
            elif other.path != path and (is_within(path, other.path) or is_within(other.path, path)):
                problem = problem or f'overlaps the folder of "{other.name}"'
        if problem and "path" in options:
            records.report(rules.OUTPUT_PATH, CONFIG, ("targets", name, "path"), f'"{written}" {problem}')
        elif problem:
            records.add(rules.OUTPUT_PATH.at(written, f'the folder of the target "{name}" {problem}'))
        elif path in targets:
            targets[path] = targets[path]._replace(also=(*targets[path].also, name))
        else:
            targets[path] = target
    return Settings(data, tuple(targets.values()))


def declared_targets(data: Record) -> dict[str, Record]:
    stated = data.get("targets", list(DEFAULT_PATHS))
    given: Record = dict.fromkeys(stated) if isinstance(stated, list) else stated
    chosen = (name for name in DEFAULT_PATHS if given.get(name, False) is not False)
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
