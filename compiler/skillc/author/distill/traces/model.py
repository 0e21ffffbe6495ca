"""One run as its file tells it, with nothing taken out yet."""

from typing import Any, NamedTuple

from skillc.base.canonical_json import canonical
from skillc.core.trees.tree import digest_of

TRAIN, HELD_OUT, UNUSED = "train", "held-out", "unused"
SUCCESS = ("ok", "success", "succeeded", "passed")
MOST_STEPS = 5000

_SPLITS = {"": "", "train": TRAIN, "dev": UNUSED}


class Call(NamedTuple):
    tool: str
    input: Any
    ok: bool = False  # until its result is read
    output: str = ""
    said: str = ""  # by the agent, since the call before
    intent: str | None = None  # where the file states one


class Transcript(NamedTuple):
    digest: str
    calls: list[Call]
    id: str = ""  # where two files can hold the same run
    request: str = ""  # the first thing that the user asked
    answer: str = ""  # the last thing that the agent said
    family: str = ""
    task: str = ""  # the id that runs of one task share
    split: str = ""
    succeeded: bool | None = None
    synthetic: bool = False


def split_named(written: str) -> str:
    return _SPLITS.get(written.strip().lower(), HELD_OUT)


def digest_of_trace(data: Any) -> str:
    """Of the data, so that spacing and line ends do not make new evidence."""
    return digest_of(canonical(data))
