"""How the site offers a file of a skill or plugin: as text, as a picture, or to download."""

import hashlib
import posixpath
import re
from urllib.parse import quote

from skillc.base.limits import MIB
from skillc.base.secrets import mask, readings

LARGEST_TEXT = MIB  # that is shown
LARGEST_COPY = 16 * MIB

# A browser runs no script of the site's origin in these, even when one is opened by itself.
PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico")
_DOCUMENTS = (".pdf", ".zip", ".docx", ".xlsx", ".pptx", ".ttf", ".otf", ".woff2", ".mp3", ".mp4")
UNKNOWN_SUFFIX = ".bin"  # of the copy of any other file


def suffix_of(path: str) -> str:
    return posixpath.splitext(path)[1].lower()


def plain_name(path: str) -> str:
    """Flat and plain, so that no name in a library means anything to a web server or a file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", posixpath.basename(path).lower()).strip("-")[:40]
    return f"{slug}-{hashlib.sha256(path.encode(errors='replace')).hexdigest()[:10]}"


def copy_suffix(path: str) -> str:
    return suffix_of(path) if suffix_of(path) in (*PICTURES, *_DOCUMENTS) else UNKNOWN_SUFFIX


def is_binary(content: bytes) -> bool:
    return b"\0" in content


def has_secret(content: bytes) -> bool:
    return any(mask(text, likely_only=True) != text for text in readings(content))


def has_unmaskable_secret(content: bytes) -> bool:
    """Masking a page would miss a key whose letters stand between NULs, as they do in UTF-16."""
    return is_binary(content) and has_secret(content)


def svg_url(svg: str) -> str:
    """As a file of the site, an SVG could be opened by itself and run its script. In an `<img>` it cannot."""
    return "data:image/svg+xml," + quote(mask(svg, likely_only=True))
