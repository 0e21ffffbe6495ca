"""What identifies a skill's content: exactly, and approximately.

Sketches are committed in snapshots, so they rest on CRC-32 and on no library whose hashing may change.
"""

import base64
import hashlib
import re
from collections.abc import Mapping
from zlib import crc32

from skillc.base.canonical_json import canonical
from skillc.core.formats.frontmatter import split
from skillc.core.trees.tree import File, digest_of

SKETCH_BYTES = 128

_WORD_BYTES = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256)).lower()
_UNSPACED = re.compile(rb"[\xe3-\xed][\x80-\xbf]{2}")  # Chinese, Japanese and Korean: a word a character


def fingerprint(files: Mapping[str, File]) -> str:
    return digest_of(canonical(sorted((path, file.digest) for path, file in files.items()), spaced=True))


def text_marks(description: str, entry: bytes) -> tuple[str, str]:
    """A digest and a sketch of a SKILL.md's words. Its name, case, spacing and punctuation do not count."""
    text = description.encode(errors="replace") + b" " + entry[split(entry)[2] :]
    words = (text if text.isascii() else _UNSPACED.sub(rb" \g<0> ", text)).translate(_WORD_BYTES).split()
    return hashlib.sha256(b" ".join(words)).hexdigest()[:16], base64.b64encode(_sketch(words)).decode()


def _sketch(words: list[bytes]) -> bytes:
    """One-permutation MinHash over runs of three words, keeping one byte of each bin's least hash."""
    runs = map(b" ".join, zip(words, words[1:], words[2:], strict=False)) if words[2:] else [b" ".join(words)]
    least = {value % SKETCH_BYTES: value for value in sorted(map(crc32, runs), reverse=True)}
    sketch = bytearray()
    for number in range(SKETCH_BYTES):
        # A short text leaves bins empty. Each borrows from the next that is not, salted by the distance.
        distance = 0
        while (value := least.get((number + distance) % SKETCH_BYTES)) is None:
            distance += 1
        sketch.append((value + distance * 0x632BE5AB) * 0x9E3779B1 >> 24 & 255)
    return bytes(sketch)


def similarity(one: int, other: int) -> float:
    """Two sketches' estimate of the share of three-word runs that their texts have in common."""
    agreeing = (one ^ other).to_bytes(SKETCH_BYTES).count(0) / SKETCH_BYTES
    return (agreeing * 256 - 1) / 255  # one byte in 256 agrees by chance
