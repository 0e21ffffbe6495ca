"""Groups runs by task, and holds some of each group out. The order of the runs changes nothing."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from skillc.author.distill.traces.model import HELD_OUT, TRAIN, UNUSED, Transcript
from skillc.base.paths import is_skill_name
from skillc.base.secrets import mask
from skillc.base.words import normalise
from skillc.core.trees.tree import digest_of
from skillc.explore.routing.tokens import terms

FEWEST_RUNS = 2

_SAME_TASK = 0.6  # the share of their terms that two requests must have in common
_LONGEST_REQUEST = 1000
_HELD_OUT_SHARE = 0.3


def grouped(transcripts: Sequence[Transcript], family: str | None) -> list[Transcript]:
    """Each with its task, its family and its split. `family` is for all that state none."""
    tasks = _tasks(one.request for one in transcripts if not (one.family or one.task))
    families: dict[str, list[Transcript]] = {}
    for one in transcripts:
        task = f"task-{one.task}" if one.task else tasks.get(one.request, "")
        name = skill_name(one.family or family or task or "unnamed-task")
        families.setdefault(name, []).append(one._replace(family=name, task=task))
    return sorted((one for own in families.values() for one in _divided(own)), key=lambda one: one.digest)


def skill_name(family: str) -> str:
    """A family that a name cannot spell, or that looks like a path or a secret, is told by its digest."""
    text = normalise(family[:200]).strip()
    name = "-".join(re.findall(r"[a-z0-9]+", text))
    if is_skill_name(name) and re.fullmatch(r"\w[\w .:-]*", text, re.ASCII) and mask(family) == family:
        return name
    return f"task-{digest_of(family.encode(errors='replace'))[7:15]}"


def _tasks(requests: Iterable[str]) -> dict[str, str]:
    """Names each request after the commonest one that is much the same."""
    uses, tasks = Counter(filter(None, requests)), {}
    leaders: list[tuple[str, int]] = []  # each one's name, and how many terms it has
    having: dict[str, list[int]] = {}
    for request in sorted(uses, key=lambda request: (-uses[request], request)):
        own = set(terms(request[:_LONGEST_REQUEST])) or {request}
        shared = Counter(number for term in own for number in having.get(term, ()))
        alike = [n for n, both in shared.items() if both >= _SAME_TASK * (len(own) + leaders[n][1] - both)]
        if not alike:
            for term in own:
                having.setdefault(term, []).append(len(leaders))
            leaders.append((f"task-{digest_of(' '.join(sorted(own)).encode())[7:15]}", len(own)))
        tasks[request] = leaders[min(alike, default=-1)][0]
    return tasks


def _divided(family: list[Transcript]) -> list[Transcript]:
    """A digest decides what is held out: that of the task if there are several, or else of the run."""
    successes = [one for one in family if not one.split and one.succeeded]
    by_task = len({one.task for one in successes}) > FEWEST_RUNS

    def place(one: Transcript) -> float:
        return int(digest_of((one.task if by_task else one.digest).encode())[-12:], 16) / 16**12

    places = sorted(set(map(place, successes)))
    wanted = max(sum(number < _HELD_OUT_SHARE for number in places), 1)
    held = set(places[: max(min(wanted, len(places) - FEWEST_RUNS), 0)])
    return [
        one._replace(
            split=UNUSED
            if one.succeeded is None
            else one.split or (HELD_OUT if place(one) in held else TRAIN)
        )
        for one in family
    ]
