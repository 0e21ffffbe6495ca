"""What the router knows of each skill, category and pack."""

from typing import Any, NamedTuple


class Facts(NamedTuple):
    """What is kept of a skill besides its terms."""

    kind: str
    categories: tuple[str, ...]
    manual_only: bool
    confusable_with: tuple[str, ...]


class Profile(NamedTuple):
    name: str
    fields: dict[str, list[str]]
    exclusions: list[str]  # what it says it is not for


class Profiles(NamedTuple):
    skills: list[Profile]
    categories: list[Profile]
    facts: dict[str, tuple[Any, ...]]  # each skill's `Facts`, as plain data
