"""Reads the knowledge patterns and checks what they mention."""

from collections.abc import Collection

from skillc.base.paths import PATTERNS
from skillc.core.source import rules
from skillc.core.source.model import Pattern
from skillc.core.source.records import YamlLoader, find_cycle


def read_patterns(records: YamlLoader, skills: Collection[str], packs: Collection[str]) -> dict[str, Pattern]:
    found = records.read_folder(PATTERNS, "pattern")
    patterns = {
        pattern_id: Pattern(pattern_id, path, data) for pattern_id, (path, data) in found.items() if data
    }
    supersedes = {}
    for pattern_id, path, data in patterns.values():
        supersedes[pattern_id] = records.all_known(path, data, ("supersedes",), found, "pattern")
        # A retired pattern is history, and may name what is gone.
        if patterns[pattern_id].status == "active":
            records.all_known(path, data, ("scope", "skills"), skills, "skill")
            records.all_known(path, data, ("scope", "packs"), packs, "pack")
    if cycle := find_cycle(supersedes):
        message = "patterns supersede each other: " + " > ".join(cycle)
        records.report(rules.CYCLE, patterns[cycle[0]].path, ("supersedes",), message)
    return patterns
