"""Finds credentials, and takes them out of text. No function here returns a secret whole."""

from __future__ import annotations

import hashlib
import re
from base64 import b64decode
from collections.abc import Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, Rule
from skillc.lint import rules
from skillc.lint.search import Match, Search, Text, matches, occurring


class Kind(NamedTuple):
    name: str
    pattern: bytes  # its one group is the secret
    rule: Rule = rules.SECRET


class Secret(NamedTuple):
    kind: str
    start: int  # in characters
    end: int
    line: int
    certain: bool  # in a format that a service issues, and not only a value with a telling name


_NAMED = rb"(?i:secret|token|passw(?:or)?d|(?:api|access|account|private|secret)[_-]?key)"
_KEY_BODY = rb"(?:\s|\\[rn]|[\"',+>#]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*[A-Za-z0-9+/]{40}"

KINDS = (
    Kind(
        "private key",
        rb"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----" + _KEY_BODY + rb"[\w+/=\s\\]*)",
        rules.PRIVATE_KEY,
    ),
    Kind("PuTTY private key", rb"Private-Lines: \d+\s+([A-Za-z0-9+/]{40}[\w+/=\r\n]*)", rules.PRIVATE_KEY),
    Kind("age private key", rb"(AGE-SECRET-KEY-1[A-Z0-9]{50,})", rules.PRIVATE_KEY),
    Kind("AWS access key", rb"\b(A[KS]IA[A-Z0-9]{16})\b"),
    Kind("GitHub token", rb"\b(gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{50,})"),
    Kind("GitLab token", rb"\b(glpat-[\w-]{20,})"),
    Kind("Slack token", rb"\b((?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{18,})"),
    Kind("Slack webhook", rb"hooks\.slack\.com/services/(T[A-Z0-9]+/B[A-Z0-9]+/[A-Za-z0-9]{20,})"),
    Kind("Discord webhook", rb"discord(?:app)?\.com/api/webhooks/\d+/([\w-]{50,})"),
    Kind("Anthropic key", rb"\b(sk-ant-[\w-]{32,})"),
    Kind("OpenAI-style key", rb"\b(sk-(?:(?:proj|svcacct|admin|or-v1)-[\w-]{32,}|[A-Za-z0-9]{32,}))"),
    Kind("Stripe key", rb"\b([sr]k_live_[A-Za-z0-9]{20,})"),
    Kind("Google key", rb"\b(AIza[\w-]{35,}|GOCSPX-[\w-]{28,})"),
    Kind("npm token", rb"\b(npm_[A-Za-z0-9]{36,})"),
    Kind("PyPI token", rb"\b(pypi-AgE[\w-]{50,})"),
    Kind("Hugging Face token", rb"\b(hf_[A-Za-z0-9]{34,})"),
    Kind("SendGrid key", rb"\b(SG\.[\w-]{22}\.[\w-]{43,})"),
    Kind("DigitalOcean token", rb"\b(do[opr]_v1_[a-f0-9]{64})"),
    Kind("Shopify token", rb"\b(shp(?:at|ss|ca|pa)_[a-fA-F0-9]{32})"),
    Kind("NVIDIA key", rb"\b(nvapi-[\w-]{50,})"),
    Kind("JSON Web Token", rb"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{20,})", rules.POSSIBLE_SECRET),
    Kind("password in a URL", rb"://[\w.%+-]*:([\w.%+~!*=-]{3,})@\w", rules.POSSIBLE_SECRET),
    Kind("authorization value", rb"\b(?:Bearer|Basic) ([\w.+/~-]{16,}=*)", rules.POSSIBLE_SECRET),
    Kind(
        "secret value",
        _NAMED + rb"\\?[\"']?[ \t]*[:=][ \t]*\\?[\"']?([\w+/~!@#%^&*-][\w.+/~!@#%^&*-]{7,}=*)",
        rules.POSSIBLE_SECRET,
    ),
)
_PATTERNS = tuple(kind.pattern for kind in KINDS)

# Long enough that a random token all but never holds one by chance.
_EXAMPLE = rb"(?i)example|sample|placeholder|redacted|changeme|dummy|your[_-]|x{6}|0{8}|\*{4}|\.{3}"


def _is_made_up(kind: Kind, value: bytes) -> bool:
    return kind.rule is not rules.PRIVATE_KEY and (
        re.search(_EXAMPLE, value) is not None or len(set(value[-16:])) < 4
    )


