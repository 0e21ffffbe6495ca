"""What rules an edit out before anything is run."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from difflib import SequenceMatcher

from skillc.author.improve.cases import Case
from skillc.author.improve.padding import padding
from skillc.base.paths import CONTRACT
from skillc.base.words import words
from skillc.core.source.model import Skill
from skillc.evaluate.lint.library import lint_library
from skillc.explore.routing.profiles import body_counts, skill_profile
from skillc.explore.routing.stuffing import stuffing
from skillc.explore.routing.tokens import is_unspaced
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.leaks import texts_of
from skillc.govern.required_approvals import required_approvals

# In words. A shorter prompt could be written twice by chance, and so could a shorter part of a long one.
_SHORTEST_PROMPT, _SHORTEST_PART = 4, 8
_CODE = re.compile(r"[`=/|(]|--")


def broken_bounds(change: Change, cases: Sequence[Case]) -> Iterator[str]:
    """The change builds. No reason quotes a case, since the next brief shows them."""
    eval_changes = EvalChanges(change)
    for required in required_approvals(change, eval_changes):
        yield f"it needs a {required.approval} approval: {required.diagnostic.message}"
    yield from (f"{one.path}: {one.what}" for one in eval_changes.alterations)
    for path in sorted(change.paths & {case.source for case in cases}):
        yield f"{path}: it changes the cases that measure it"
    yield from _new_findings(change)
    for one in change.skills:
        if one.before and one.after:
            yield from _stuffing(change, one.before, one.after)
        was = {text for _, text in texts_of(change.before, one.before)}
        now = {text for _, text in texts_of(change.after, one.after)}
        new = _phrases(now - was) - _phrases(was - now)
        for source, number in Counter(case.source for case in cases if _is_among(case.prompt, new)).items():
            yield f"it pastes prompts from {source} into {one.skill.name} ({number})"


def beyond_choosing(change: Change) -> Iterator[str]:
    """The changes to what a skill does once it is chosen, which only its tasks can measure."""
    for one in change.skills:
        if one.before and one.after:
            sides = (one.before, one.after)
            files = {real for side in sides for inside, real in side.sources.items() if inside != CONTRACT}
            yield from sorted(change.paths & files - {side.entry for side in sides})
            if change.before.body(one.before).split() != change.after.body(one.after).split():
                yield f"the instructions in {one.after.entry}"


def quotes_any(text: str, cases: Iterable[Case]) -> bool:
    phrases = _phrases([text])
    return any(_is_among(case.prompt, phrases) for case in cases)


def _new_findings(change: Change) -> Iterator[str]:
    """Nothing is suppressed, so an edit cannot excuse itself."""
    names = [one.skill.name for one in change.skills]
    before, after = (lint_library(side, names, suppress=False) for side in (change.before, change.after))
    known = Counter((found.path, found.code) for found in before.diagnostics)
    for found in after.diagnostics:
        known[found.path, found.code] -= 1
        if found.severity != "note" and known[found.path, found.code] < 0:
            yield f"it fails lint: {found.code} in {found.path}: {found.message}"


def _stuffing(change: Change, old: Skill, new: Skill) -> Iterator[str]:
    """What is added is judged alone as well, so that good prose cannot carry a heap of words."""
    was, now = (
        [text for field in skill_profile(library, skill).fields.values() for text in field]
        for library, skill in ((change.before, old), (change.after, new))
    )
    old_words, new_words = " ".join(was).split(), " ".join(now).split()
    steps = SequenceMatcher(None, old_words, new_words, autojunk=False).get_opcodes()
    added = [" ".join(new_words[start:end]) for kind, _, _, start, end in steps if kind == "insert"]
    old_lines = set(change.before.body(old).splitlines())
    lines = [line for line in change.after.body(new).splitlines() if line not in old_lines]
    body = body_counts(change.before, old)
    factor, why = stuffing([*now, *added, *(line for line in lines if not _CODE.search(line))], body)
    if factor < stuffing(was, body)[0] or (why := padding(old.description, new.description, body)):
        yield f"it stuffs keywords: {why}"


def _units(text: str) -> tuple[str, ...]:
    """Its words, whatever their case, punctuation or wrapping; in an unspaced script, its characters."""
    return tuple(unit for word in words(text) for unit in (word if is_unspaced(word) else [word]))


def _phrases(texts: Iterable[str]) -> set[tuple[str, ...]]:
    return {
        units[at : at + length]
        for units in map(_units, texts)
        for length in range(_SHORTEST_PROMPT, _SHORTEST_PART + 1)
        for at in range(len(units) - length + 1)
    }


def _is_among(prompt: str, phrases: set[tuple[str, ...]]) -> bool:
    units = _units(prompt)
    length = min(len(units), _SHORTEST_PART)
    return any(units[at : at + length] in phrases for at in range(len(units) - length + 1))
