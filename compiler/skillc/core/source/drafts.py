"""Reads one skill, with nothing of any other: its files, its templates and its entry."""

import posixpath
from typing import TYPE_CHECKING, Any, NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, thaw
from skillc.base.errors import Refusal
from skillc.base.paths import (
    CONTRACT,
    ENTRY,
    ENTRY_TEMPLATE,
    SERVICE_FILES,
    SIDECAR,
    basename,
    is_skill_name,
    join,
)
from skillc.base.text import for_yaml
from skillc.core.formats.frontmatter import split, with_frontmatter
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.text import check_size
from skillc.core.queries.query import outlined
from skillc.core.source import rules
from skillc.core.source.documents import LinkRow, entry_reader, read_companion
from skillc.core.source.records import YamlLoader, record_reader
from skillc.core.trees.tree import File, Tree

if TYPE_CHECKING:
    from skillc.core.source.model import Record
    from skillc.core.source.rendering import Rendered


_RECORDS = {CONTRACT: record_reader("contract"), SIDECAR: record_reader("sidecar")}
RESERVED_NAMES = ("synced",)  # Claude Code keeps its own folder of this name


class Unlinked(NamedTuple):
    """A skill for one target, before its links are followed."""

    frontmatter: Record
    lines: dict[str, int]
    files: dict[str, File]
    links: dict[str, list[LinkRow]]  # of each Markdown file that has any
    features: tuple[str, ...]


class Draft(NamedTuple):
    name: str
    folder: str
    entry: str
    contract: Record
    sidecar: Record
    sources: dict[str, str]
    partials: tuple[str, ...]
    forms: dict[str, Unlinked]


class Read(NamedTuple):
    draft: Draft | None  # None if it has an error
    diagnostics: list[Diagnostic]


class Context(NamedTuple):
    """What a skill needs to know of its library."""

    in_place: bool
    root_name: str
    sources: tuple[str, ...]  # where `_shared/` is looked for
    variables: Record  # for templates; empty for a skill that can have none


def _outline(read: Read) -> object:
    """All but the text of its files, and the places of its links."""
    if read.draft is None:
        return read
    forms = {
        target: form._replace(
            files={path: File("", 0, file.executable, file.source) for path, file in form.files.items()},
            links={path: [(*row[:3], 0, 0) for row in rows] for path, rows in form.links.items()},
        )
        for target, form in read.draft.forms.items()
    }
    return read.draft._replace(forms=forms), read.diagnostics


@outlined(_outline)
def read_skill(tree: Tree, folder: str, sources: dict[str, str], context: tuple[Any, ...]) -> Read:
    """`sources` has the real path of each file in the skill; `context` is a `Context`'s fields."""
    records, (in_place, root_name, roots, variables) = YamlLoader(tree), context
    own = read_files(tree, sources)
    contract, name = _record(records, own, CONTRACT), basename(folder) or root_name
    rendered = {}
    if variables and not in_place and (templates := _templates(records, folder, own, contract)):
        from skillc.core.source.rendering import render_templates

        rendered = render_templates(tree, templates, folder, own, roots, variables, name, contract)
    try:
        draft = _draft(records, folder, name, sources, own, contract, rendered)
    except Refusal as refusal:
        return Read(None, [*records.diagnostics, *refusal.diagnostics])
    if in_place and draft.forms[""].files[ENTRY] != own[ENTRY]:
        message = "some hosts cannot read this frontmatter as it is written"
        records.add(rules.NEEDS_REPAIR.at(draft.entry, message))
    return Read(draft, records.diagnostics)


@outlined(_outline)
def read_shared(tree: Tree, folder: str, sources: dict[str, str]) -> Read:
    """The shared files, in the shape of a skill."""
    records, files = YamlLoader(tree), read_files(tree, sources)
    form = Unlinked({}, {}, files, _companion_links(records, files), ())
    return Read(Draft("", folder, "", {}, {}, sources, (), {"": form}), records.diagnostics)


def read_files(tree: Tree, *groups: dict[str, str]) -> dict[str, File]:
    """Digest and parse the files of some skills in one pass. It returns those of the last."""
    entry = entry_reader(tree.memo)
    readers = {
        real: entry
        if path == ENTRY
        else read_companion
        if path.endswith(MARKDOWN_SUFFIXES)
        else _RECORDS.get(path)
        for sources in groups
        for path, real in sources.items()
    }
    files = tree.files(readers, {path: reader for path, reader in readers.items() if reader})
    for file in files.values():
        if file.size > limits.FILE_BYTES:
            check_size(file.size, limits.FILE_BYTES, file.source)
    return {path: files[real] for path, real in groups[-1].items()}


def _companion_links(records: YamlLoader, files: dict[str, File]) -> dict[str, list[LinkRow]]:
    found = {}
    for path, file in files.items():
        if path != ENTRY and path.endswith(MARKDOWN_SUFFIXES) and file.size <= limits.MARKDOWN_BYTES:
            rows, conflict = records.tree.parsed(file, read_companion)
            check_merged(records, file, conflict)
            if rows:
                found[path] = rows
    return found


def _record(records: YamlLoader, own: dict[str, File], name: str) -> Record:
    return (records.parse(own[name], _RECORDS[name]) or {}) if name in own else {}


