"""Bytes to text, for every file that skillc reads."""

from skillc.base.errors import Refusal
from skillc.core.formats import rules


def decode(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        message = f"byte 0x{error.object[error.start]:02x} is not UTF-8"
        raise Refusal(rules.ENCODING.at("", message, *position(error.object, error.start))) from None


def position(content: bytes, offset: int) -> tuple[int, int]:
    """The line and column of a byte."""
    start = content.rfind(b"\n", 0, offset) + 1
    return content.count(b"\n", 0, offset) + 1, len(content[start:offset].decode(errors="replace")) + 1


def check_size(size: int, limit: int, path: str = "") -> None:
    if size > limit:
        raise Refusal(rules.LIMIT.at(path, f"{size:,} bytes is past the limit of {limit:,}"))