def _looks_random(value: bytes) -> bool:
    """Words and identifiers stay in one class of character for long; random text keeps changing."""
    if re.search(rb"(?i)pass|secret|token|test|demo", value) or _spells_words(value):
        return False
    classes = [(c in b"0123456789") + 2 * (65 <= c <= 90) for c in value[:200] if bytes([c]).isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    counting = sum(other - one == 1 for one, other in pairwise(value[:200]))
    return len(classes) >= 12 and 1 in classes and changes > 0.3 * len(classes) > counting


def _spells_words(value: bytes) -> bool:
    """Whether it is base64 for something like `user:password`."""
    try:
        return re.search(rb"(?i)user|pass|secret|token|example", b64decode(value + b"==")) is not None
    except ValueError:
        return False


def _judge(kind: Kind, text: Text, match: Match) -> Diagnostic | None:
    value = match[1]
    if _is_made_up(kind, value):
        return None
    if kind.rule is rules.POSSIBLE_SECRET:
        surer = any(KINDS[index].rule is not kind.rule for index in occurring(_PATTERNS, value))
        is_token = kind.name == "JSON Web Token"
        is_public = re.search(rb"(?i)public\w*\W*$", text.before(match.start(1)))
        if (
            surer
            or is_public
            or not _looks_random(value.rpartition(b".")[2] if is_token else value)
            or (value.startswith(b"eyJ") and not is_token)
        ):
            return None
    # The fingerprint tells one secret from another, so that a baseline does not cover a replacement.
    fingerprint = hashlib.sha256(b"".join(value.split())).hexdigest()[:6]
    start = f'starts "{value[:4].decode()}", ' if kind.rule is rules.SECRET else ""
    return text.report(kind.rule, match.start(1), f"{kind.name} ({start}fingerprint {fingerprint})")


SEARCHES = tuple(Search(kind.pattern, partial(_judge, kind), lambda _: True) for kind in KINDS)


def find_secrets(text: str) -> list[Secret]:
    """Whatever may be a secret, in order and without overlaps.

    This errs the other way from `lint`: a weak password counts too, since it is about to be stored.
    """
    content = text.encode(errors="surrogatepass")
    found: list[Secret] = []
    done, characters, line = 0, 0, 1
    for start, end, kind in _merged(content):
        line += content.count(b"\n", done, start)
        characters += len(content[done:start].decode(errors="surrogatepass"))
        length = len(content[start:end].decode(errors="surrogatepass"))
        certain = kind.rule is not rules.POSSIBLE_SECRET
        found.append(Secret(kind.name, characters, characters + length, line, certain))
        done, characters, line = end, characters + length, line + content.count(b"\n", start, end)
    return found


def redact(text: str, *, certain_only: bool = False) -> str:
    """The text with each possible secret replaced by `[redacted <kind>]`."""
    pieces, done = [], 0
    for secret in (one for one in find_secrets(text) if one.certain or not certain_only):
        pieces += [text[done : secret.start], f"[redacted {secret.kind}]"]
        done = secret.end
    return "".join([*pieces, text[done:]])


def _merged(content: bytes) -> list[tuple[int, int, Kind]]:
    merged: list[tuple[int, int, Kind]] = []
    for start, index, end in sorted(_spans(content)):
        if merged and start < merged[-1][1]:
            merged[-1] = (merged[-1][0], max(end, merged[-1][1]), merged[-1][2])
        else:
            merged.append((start, end, KINDS[index]))
    return merged


def _spans(content: bytes) -> Iterator[tuple[int, int, int]]:
    for index in occurring(_PATTERNS, content):
        kind = KINDS[index]
        for match in matches(kind.pattern, content):
            # `token = settings.api_token` is code: a value of only letters, dots and underscores.
            is_code = kind.name == "secret value" and re.fullmatch(
                rb"[A-Za-z]+(?:[._][A-Za-z]+)+\.?", match[1]
            )
            if not is_code and not _is_made_up(kind, match[1]):
                yield match.start(1), index, match.end(1)


def redact_messages(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """Any rule's message may quote a line that holds a secret."""
    if not find_secrets("\n".join(found.message for found in diagnostics)):
        return diagnostics
    return [found._replace(message=redact(found.message)) for found in diagnostics]
