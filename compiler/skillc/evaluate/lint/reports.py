"""Findings in the formats that code hosts read. Paths are from the top of the repository."""

import hashlib
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote

from skillc import __version__
from skillc.base.diagnostics import Diagnostic, Rule


def sarif(diagnostics: Sequence[Diagnostic], rules: Mapping[str, Rule]) -> dict[str, Any]:
    """SARIF 2.1.0."""
    codes = sorted({found.code for found in diagnostics})
    seen: Counter[str] = Counter()
    results = []
    for found in diagnostics:
        # No line number, so that an alert keeps its identity when the text above it changes.
        identity = hashlib.sha256(ascii((found.path, found.code, found.message)).encode()).hexdigest()[:32]
        seen[identity] += 1
        place = {
            "artifactLocation": {
                "uri": quote(found.path, errors="surrogateescape"),
                "uriBaseId": "%SRCROOT%",
            },
            "region": {"startLine": found.line, "startColumn": found.column},
        }
        results.append(
            {
                "ruleId": found.code,
                "ruleIndex": codes.index(found.code),
                "level": found.severity,
                "message": {"text": _as_plain_text(f"{found.message}\n{found.fix}")},
                "locations": [{"physicalLocation": place}],
                # GitHub reads the first key alone. The second keeps the alerts that other readers have.
                "partialFingerprints": dict.fromkeys(
                    ("primaryLocationLineHash", "skillc/v1"), f"{identity}:{seen[identity]}"
                ),
            }
        )
    described = [
        {
            "id": code,
            "shortDescription": {"text": rules[code].summary},
            "help": {"text": rules[code].fix},
            "defaultConfiguration": {"level": rules[code].severity},
        }
        for code in codes
    ]
    driver = {"name": "skillc", "version": __version__, "rules": described}
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [{"tool": {"driver": driver}, "columnKind": "unicodeCodePoints", "results": results}],
    }


def _as_plain_text(message: str) -> str:
    """SARIF reads `[text](target)` in a message as a link."""
    return message.replace("[", "\\[").replace("]", "\\]") if "](" in message else message


def github_annotation(found: Diagnostic) -> str:
    """A workflow command, escaped so that no text in a skill can start another."""

    def data(text: str) -> str:
        return text.replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")

    file = data(found.path).replace(":", "%3A").replace(",", "%2C")
    level = "notice" if found.severity == "note" else found.severity
    message = data(f"{found.message}\n{found.fix}")
    return f"::{level} file={file},line={found.line},col={found.column},title={found.code}::{message}"
