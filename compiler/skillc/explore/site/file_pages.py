"""What the page of one file shows, and how a skill or plugin lists its files."""

import json
from typing import Any

from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, parent
from skillc.core.formats.frontmatter import split
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.yaml import parse_yaml
from skillc.core.source.model import Record
from skillc.core.trees.tree import File
from skillc.explore.site.catalog import Catalog, folder_anchor
from skillc.explore.site.files import LARGEST_TEXT, suffix_of
from skillc.explore.site.links import Links
from skillc.explore.site.markup import render


def file_context(catalog: Catalog, owner: str, path: str) -> Record:
    file, links = catalog.files[owner][path], Links(catalog, owner, path)
    context: Record = {
        "owner": catalog.cards[owner],
        "path": path,
        "file": file,
        "picture": links.picture(owner, path),
        "download": catalog.copy_url(owner, path),
        "language": suffix_of(path)[1:],
        **dict.fromkeys(("fields", "body", "text")),
    }
    if not catalog.is_text(path, file) or file.size > LARGEST_TEXT:
        return context
    content = catalog.library.tree.content(file)
    if not path.endswith(MARKDOWN_SUFFIXES):
        return context | {"text": content.decode("utf-8-sig", "replace")}
    fields, body = _frontmatter(content)
    return context | {"fields": fields, "body": render(body.decode("utf-8-sig", "replace"), links)}


def file_list(catalog: Catalog, owner: str) -> list[tuple[str, str, list[tuple[str, File, str]]]]:
    """Each folder and its anchor, with the path, file and address of what is directly in it."""
    files = catalog.files[owner]
    folders: dict[str, list[tuple[str, File, str]]] = {}
    for path in sorted(files, key=lambda path: (parent(path), path)):
        is_entry = path == ENTRY and owner in catalog.skills
        url = catalog.text_url(owner) if is_entry else catalog.file_url(owner, path)
        folders.setdefault(parent(path), []).append((path, files[path], url))
    return [(folder, folder_anchor(folder, [rows[0][0]]), rows) for folder, rows in folders.items()]


def _frontmatter(content: bytes) -> tuple[dict[str, str], bytes]:
    """Its fields, and the body. What is no mapping is not frontmatter, but text between two rules."""
    try:
        start, end, body = split(content)
        text = content[start:end].decode(errors="replace")
    except Refusal:
        return {}, content
    try:
        data = parse_yaml(text).data
    except Refusal:
        is_meant = text.partition(":")[0].replace("-", "_").isidentifier()
        return ({"frontmatter": text}, content[body:]) if is_meant else ({}, content)
    if not isinstance(data, dict):
        return {}, content
    return {str(key): as_text(value) for key, value in data.items()}, content[body:]


def as_text(value: Any) -> str:
    if isinstance(value, list) and all(isinstance(one, str) for one in value):
        return ", ".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)
