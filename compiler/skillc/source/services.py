"""Adds what a service tree generates to its skill's files."""

from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.source import rules
from skillc.source.records import Records
from skillc.trees.tree import File


def with_service_files(records: Records, folder: str, files: dict[str, File]) -> dict[str, File]:
    if ENTRY not in files:
        raise Refusal(rules.ENTRY.at(folder, "this folder has no SKILL.md"))
    return files
