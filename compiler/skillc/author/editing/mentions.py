"""The fields of records that hold a skill's name. Proposals and decisions are history, and stay."""

import json
import posixpath
import re
from collections.abc import Iterator, Mapping

from skillc.base.paths import CONFIG, KNOWLEDGE, ancestors, join, parent
from skillc.core.engine.edit_set import EditSet
from skillc.core.formats.text import decode
from skillc.core.formats.yaml import Keys, parse_yaml
from skillc.core.source.model import Library, Skill
from skillc.core.source.records import YamlLoader
from skillc.core.source.settings import load_settings
from skillc.evaluate.evals.baselines import BASELINE, holds_for, load_baseline
from skillc.evaluate.evals.datasets import load_datasets

_CONTRACT = ("id", "confusableWith")
_PACK = ("atoms", "specialSkills", "before", "after")
_DATASET = ("expectedAtoms", "expectedSpecial", "acceptableAtomGroups", "mustNotRoute")
_PATH_FIELD = r"""("path":\s*)("(?:[^"\\\x00-\x1f]|\\["\\/]|\\u[0-9a-f]{4})*")"""
_SINGLE_FILES = {
    CONFIG: ("include", "exclude", "pinned"),
    f"{KNOWLEDGE}/catalog/decomposition-map.yaml": ("capability",),
}


def rename_in_records(library: Library, edit_set: EditSet, skill: Skill, new: str) -> None:
    work, old = edit_set.work, skill.name
    datasets, baseline = load_datasets(work), load_baseline(work)
    fields = dict(_SINGLE_FILES) | {library.settings.taxonomy: ("skills",)}
    fields |= {one.contract_path: _CONTRACT for one in library.skills.values() if old in repr(one.contract)}
    fields |= {pack.path: _PACK for pack in library.packs.values()}
    fields |= {pattern.path: ("skills",) for pattern in library.patterns.values()}
    fields |= {dataset.path: _DATASET for dataset in datasets.values()}
    fields[f"{skill.folder}/evals/evals.json"] = ("skill_name",)
    for path, names in fields.items():
        found = _holding(edit_set, edit_set.after(path), old)
        edit_set.edit(
            edit_set.after(path),
            {keys: new for keys in found if _field(keys) in names or keys[0] == "outputs"},
        )
    # A baseline that held for a dataset still does: its cases ask the same of the same skill.
    edits: dict[Keys, str] = {keys: new for keys in _holding(edit_set, BASELINE, old) if "selected" in keys}
    renamed = load_datasets(edit_set) if baseline else {}
    for number, (dataset_id, entry) in enumerate(baseline.items()):
        if (
            dataset_id in datasets
            and holds_for(entry, datasets[dataset_id])
            and not holds_for(entry, renamed[dataset_id])
        ):
            edits["datasets", number, "sourceDigest"] = renamed[dataset_id].digest
    edit_set.edit(BASELINE, edits)


def move_in_lint_baseline(edit_set: EditSet, moves: Mapping[str, str]) -> None:
    """A finding that was accepted stays accepted when its skill's folder moves."""

    def moved(found: re.Match[str]) -> str:
        path = posixpath.normpath(join(parent(file), json.loads(found[2])))
        if (old := next((up for up in (path, *ancestors(path)) if up in moves), None)) is None:
            return found[0]
        new = posixpath.relpath(f"/{moves[old]}{path[len(old) :]}", f"/{parent(file)}")
        return found[1] + json.dumps(new, ensure_ascii=False)

    file = load_settings(YamlLoader(edit_set)).data.get("lint", {}).get("baseline", "lint-baseline.json")
    before = edit_set.bytes_at(file).decode(errors="surrogateescape")
    if (after := re.sub(_PATH_FIELD, moved, before)) != before:
        edit_set.write(file, after.encode(errors="surrogateescape"))


def _holding(edit_set: EditSet, path: str, name: str) -> Iterator[Keys]:
    """Where a file has exactly this text as a value."""
    content = edit_set.bytes_at(path)
    if name.encode() not in content:
        return
    document = parse_yaml(decode(content))
    for keys, place in document.places.items():
        value = document.data
        for key in keys if place.style == "alias" and "<<" not in keys else ():
            value = value[key]
        if name in (place.text, value):
            yield keys


def _field(keys: Keys) -> str:
    return next((key for key in reversed(keys) if isinstance(key, str)), "")
