"""Finds held-out prompts that a change puts into a skill."""

import re
import unicodedata
from collections.abc import Iterator
from typing import Any

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.text import shorten
from skillc.core.source.model import Library, Skill
from skillc.govern import rules
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig

# Anything shorter could be written twice by chance.
_FEWEST_WORDS, _FEWEST_UNSPACED = 4, 6
_UNSPACED = "[\u0e00-\u0eff\u3040-\u9fff]"


def pasted_prompts(change: Change, base: EvalConfig) -> Iterator[Diagnostic]:
    """Whatever their case, punctuation or wrapping. One that was there before is not this change's doing."""
    prompts = {
        _letters(prompt): (dataset.id, example["id"], prompt)
        for dataset in base.held_out.values()
        for example in dataset.examples
        if len((prompt := example["prompt"]).split()) >= _FEWEST_WORDS
        or len(re.findall(_UNSPACED, prompt)) >= _FEWEST_UNSPACED
    }
    if not prompts:
        return
    sides = [
        (texts_of(change.before, one.before), texts_of(change.after, one.after)) for one in change.skills
    ]
    sides.append((_shared_texts(change.before), _shared_texts(change.after)))
    for old, new in sides:
        earlier = set(old)
        added = [(path, _letters(text)) for path, text in new if (path, text) not in earlier]
        for letters, (dataset, case, prompt) in prompts.items():
            path = next((path for path, text in added if letters and letters in text), None)
            if path and not any(letters in _letters(text) for _, text in earlier):
                message = f'"{shorten(prompt, 60)}" is the prompt {case} of the held-out set {dataset}'
                yield rules.HELD_OUT_PASTED.at(path, message)


def _letters(text: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKC", text).casefold())


def texts_of(library: Library, skill: Skill | None) -> Iterator[tuple[str, str]]:
    """Each with its path. Files are as built, and YAML as parsed, so no template or escape hides a word."""
    if skill is None:
        return
    yield skill.contract_path, _values(skill.contract)
    for content in (skill.content, *skill.variants.values()):
        yield skill.entry, _values(content.frontmatter)
        for file in content.files.values():
            if file.size <= limits.MARKDOWN_BYTES:
                yield file.source, library.tree.content(file).decode(errors="replace")


def _shared_texts(library: Library) -> Iterator[tuple[str, str]]:
    yield from (
        (library.settings.taxonomy, _values(category.data)) for category in library.categories.values()
    )
    yield from ((pack.path, _values(pack.data)) for pack in library.packs.values())


def _values(data: Any) -> str:
    if isinstance(data, dict | list):
        return " ".join(map(_values, data.values() if isinstance(data, dict) else data))
    return str(data)
