"""The repairs to an imported skill that have only one meaning. Each says what it did."""

from collections.abc import Collection

from skillc.author.editing.importing.placement import Item
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY, ENTRY_TEMPLATE, basename
from skillc.core.formats.editing import REMOVE, edit_frontmatter, edit_yaml
from skillc.core.formats.frontmatter import read_frontmatter, with_frontmatter
from skillc.core.formats.schema import load_record
from skillc.core.formats.yaml import Keys
from skillc.core.source.discovery import SAMPLE_ENTRY, Found
from skillc.core.source.documents import read_entry
from skillc.core.trees.tree import File, Tree


def with_fixes(
    tree: Tree, item: Item, found: Found, skills: Collection[str], categories: Collection[str]
) -> dict[str, File]:
    """`skills` and `categories` are those that the library will have."""
    files, notes = dict(found.files), item.fixes
    if found.entry == ENTRY:
        files[ENTRY] = _entry(tree, item, found)
    elif found.entry == ENTRY_TEMPLATE and item.name != found.name:
        content = edit_frontmatter(
            tree.content(file := files[found.entry]), {("name",): item.name}, file.source
        )
        files[found.entry] = changed(file, content)
    if CONTRACT in files:
        files[CONTRACT] = _contract(tree, item, files[CONTRACT], skills, categories)
    for path, file in files.items():
        if basename(path) == SAMPLE_ENTRY != basename(file.source):
            notes.append(f"a {ENTRY} that no host could load is now {path}")
    return files


def changed(file: File, content: bytes) -> File:
    return File.of(content, file.source, file.executable)


def _entry(tree: Tree, item: Item, found: Found) -> File:
    file, stated = found.files[ENTRY], found.frontmatter.get("name")
    if (spelt := basename(file.source)) != ENTRY and spelt.lower() == ENTRY.lower():
        item.fixes.append(f"{spelt} is now {ENTRY}")
    if stated == item.name and tree.parsed(file, read_entry)[0][2] is None:
        return file
    content = tree.written_bytes(file)
    if (repaired := read_frontmatter(content).repaired) is not None:
        content = with_frontmatter(content, repaired)
        item.fixes.append("the frontmatter is repaired, so that every host loads it")
    if stated != item.name:
        content = edit_frontmatter(content, {("name",): item.name}, file.source)
        item.fixes.append(f'"{stated}" is now named "{item.name}"' if stated else "it now states its name")
    return changed(file, content)


def _contract(
    tree: Tree, item: Item, file: File, skills: Collection[str], categories: Collection[str]
) -> File:
    content = tree.written_bytes(file)
    try:
        contract = load_record(content, "contract")
    except Refusal:
        return file  # the trial build reports it
    edits: dict[Keys, object] = {("id",): item.name} if contract.get("id", item.name) != item.name else {}
    dropped = []
    for section, key, known in (
        ("routing", "confusableWith", skills),
        ("taxonomy", "secondaryCategories", categories),
        ("taxonomy", "primaryCategory", categories),
    ):
        value = contract.get(section, {}).get(key, [])
        stated = [value] if isinstance(value, str) else value
        if unknown := [one for one in stated if one not in known]:
            edits[section, key] = [one for one in stated if one in known] or REMOVE
            dropped += unknown
    if dropped:
        item.fixes.append(f"its contract no longer names {', '.join(dropped)}, which the library lacks")
    return changed(file, edit_yaml(content, edits, file.source)) if edits else file
