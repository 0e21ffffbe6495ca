"""Turns a service manifest, or a registry file that holds several, into skill folders."""

import json
from typing import Any

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import Refusal
from skillc.core.formats.text import check_size, decode
from skillc.core.formats.yaml import Document, Keys, parse_yaml
from skillc.core.service import rules
from skillc.core.service.manifest import load_service

MANIFEST_SUFFIXES = (".json", ".yaml", ".yml")


def service_skills(content: bytes, path: str) -> dict[str, dict[str, bytes]]:
    """Skill name to its files. Raises `Refusal` with the problems of every manifest in the file."""
    try:
        check_size(len(content), limits.YAML_BYTES)
        document = parse_yaml(decode(content))
    except Refusal as refusal:
        raise Refusal(*(found.moved(path) for found in refusal.diagnostics)) from None
    if isinstance(document.data, dict) and "service" in document.data:
        name = "skill.service.json" if path.lower().endswith(".json") else "skill.service.yaml"
        return {load_service(content, path)["code"]: {name: content}}
    skills: dict[str, dict[str, bytes]] = {}
    problems: list[Diagnostic] = []
    for keys, manifest in _registered(document, path):
        line, column = document.locate(keys)
        written = (json.dumps(manifest, indent=2, ensure_ascii=False) + "\n").encode()
        try:
            code = load_service(written, path)["code"]
        except Refusal as refusal:
            problems += [found._replace(line=line, column=column) for found in refusal.diagnostics]
            continue
        if code in skills:
            problems.append(rules.SERVICE.at(path, f'the service "{code}" is listed twice', line, column))
        skills[code] = {"skill.service.json": written}
    if problems:
        raise Refusal(*problems)
    return skills


def _registered(document: Document, path: str) -> list[tuple[Keys, Any]]:
    """`services` is a list or a mapping, of manifests or of records that keep one under `manifest`."""
    keys: Keys = ("services",) if isinstance(document.data, dict) else ()
    listed = document.data.get("services") if keys else document.data
    if not listed or not isinstance(listed, dict | list):
        fix = "A manifest has a `service` key; a registry file lists manifests under `services`."
        raise Refusal(rules.SERVICE.at(path, "this file holds no service manifest", fix=fix))
    items = listed.items() if isinstance(listed, dict) else enumerate(listed)
    return [
        ((*keys, key), item.get("manifest", item) if isinstance(item, dict) else item) for key, item in items
    ]
