"""How the skills of two libraries differ."""

from itertools import pairwise
from typing import NamedTuple

from skillc.base.paths import CONFIG, DEFAULT_PATHS, ENTRY, TAXONOMY, ancestors, is_within
from skillc.base.versions import version_order
from skillc.base.words import words
from skillc.core.source.authority import Widening, authority_of, reading_part, widenings
from skillc.core.source.identity import changed_paths
from skillc.core.source.model import Library, Skill

_LEAST_LIKENESS = 0.5  # as for Git's own renames
_MOST_COMPARISONS = 20_000  # past this, only a skill whose text is unchanged counts as renamed


class SkillChange(NamedTuple):
    before: Skill | None
    after: Skill | None
    causes: list[str]  # the changed source files that reach it
    widenings: list[Widening]

    @property
    def skill(self) -> Skill:
        skill = self.after or self.before
        assert skill
        return skill

    @property
    def status(self) -> str:
        if self.before and self.after:
            return "changed" if self.before.name == self.after.name else "renamed"
        return "added" if self.after else "removed"

    @property
    def through(self) -> list[str]:
        """The causes outside its own folder: shared files, partials and settings."""
        folders = [skill.folder for skill in (self.before, self.after) if skill]
        return [path for path in self.causes if not any(is_within(path, folder) for folder in folders)]

    @property
    def files(self) -> list[str]:
        return changed_paths(self.before, self.after)

    @property
    def unbumped(self) -> bool:
        """It stated a version, its content changed, and the version is no higher."""
        was, now = self.before and self.before.version, self.after and self.after.version
        return bool(was and self.after and self.files) and version_order(now or "") <= version_order(
            was or ""
        )


def compare_skills(before: Library, after: Library, changed: set[str]) -> list[SkillChange]:
    # A skill that has an error is missing from its library, and is not gone.
    broken = {found.path for found in after.diagnostics if found.severity == "error"}
    gone = [
        skill
        for name, skill in before.skills.items()
        if name not in after.skills and not any(is_within(path, skill.folder) for path in broken)
    ]
    new = [skill for name, skill in after.skills.items() if name not in before.skills]
    earlier = before.skills | _renames(before, gone, after, new)
    kept = {earlier[name].name for name in after.skills if name in earlier}
    pairs: list[tuple[Skill | None, Skill | None]] = [(s, None) for s in gone if s.name not in kept]
    for name, skill in after.skills.items():
        old = earlier.get(name)
        if old != skill or not changed.isdisjoint((*skill.sources.values(), *skill.content.inputs)):
            pairs.append((old, skill))
    found = (
        SkillChange(old, now, _causes(old, now, changed), _widenings(before, old, after, now))
        for old, now in pairs
    )
    return sorted(found, key=lambda change: change.skill.name)


def inputs_of(skill: Skill) -> set[str]:
    """Every source path that a skill is made from, through symlinks, shared files and partials."""
    inputs = {*skill.sources.values(), *(f"{skill.folder}/{path}" for path in skill.sources)}
    for content in (skill.content, *skill.variants.values()):
        inputs.update(content.inputs, (file.source for file in content.files.values()))
    return inputs


def _causes(before: Skill | None, after: Skill | None, changed: set[str]) -> list[str]:
    inputs = {path for skill in (before, after) if skill for path in inputs_of(skill)}
    # What a template makes of the settings can change with none of its own files.
    settings = {CONFIG} if any(path.endswith(".j2") for path in inputs) else set()
    inputs.update(*map(ancestors, inputs))  # a submodule changes as a whole
    return sorted((inputs | settings) & changed or {CONFIG, TAXONOMY} & changed)


def _widenings(before: Library, old: Skill | None, after: Library, new: Skill | None) -> list[Widening]:
    """Target by target, since a template can give one target what only another had."""
    if new is None:
        return []
    varied = DEFAULT_PATHS if new.variants or (old and old.variants) else ("",)
    found = []
    for target in varied:
        now = authority_of(after, new, target)
        # A new skill may read, as any prompt may.
        found += widenings(authority_of(before, old, target) if old else reading_part(now), now)
    return list(dict.fromkeys(found))


def _renames(before: Library, gone: list[Skill], after: Library, new: list[Skill]) -> dict[str, Skill]:
    """Each new name, to the skill that had much the same text under another."""
    if not gone or not new:
        return {}
    old_texts = {skill.name: _phrases(before, skill) for skill in gone}
    new_texts = {skill.name: _phrases(after, skill) for skill in new}
    if len(gone) * len(new) > _MOST_COMPARISONS:
        owners = {text: name for name, text in old_texts.items()}
        likeness = [(1.0, owners[text], name) for name, text in new_texts.items() if text in owners]
    else:
        likeness = [
            (2 * len(one & other) / (len(one) + len(other)), was, name)
            for was, one in old_texts.items()
            for name, other in new_texts.items()
        ]
    renames: dict[str, Skill] = {}
    for score, was, name in sorted(likeness, reverse=True):
        if score > _LEAST_LIKENESS and name not in renames and was in old_texts:
            renames[name] = before.skills[was]
            del old_texts[was]
    return renames


def _phrases(library: Library, skill: Skill) -> frozenset[tuple[str, str]]:
    """The pairs of adjacent words in its description and body, less its name."""
    body = library.body(skill) if ENTRY in skill.content.files else ""
    text = f"{skill.description} {body}".casefold().replace(skill.name, " ")
    return frozenset(
        pairwise(["", *(one for word in words(text) for one in ([word] if word.isascii() else word)), ""])
    )
