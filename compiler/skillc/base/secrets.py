"""What a secret looks like, and the one function that takes secrets out of text."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from skillc.base.regex import matches, occurring

PRIVATE_KEY, TOKEN, POSSIBLE = "private key", "token", "possible"


class Kind(NamedTuple):
    name: str
    pattern: bytes  # its one group is the secret
    level: str = TOKEN  # POSSIBLE is a value with a telling name, in no format that a service issues


_NAMED = rb"(?i:secret|token|passw(?:or)?d|(?:api|access|account|private|secret)[_-]?key)"
_QUOTE = rb"(?:\\?[\"']|&#3[49];|&quot;)?"
_KEY_BODY = rb"(?:\s|\\[rn]|[\"',+>#]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*)*[A-Za-z0-9+/]{40}"

KINDS = (
    Kind(
        "private key",
        rb"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY(?: BLOCK)?-----" + _KEY_BODY + rb"[\w+/=\s\\]*)",
        PRIVATE_KEY,
    ),
    Kind("PuTTY private key", rb"Private-Lines: \d+\s+([A-Za-z0-9+/]{40}[\w+/=\r\n]*)", PRIVATE_KEY),
    Kind("age private key", rb"(AGE-SECRET-KEY-1[A-Z0-9]{50,})", PRIVATE_KEY),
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
    Kind("JSON Web Token", rb"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{20,})", POSSIBLE),
    Kind("password in a URL", rb"://[\w.%+-]*:([\w.%+~!*=-]{3,})@\w", POSSIBLE),
    Kind("authorization value", rb"\b(?:Bearer|Basic) ([\w.+/~-]{16,}=*)", POSSIBLE),
    Kind(
        "secret value",
        _NAMED + _QUOTE + rb"[ \t]*[:=][ \t]*" + _QUOTE + rb"([\w+/~!@#%^&*-][\w.+/~!@#%^&*-]{7,}=*)",
        POSSIBLE,
    ),
    Kind("secret option", rb"--[\w-]*" + _NAMED + rb'(?:",\s*"| )(\w[\w.+/~-]{15,}=*)', POSSIBLE),
)
PATTERNS = tuple(kind.pattern for kind in KINDS)

# Long enough that a random token all but never holds one by chance.
_EXAMPLE = (
    rb"(?i)example|sample|placeholder|redacted|changeme|dummy|your[_-]|x{6}|0{8}|\*{4}|\.{3}"
    rb"|abcdefg|abc123|def456|a1b2c3|234567|[_-](?:fake|mock|test)|(?:fake|mock|test)[_-]?(?:key|token|secret)"
)


def is_made_up(kind: Kind, value: bytes) -> bool:
    return kind.level != PRIVATE_KEY and (re.search(_EXAMPLE, value) is not None or len(set(value[-16:])) < 4)


def looks_random(value: bytes) -> bool:
    """Words and identifiers stay in one class of character for long; random text keeps changing."""
    if re.search(rb"(?i)pass|secret|token|test|demo", value) or _spells_words(value):
        return False
    classes = [(c in b"0123456789") + 2 * (65 <= c <= 90) for c in value[:200] if bytes([c]).isalnum()]
    changes = sum(one != other for one, other in pairwise(classes))
    counting = sum(other - one == 1 for one, other in pairwise(value[:200]))
    return len(classes) >= 12 and 1 in classes and changes > 0.3 * len(classes) > counting


def _spells_words(value: bytes) -> bool:
    """Whether it is base64 for something like `user:password`."""
    from base64 import b64decode

    try:
        return re.search(rb"(?i)user|pass|secret|token|example", b64decode(value + b"==")) is not None
    except ValueError:
        return False


def mask(text: str, *, likely_only: bool = False) -> str:
    """The text with each secret replaced by `[redacted <kind>]`, and with as many lines as it had.

    This errs the other way from `lint`: a weak password counts too, unless `likely_only`.
    """
    # Most messages are plain words, and need not pay for loading RE2.
    if len(text) < 2000 and not re.search(r"(?i)[\w+/.~-]{16}|://|(?:secret|token|passw\w+|key)\W", text):
        return text
    content, pieces, done = text.encode(errors="surrogatepass"), [], 0
    for start, index, end in sorted(_spans(content)):
        is_likely = KINDS[index].level != POSSIBLE or looks_random(content[start:end].rpartition(b".")[2])
        if end > done and (is_likely or not likely_only):
            label = b"[redacted %s]" % KINDS[index].name.encode() if start >= done else b""
            pieces += [content[done:start], label, b"\n" * content.count(b"\n", max(start, done), end)]
            done = end
    return b"".join([*pieces, content[done:]]).decode(errors="surrogatepass")


def readings(content: bytes) -> Iterator[str]:
    """The texts in which to look for a secret, for bytes of any encoding or of none."""
    yield content.decode("latin-1")
    if content[:2] in (b"\xff\xfe", b"\xfe\xff"):
        yield content.decode("utf-16", "replace")
    if b"\0" in content:  # UTF-32, and UTF-16 with no mark or inside a binary file
        yield content.replace(b"\0", b"").decode("latin-1")


def _spans(content: bytes) -> Iterator[tuple[int, int, int]]:
    for index in occurring(PATTERNS, content):
        kind = KINDS[index]
        for match in matches(kind.pattern, content):
            # `token = settings.api_token` is code: a value of only letters, dots and underscores.
            is_code = kind.name == "secret value" and re.fullmatch(
                rb"[A-Za-z]+(?:[._][A-Za-z]+)+\.?", match[1]
            )
            is_public = content.endswith(b"PublicKey", 0, match.start())  # .NET's `PublicKeyToken=`
            if not is_code and not is_public and not is_made_up(kind, match[1]):
                yield match.start(1), index, match.end(1)
