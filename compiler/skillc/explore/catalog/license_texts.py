"""Recognises a licence file only if it is a known text with nothing added to or taken from its terms."""

import re
from functools import cache
from typing import NamedTuple

from skillc.base.words import words

_NOTICE = re.compile(r"(?im)^\W*(?:copyright\b(?! +(?:notice|license|holder|owner|and)\b)|©|\(c\) +\d).*")
# Words that honest copies of one licence differ in.
_VARIABLE = {"copyright", "holder", "holders", "owner", "author", "authors", "all", "rights", "reserved"}
_TITLE = {"the", "license", "version", "spdx", "identifier", "new", "modified", "simplified"}
_RESTRICTING = re.compile(r"no|not|non\w*|only|except\w*|commercial\w*|prohibit\w*|forbid\w*|restrict\w*")
_LEAST_SHARE = 0.9  # of the terms' three-word runs

Run = tuple[str, str, str]


class _Known(NamedTuple):
    required_words: set[str]
    required_runs: set[Run]
    words: set[str]
    runs: set[Run]


def recognise(content: bytes) -> str:
    """The SPDX id of a licence text, or nothing."""
    text = content.decode(errors="replace")
    words, notice = _words(text), set(_words(" ".join(_NOTICE.findall(text))))
    vocabulary, runs = set(words), _runs(words)
    for license_id, known in _known().items():
        if not known.required_words <= vocabulary:
            continue
        if len(known.required_runs.intersection(runs)) < _LEAST_SHARE * len(known.required_runs):
            continue
        covered = {at + step for at, run in enumerate(runs) if run in known.runs for step in range(3)}
        added = {word for at, word in enumerate(words) if at not in covered}
        if added <= known.words | notice | _VARIABLE | _TITLE and not any(map(_RESTRICTING.fullmatch, added)):
            return license_id
    return ""


@cache
def _texts() -> dict[str, str]:
    from identify.vendor.licenses import LICENSES

    return dict(LICENSES)


def known_ids() -> list[str]:
    return list(_texts())


@cache
def _known() -> dict[str, _Known]:
    known = {}
    for license_id, text in _texts().items():
        terms = text.partition("END OF TERMS AND CONDITIONS")[0].strip().partition("\n")[2]  # below the title
        required, whole = _words(_NOTICE.sub("", re.sub(r"\[\w+\]", "", terms))), _words(text)
        known[license_id] = _Known(
            set(required) - _VARIABLE, set(_runs(required)), set(whole), set(_runs(whole))
        )
    return known


def _words(text: str) -> list[str]:
    return list(
        filter(str.isalpha, words(text.lower().replace("licence", "license").replace("https", "http")))
    )


def _runs(words: list[str]) -> list[Run]:
    return list(zip(words, words[1:], words[2:], strict=False))
