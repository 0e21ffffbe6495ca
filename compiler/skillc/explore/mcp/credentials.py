"""Keeps a key that was pasted into a skill from reaching a model."""

from skillc.base.regex import occurring
from skillc.base.secrets import KINDS, POSSIBLE, mask, readings

_ISSUED = tuple(kind.pattern for kind in KINDS if kind.level != POSSIBLE)


def without_credentials(text: str) -> str:
    """Text with no key in a format that a service issues stays as it is: `PublicKeyToken=b03f...` is code."""
    if not occurring(_ISSUED, text.encode(errors="surrogatepass")):
        return text
    return mask(text, likely_only=True)


def holds_credential(content: bytes) -> bool:
    return any(without_credentials(text) != text for text in readings(content))
