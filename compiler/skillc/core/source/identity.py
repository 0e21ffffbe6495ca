"""A skill's identity as a source. Stored reviews hold its digest, so its form is fixed."""

from collections.abc import Iterator

from skillc.base.canonical_json import canonical
from skillc.base.paths import CONTRACT, DEFAULT_PATHS
from skillc.core.source.model import Skill
from skillc.core.trees.tree import digest_of


def skill_digest(skill: Skill) -> str:
    """Of everything that any target is built from: its files, shared ones too, and its contract."""
    return digest_of(canonical(sorted(identity_rows(skill))))


def identity_rows(skill: Skill) -> Iterator[tuple[str, str, str]]:
    for target in DEFAULT_PATHS:
        for path, file in skill.content_for(target).files.items():
            yield target, path, f"{file.mode} {file.digest}"
    if skill.contract:
        yield "", CONTRACT, digest_of(canonical(skill.contract))


def changed_paths(before: Skill | None, after: Skill | None) -> list[str]:
    """The paths in a skill whose content or mode differs in some target, and its contract."""
    old, new = (set(identity_rows(skill)) if skill else set() for skill in (before, after))
    return sorted({path for _, path, _ in old ^ new})
