"""Problems are data: collected, sorted, cached and only then printed."""

from collections.abc import Iterable
from typing import NamedTuple

from skillc.base.secrets import mask

RULES: dict[str, Rule] = {}


class Diagnostic(NamedTuple):
    path: str
    line: int
    column: int
    code: str
    severity: str
    message: str
    fix: str

    def moved(self, path: str) -> Diagnostic:
        """Readers see bytes and no path, so that a cached result serves every copy of a file."""
        return self._replace(path=path)


class Rule(NamedTuple):
    """One kind of problem. `E_` codes are errors and `W_` codes warnings."""

    code: str
    summary: str
    fix: str
    is_note: bool = False  # for information: it fails nothing, even with --strict

    @property
    def severity(self) -> str:
        return "error" if self.code.startswith("E_") else "note" if self.is_note else "warning"

    def at(self, path: str, message: str, line: int = 1, column: int = 1, *, fix: str = "") -> Diagnostic:
        """Any message may quote a line that holds a secret."""
        return Diagnostic(path, line, column, self.code, self.severity, mask(message), fix or self.fix)


def rule(code: str, summary: str, fix: str, *, note: bool = False) -> Rule:
    """Register a rule. A package keeps its rules in `rules.py`, where `explain` finds them."""
    if code in RULES:
        raise ValueError(f"{code} is registered twice")
    RULES[code] = Rule(code, summary, fix, note)
    return RULES[code]


def errors(diagnostics: Iterable[Diagnostic]) -> list[Diagnostic]:
    return [found for found in diagnostics if found.severity == "error"]


def fails(diagnostics: Iterable[Diagnostic], strict: bool = False) -> bool:
    return any(one.severity == "error" or (strict and one.severity == "warning") for one in diagnostics)


def freeze(diagnostics: Iterable[Diagnostic]) -> list[tuple[object, ...]]:
    """Plain tuples, which the cache can store."""
    return [tuple(found) for found in diagnostics]


def thaw(rows: Iterable[Iterable[object]], path: str = "") -> list[Diagnostic]:
    """The reverse of `freeze`; a diagnostic with no path gets `path`."""
    found = map(Diagnostic._make, rows)
    return [one if one.path else one.moved(path) for one in found]
