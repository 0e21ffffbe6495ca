"""What a run is evidence for: the digests of its cases and skills, and the harness that ran them."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property

from skillc.base.errors import SkillcError, UsageError
from skillc.base.paths import ENTRY
from skillc.core.hosts.table import host_table
from skillc.core.source.model import Library, Record, Skill
from skillc.evaluate.evals.trials.cases import Case
from skillc.evaluate.evals.trials.recording import Masker
from skillc.evaluate.harness.protocol import Blocked, Harness
from skillc.evaluate.harness.runs import digest_of_data
from skillc.evaluate.harness.workspace import Catalog, catalog_of, target_of, whole_target

WHOLE = "whole"  # in place of a target's name: every skill, as it would be installed alone

_SETUP_KEYS = ("command", "args", "env", "skillsFolder", "replies")


class HarnessBlocked(SkillcError):
    """Nothing was run, or nothing more could be."""

    def __init__(self, harness: Harness, blocked: Blocked, runs: Sequence[str] = ()) -> None:
        self.harness, self.runs = harness.name, runs
        self.blocked = Blocked(blocked.reason, Masker(harness.env)(blocked.detail))
        super().__init__(f"{harness.name} is blocked ({blocked.reason}): {self.blocked.detail}")


class BuiltSkills:
    """A library's skills as one target builds them, with their digests."""

    def __init__(self, library: Library, target_name: str) -> None:
        self.library, self.target_name = library, target_name
        self.target = whole_target() if target_name == WHOLE else target_of(library, target_name)
        self.catalog = catalog_of(library, self.target)

    def linked(self, name: str) -> Catalog:
        """A skill, and every skill that its links lead to."""
        found: Catalog = {}
        pending = [name]
        while pending:
            if (current := pending.pop()) in self.catalog and current not in found:
                found[current] = self.catalog[current]
                skill = found[current].built.skill
                links = skill.content_for(self.target.name).links if skill else {}
                pending += [ref.skill for refs in links.values() for ref in refs.values()]
        return found

    def digest(self, name: str) -> str:
        return digest_of_data({other: self._digests(other) for other in self.linked(name)})

    def others_digest(self, under_test: Iterable[str]) -> str:
        """Generated skills are left out, since they repeat the descriptions of those under test."""
        others = self.catalog.keys() - set(under_test)
        return digest_of_data(
            {name: self._digests(name) for name in others if self.catalog[name].built.skill}
        )

    @cached_property
    def listing_digest(self) -> str:
        """Of what a model chooses from. A change to any description can move another skill's triggers."""
        return digest_of_data(
            {
                name: (built.place, built.description, built.skill and _how_listed(built.skill))
                for name, (built, _) in self.catalog.items()
            }
        )

    def _digests(self, name: str) -> Record:
        return {path: (file.digest, file.executable) for path, file in self.catalog[name].files.items()}


def _how_listed(skill: Skill) -> tuple[object, ...]:
    return skill.manual_only, str(skill.frontmatter.get("when_to_use", ""))


def chosen_skills(library: Library, names: Sequence[str]) -> dict[str, Skill]:
    """Those named, or all."""
    return {skill.name: skill for skill in map(library.require_skill, sorted(names))} or library.skills


def under_test(cases: Iterable[Case]) -> list[str]:
    return sorted({name for case in cases for name in case.skills})


def describe(harness: Harness, tools: str) -> Record:
    """What must be equal for two runs to be compared. Raises `HarnessBlocked` if it cannot run."""
    health = harness.health()
    if health.blocked:
        raise HarnessBlocked(harness, health.blocked)
    return {
        "name": harness.name,
        "adapter": harness.adapter,
        "version": health.version,
        "model": harness.model,
        "tools": tools,
        "timeout": harness.limits.seconds,
        "maxOutputBytes": harness.limits.output_bytes,
        "setup": digest_of_data([harness.settings.get(key) for key in _SETUP_KEYS]),
    }


def require_testable(built_skills: BuiltSkills, harness: Harness, names: Sequence[str]) -> None:
    """The host must get each skill from the workspace, and from nowhere else."""
    if left_out := [name for name in names if name not in built_skills.catalog]:
        raise UsageError(
            f"the target {built_skills.target.name}, which {harness.name} reads, leaves out {left_out[0]}"
        )
    host = host_table(built_skills.library.settings.data).get(harness.adapter)
    home = harness.env.get("HOME") or os.path.expanduser("~")
    for folder in host.user_folders if host else ():
        for name in names:
            if os.path.exists(os.path.join(home, folder.removeprefix("~/"), name, ENTRY)):
                detail = (
                    f"{folder}/{name} would be in every arm; move it away, or give the harness another HOME"
                )
                raise HarnessBlocked(harness, Blocked("installed-for-user", detail))


def plan_of(kind: str, built_skills: BuiltSkills, cases: Sequence[Case], repeats: int = 1) -> Record:
    """For the `with` arm, and with no harness yet: schemas/run.json."""
    listed = {
        case.id: {"digest": case.digest, "source": case.source, "skills": case.skills} for case in cases
    }
    names = under_test(cases)
    return {
        "kind": kind,
        "arm": "with",
        "revision": "",
        "repeats": repeats,
        "synthetic": False,
        "harness": None,
        "judge": None,
        "target": built_skills.target_name,
        "cases": listed,
        "datasetDigest": digest_of_data({case_id: case["digest"] for case_id, case in listed.items()}),
        "skills": {name: built_skills.digest(name) for name in names},
        "listingDigest": built_skills.listing_digest,
        "othersDigest": built_skills.others_digest(names),
    }