def _templates(records: YamlLoader, folder: str, own: dict[str, File], contract: Record) -> dict[str, str]:
    """Each rendered path, to the template that it comes from."""
    found = {ENTRY: ENTRY_TEMPLATE} if ENTRY_TEMPLATE in own else {}
    for number, written in enumerate(contract.get("templates", ())):
        path = posixpath.normpath(written)
        path = path if path in own else f"{path}.j2"
        if path in own:
            found[path.removesuffix(".j2")] = path
        else:
            message = f'the skill has no file "{written}"'
            records.report(rules.MISSING_FILE, join(folder, CONTRACT), ("templates", number), message)
    for output, path in found.items():
        if output != path and output in own:
            message = f"{output} and {path} would both become {output}"
            records.add(rules.ENTRY.at(join(folder, path), message, fix="Keep one of the two."))
    return found


def _draft(
    records: YamlLoader,
    folder: str,
    name: str,
    sources: dict[str, str],
    own: dict[str, File],
    contract: Record,
    rendered: dict[str, Rendered],
) -> Draft:
    if problems := [problem for result in rendered.values() for problem in result.diagnostics]:
        raise Refusal(*problems)
    if "skill.contract.yml" in own:
        fix = f"Rename it to {CONTRACT}."
        raise Refusal(
            rules.ENTRY.at(f"{folder}/skill.contract.yml", f"contracts are read from {CONTRACT}", fix=fix)
        )
    files = {path: file for path, file in own.items() if path != CONTRACT} if CONTRACT in own else own
    by_target = {"": files}
    if rendered:
        files = {path: file for path, file in files.items() if path.removesuffix(".j2") not in rendered}
        targets = next(iter(rendered.values())).by_target
        every = {
            target: files | {out: r.by_target[target] for out, r in rendered.items()} for target in targets
        }
        by_target = {"": every["plugin"]} | {t: some for t, some in every.items() if some != every["plugin"]}
    if not own.keys().isdisjoint(SERVICE_FILES):
        from skillc.core.source.services import with_service_files

        by_target = {target: with_service_files(records, folder, some) for target, some in by_target.items()}
    forms = {target: _unlinked(records, folder, name, some) for target, some in by_target.items()}
    first = forms[""]
    entry = first.files[ENTRY].source if ENTRY not in own else join(folder, ENTRY)
    if len(forms) > 1 and len({form.frontmatter["name"] for form in forms.values()}) > 1:
        raise Refusal(rules.NAME.at(entry, "the name depends on the target", fix="Use one name for all."))
    partials = tuple(sorted({path for result in rendered.values() for path in result.partials}))
    sidecar = _record(records, first.files, SIDECAR)
    return Draft(first.frontmatter["name"], folder, entry, contract, sidecar, sources, partials, forms)


def _unlinked(records: YamlLoader, folder: str, folder_name: str, files: dict[str, File]) -> Unlinked:
    if ENTRY not in files:
        raise Refusal  # its symlink was refused
    tree, file = records.tree, files[ENTRY]
    check_size(file.size, limits.MARKDOWN_BYTES, file.source)
    parsed, problems = tree.parsed(file, entry_reader(tree.memo))
    if problems:
        raise Refusal(*thaw(problems, file.source))
    frontmatter, lines, repaired, links, features, conflict = parsed
    check_merged(records, file, conflict)
    name, line = frontmatter.get("name"), lines.get("name", 1)
    unnamed = "name" not in frontmatter
    if unnamed:
        name, frontmatter = folder_name, {"name": folder_name, **frontmatter}
    if not isinstance(name, str) or not is_skill_name(name) or name in RESERVED_NAMES:
        why = "is reserved by Claude Code" if name in RESERVED_NAMES else "is not a legal skill name"
        raise Refusal(rules.NAME.at(file.source, f'"{name or ""}" {why}', line))
    if name != folder_name and folder_name:
        place = join(folder, basename(file.source))  # not where a symlink leads, which may be right
        records.add(rules.NAME_MISMATCH.at(place, f'"{name}" is in the folder "{folder_name}"', line))
    if (length := len(frontmatter["description"].strip())) > limits.DESCRIPTION_CHARACTERS:
        message = f"the description has {length:,} characters"
        records.add(rules.LONG_DESCRIPTION.at(file.source, message, lines["description"]))
    if unnamed or repaired is not None:
        files = files | {ENTRY: repaired_entry(tree, file, repaired, name if unnamed else "")}
    every = ({ENTRY: links} if links else {}) | _companion_links(records, files)
    return Unlinked(frontmatter, lines, files, every, features)


def check_merged(records: YamlLoader, file: File, conflict_line: int) -> None:
    if conflict_line and records.tree.unmerged(file.source):
        records.add(rules.MERGE_CONFLICT.at(file.source, "this file has conflict markers", conflict_line))


def repaired_entry(tree: Tree, file: File, yaml: str | None, missing_name: str) -> File:
    def repair() -> bytes:
        content = tree.content(file)
        start, end, _ = split(content)
        text = content[start:end].decode().replace("\r\n", "\n") if yaml is None else yaml
        indent = text[: len(text) - len(text.lstrip(" "))]
        return with_frontmatter(
            content, f"{indent}name: {for_yaml(missing_name)}\n{text}" if missing_name else text
        )

    return tree.derived(file, ("repaired", missing_name), repair)
