"""Skill names: checking one that was typed, and making one from other text."""

import re
from collections.abc import Collection

from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import is_skill_name
from skillc.base.text import did_you_mean
from skillc.base.words import normalise
from skillc.core.source.model import Library, Skill
from skillc.core.source.rules import NAME


def slug(text: str, longest: int = 64) -> str:
    """Empty if the text has no Latin letter or digit."""
    return "-".join(re.findall(r"[a-z0-9]+", normalise(text)))[:longest].rstrip("-")


def title(name: str) -> str:
    return name.replace("-", " ").capitalize()


def check_name(name: str, prefix: str = "") -> None:
    """`prefix` is what the name's generated skill puts before it."""
    if not is_skill_name(prefix + name):
        near = slug(name, 64 - len(prefix))
        raise Refusal(NAME.at("", f'"{name}" is not a legal name' + f' (try "{near}")' * bool(near)))


def unused(wanted: str, taken: Collection[str]) -> str:
    name, number = wanted, 1
    while name in taken:
        number += 1
        name = f"{wanted}-{number}"
    return name


def skill_named(library: Library, name: str) -> Skill:
    if name not in library.skills:
        raise UsageError(f'there is no skill "{name}" in the sources{did_you_mean(name, library.skills)}')
    return library.skills[name]
