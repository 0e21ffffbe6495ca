"""Finds credentials by where traces use them, since a password of plain letters looks like any word."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from skillc.author.distill.intents import is_generic
from skillc.author.distill.traces.model import Transcript

_NAME = (
    r"(?:(?<![a-z])(?:pass|pw|pin|auth)|passw(?:or)?d|passphrase|passcode|_pwd|secret|token|credential"
    r"|(?:api|access|secret|private|license|encryption|signing)[ _-]?key)"
)
_VALUE = (
    r"""(?:\\?"(?P<double>[^"\\\n]{1,200})\\?"|'(?P<single>[^'\n]{1,200})'|`(?P<ticked>[^`\n]{1,200})`"""
    r"""|(?P<bare>[^\s"'`\\,;&|()\[\]{}<>]{1,200}+)(?![(\[]))"""
)
_LATER = r"\b[^\n|;&]{0,300}? "  # in the same command
# Each has the words that a text must hold to be searched at all, and what comes before the value.
_NAMES = ("pass", "pw", "pin", "auth", "secret", "token", "credential", "key")
_PLACES = (
    (_NAMES, rf"""(?i:{_NAME})\\?["']?[ \t]*[:=](?!=)[ \t]*"""),
    (_NAMES, rf"(?i:(?<!\S)--?[\w-]{{0,30}}{_NAME}) +(?!-)"),
    (_NAMES, rf"(?i:{_NAME}(?: (?:for|of)(?: [\w-]+){{1,3}}?)? (?:is now|is set to|is|was)):? +"),
    (_NAMES, rf"(?i:\b(?:with|using) {_NAME}) +"),
    (_NAMES, rf"""(?i:{_NAME}(?: to)?) +(?=["'])"""),
    (("identified by", "bearer"), r"(?i:identified by|authorization: bearer) +"),
    (("mysql", "mariadb", "7z"), rf"\b(?:mysql\w*|mariadb|7z){_LATER}-p"),
    (("sshpass", "login", "mongo"), rf"\b(?:sshpass|login|mongo\w*){_LATER}-p *"),
    (("zip", "sqlcmd"), rf"\b(?:zip|unzip|sqlcmd){_LATER}-P *"),
    (("redis-cli",), rf"\bredis-cli{_LATER}-a +"),
    (("curl",), rf"""\bcurl{_LATER}(?:-u|--user)[ =]?["']?[^\s:]{{1,100}}:"""),
    (("secret", "vault"), rf"\b(?:vault (?:kv|write)|create secret){_LATER}(?:--from-literal=)?\w+="),
    (("secret",), rf"\bsecret\w*{_LATER}(?:--body|--value|--secret-string|-b)[ =]"),
    (("stdin", "sudo -s"), r"\b(?:echo|printf)(?: -n)? (?=[^\n|]{1,200}\|[^\n|]{0,200}(?:-stdin|sudo -S))"),
)
_PATTERNS = (
    *((hints, re.compile(before + _VALUE)) for hints, before in _PLACES),
    (("://",), re.compile(r"://[^\s:/@]{0,100}:(?P<bare>[^\s/@]{1,200})@")),
)
# What code and messages put in the same places.
_NOT_A_VALUE = re.compile(
    rf"(?i)[$<*%\[].*|{_NAME}s?|true|false|none|null|nil|str|string|int|bool|bytes|optional|yes|bearer|basic"
    r"|(?:in)?valid|(?:in)?correct|wrong|missing|empty|expired|required|needed|set|unset|stored|used|ready"
    r"|changed|rotated|revoked|reset|sent|still|already|now|too|never|always"
)
_WORD = re.compile(r"\w+")
_SHORTEST = 3


class Credentials:
    """Those of all traces together: one run may use a password that another only mentions."""

    def __init__(self, transcripts: Iterable[Transcript]) -> None:
        texts = {text for transcript in transcripts for text in _texts(transcript)}
        self._by_first_word: dict[str, set[str]] = {}
        for value in {value for text in texts for value in _values(text)}:
            word = _WORD.search(value.lower())
            if word and len(value) >= _SHORTEST and not (_NOT_A_VALUE.fullmatch(value) or is_generic(value)):
                self._by_first_word.setdefault(word[0], set()).add(value)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Credentials) and self._by_first_word == other._by_first_word

    def within(self, text: str) -> list[str]:
        """Those that a text holds, as it spells them."""
        found = []
        for word in self._by_first_word.keys() & _WORD.findall(text.lower()):
            for value in self._by_first_word[word]:
                found += re.findall(rf"(?i)(?<!\w){re.escape(value)}(?!\w)", text)
        return found


def _texts(transcript: Transcript) -> Iterator[str]:
    yield from (transcript.request, transcript.answer)
    for call in transcript.calls:
        yield from (call.said, call.intent or "", call.output)
        yield from _arguments(call.input)


def _arguments(given: Any) -> Iterator[str]:
    """Each text, also with its name, and a command that is a list as one line."""
    pending = [given]
    while pending:
        if isinstance(item := pending.pop(), str):
            yield item
        elif isinstance(item, list):
            pending += item
            yield " ".join(part for part in item if isinstance(part, str))
        elif isinstance(item, dict):
            pending += item.values()
            for key, value in item.items():
                if isinstance(value, str) and re.search(rf"(?i){_NAME}$", key):
                    yield f"{key}={json.dumps(value, ensure_ascii=False)}"


def _values(text: str) -> Iterator[str]:
    lowered = text.lower()
    for hints, pattern in _PATTERNS:
        if any(hint in lowered for hint in hints):
            for match in pattern.finditer(text):
                yield match[match.lastgroup or 0].strip(" .!?:")
