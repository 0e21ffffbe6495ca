"""Checks each pack against the skills, and orders its members into stages."""

from collections.abc import Collection
from graphlib import TopologicalSorter

from skillc.base.paths import KNOWLEDGE, basename, is_skill_name, is_within
from skillc.core.source import rules
from skillc.core.source.model import Pack, Record, Skill
from skillc.core.source.records import YamlLoader, find_cycle
from skillc.core.trees.tree import File


def check_pack(
    records: YamlLoader,
    pack_id: str,
    path: str,
    data: Record,
    skills: dict[str, Skill],
    names: Collection[str],
) -> Pack:
    if not is_skill_name(f"pack-{pack_id}"):
        records.report(rules.NAME, path, ("id",), f'"pack-{pack_id}" is not a legal skill name')
    before: dict[str, list[str]] = {}
    for field in ("atoms", "specialSkills"):
        for name in records.all_known(path, data, (field,), names, "skill"):
            before[name] = []
            kind = skills[name].kind if name in skills else None
            if kind and (kind == "atom") != (field == "atoms"):
                right = "atoms" if kind == "atom" else "specialSkills"
                keys = (field, data[field].index(name))
                records.report(
                    rules.CONTRADICTION,
                    path,
                    keys,
                    f'"{name}" is of kind {kind}',
                    f"List it under `{right}`.",
                )
    listed = {*data.get("atoms", ()), *data.get("specialSkills", ())}
    for number, pair in enumerate(data.get("ordering", ())):
        known = [records.known(path, ("ordering", number, end), pair[end], listed, "member") for end in pair]
        if all(known) and pair["before"] in before and pair["after"] in before:
            before[pair["after"]].append(pair["before"])
    if cycle := find_cycle(before):
        records.report(rules.CYCLE, path, ("ordering",), "the order goes round: " + " > ".join(cycle))
        before = {name: [] for name in before}
    return Pack(pack_id, path, data, _stages(before), _state_files(records, path, data))


def _stages(before: dict[str, list[str]]) -> tuple[tuple[str, ...], ...]:
    sorter, stages = TopologicalSorter(before), []
    sorter.prepare()
    while sorter.is_active():
        stages.append(tuple(sorted(sorter.get_ready())))
        sorter.done(*stages[-1])
    return tuple(stages)


def _state_files(records: YamlLoader, path: str, data: Record) -> dict[str, File]:
    files = {}
    for field in ("stateSchema", "initialState") if "runtimeState" in data else ():
        written = data["runtimeState"][field]
        real = None if written.startswith("/") else records.tree.find(written)
        # These files are copied into the pack's skill, so they must be fit to publish.
        is_data = real and real.endswith((".json", ".yaml", ".yml")) and not is_within(real, KNOWLEDGE)
        if real and is_data and records.tree.is_source(real):
            files[field] = records.tree.file(real)
            continue
        message = (
            f'"{basename(written)}" must be a JSON or YAML source' if real else f'there is no "{written}"'
        )
        records.report(rules.MISSING_FILE, path, ("runtimeState", field), message)
    return files
