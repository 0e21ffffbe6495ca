"""One file's safety findings: secrets, hidden Unicode, overriding instructions, downloads run unseen."""

from skillc.base.diagnostics import Diagnostic
from skillc.evaluate.lint import hidden, instructions, secrets, starting
from skillc.evaluate.lint.search import Text, search

SEARCHES = (*secrets.SEARCHES, hidden.SEARCH, starting.SHEBANG, *instructions.SEARCHES)


def scan_file(content: bytes, path: str, body: int | None = None) -> list[Diagnostic]:
    """Sorted findings in any bytes. No comment in the file can hide one, so it suits untrusted files.

    `body` is where the body starts, if this is a SKILL.md.
    """
    return search(
        Text(content, path, body), SEARCHES if body is None else (*SEARCHES, starting.INLINE_COMMAND)
    )
