"""Searches bytes with RE2, which takes linear time on any input, and for a set of patterns as for one."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

Match = re.Match[bytes]  # RE2's has the same methods


def occurring(patterns: tuple[bytes, ...], content: bytes) -> list[int]:
    """The index of each pattern that matches somewhere."""
    return sorted(_lasting_set(patterns).Match(content) or ())


def matches(pattern: bytes, content: bytes) -> Iterator[Match]:
    found: Iterator[Match] = _compiled(pattern).finditer(content)
    return found


@cache
def _engine() -> tuple[Any, Any]:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.encoding = re2.Options.Encoding.LATIN1  # plain bytes, since a file need not be UTF-8
    options.max_mem = 64 << 20
    options.log_errors = False
    return re2, options


@cache
def _compiled(pattern: bytes) -> Any:
    re2, options = _engine()
    return re2.compile(pattern, options)


def pattern_set(patterns: Sequence[bytes]) -> Any:
    """Its `Match(content)` gives the indexes of the patterns that occur, or None."""
    re2, options = _engine()
    compiled = re2.Set.SearchSet(options)
    for pattern in patterns:
        compiled.Add(pattern)
    compiled.Compile()
    return compiled


_lasting_set = cache(pattern_set)
