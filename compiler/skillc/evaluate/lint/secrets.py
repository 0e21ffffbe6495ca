"""Finds credentials. No finding quotes one whole."""

import hashlib
import re
from functools import partial

from skillc.base.diagnostics import Diagnostic
from skillc.base.regex import Match, occurring
from skillc.base.secrets import KINDS, PATTERNS, POSSIBLE, PRIVATE_KEY, TOKEN, Kind, is_made_up, looks_random
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import Search, Text

_RULES = {PRIVATE_KEY: rules.PRIVATE_KEY, TOKEN: rules.SECRET, POSSIBLE: rules.POSSIBLE_SECRET}


def _judge(kind: Kind, text: Text, match: Match) -> Diagnostic | None:
    value = match[1]
    if is_made_up(kind, value):
        return None
    if kind.level == POSSIBLE:
        surer = any(KINDS[index].level != POSSIBLE for index in occurring(PATTERNS, value))
        is_token = kind.name == "JSON Web Token"
        is_public = re.search(rb"(?i)public\w*\W*$", text.before(match.start(1)))
        if (
            surer
            or is_public
            or not looks_random(value.rpartition(b".")[2] if is_token else value)
            or (value.startswith(b"eyJ") and not is_token)
        ):
            return None
    # The fingerprint tells one secret from another, so that a baseline does not cover a replacement.
    fingerprint = hashlib.sha256(b"".join(value.split())).hexdigest()[:6]
    start = f'starts "{value[:4].decode()}", ' if kind.level == TOKEN else ""
    return text.report(_RULES[kind.level], match.start(1), f"{kind.name} ({start}fingerprint {fingerprint})")


SEARCHES = tuple(Search(kind.pattern, partial(_judge, kind), lambda _: True) for kind in KINDS)
