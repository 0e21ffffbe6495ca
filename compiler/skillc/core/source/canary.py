"""Canaries: changes that only some targets get, while the others are built from the sources before them.

The earlier sources are kept in the tree, so a build needs no history. Their suffix keeps them from
being taken for skills, by skillc or by anything else that searches a repository for SKILL.md.
"""

from typing import NamedTuple

from skillc.base.paths import is_canonical, is_public
from skillc.core.source import rules
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import FILE, FOLDER, File

RECORD = "canary.yaml"
SUFFIX = ".previous"


class Canary(NamedTuple):
    proposal: str
    targets: list[str]
    previous: dict[str, File | None]  # by the source's path; None for one that the change added


def read_canaries(records: YamlLoader, root: str) -> list[Canary]:
    """`root` is the real path of skill-src/_canary."""
    tree, canaries = records.tree, []
    for proposal in (name for name, kind in tree.entries(root).items() if kind == FOLDER):
        path = f"{root}/{proposal}/{RECORD}"
        if (data := records.read(path, "canary")) is None:
            continue
        previous: dict[str, File | None] = dict.fromkeys(filter(is_canonical, data.get("added", ())))
        for number, source in enumerate(data.get("kept", ())):
            copy = f"{root}/{proposal}/{source}{SUFFIX}"
            if is_canonical(source) and tree.kind(copy) == FILE and is_public(source):
                previous[source] = tree.file(copy)
            else:
                fix = "Restore it from Git; only `skillc proposal` should change this folder."
                records.report(rules.MISSING_FILE, path, ("kept", number), f"there is no {copy}", fix)
        canaries.append(Canary(proposal, data["targets"], previous))
    return canaries
