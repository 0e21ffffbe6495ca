"""Checks that someone outside the library has vouched for exactly this evidence."""

import json
import os
import re
from pathlib import Path

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.core.formats.schema import load_record
from skillc.core.formats.text import decode
from skillc.core.trees.tree import digest_of
from skillc.evaluate.release import rules

_MOST_BYTES = 64 * 1024


def refusal_of(
    path: str | None, trusted: str | None, library_root: str, evidence_root: str
) -> Diagnostic | None:
    """None if the attestation holds."""
    problem = _problem(path, trusted, Path(library_root), evidence_root)
    return rules.ATTESTATION.at(path or "", problem) if problem else None


def _problem(given: str | None, trusted: str | None, library: Path, evidence_root: str) -> str:
    if not given or not trusted:
        return "the attestation is missing: pass both --attestation and --trusted-attestation-sha256"
    path = Path(given)
    if path.is_symlink():
        return "the attestation is a symlink"
    if not path.is_file():
        return "the attestation is missing: there is no such regular file"
    # A way to it that leads through the library counts too, since a commit could redirect that.
    if any(folder.exists() and folder.samefile(library) for folder in _folders_above(path)):
        return "the attestation is inside the library, where the change under review could have written it"
    with path.open("rb") as stream:
        content = stream.read(_MOST_BYTES + 1)
    wanted = trusted.strip().lower().removeprefix("sha256:")
    if not re.fullmatch(r"[0-9a-f]{64}", wanted):
        return "--trusted-attestation-sha256 is malformed: it takes 64 hex digits"
    if len(content) > _MOST_BYTES:
        return f"the attestation is malformed: it is past the limit of {_MOST_BYTES:,} bytes"
    if digest_of(content) != f"sha256:{wanted}":
        return "the attestation is mismatched: its SHA-256 is not the trusted one"
    try:
        stated = json.loads(decode(content))
        if isinstance(stated, dict) and stated.get("attestationVersion", 1) != 1:
            return f"the attestation is of another version: {stated['attestationVersion']!r}, not 1"
        root = load_record(content, "attestation")["evidenceRoot"]
    except (ValueError, RecursionError) as error:
        return f"the attestation is malformed: it is not JSON ({error})"
    except Refusal as refusal:
        return f"the attestation is malformed: {refusal.diagnostics[0].message}"
    return "" if root == evidence_root else f"the attestation is mismatched: it is for other evidence, {root}"


def _folders_above(path: Path) -> list[Path]:
    return [*Path(os.path.abspath(path)).parents, *path.resolve().parents]
