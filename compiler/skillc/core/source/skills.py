"""Turns scanned folders into skills: reads their files, renders templates and checks each entry."""

import posixpath
from collections.abc import Mapping
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import thaw
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY, ENTRY_TEMPLATE, SIDECAR, basename, is_skill_name, join
from skillc.base.text import for_yaml
from skillc.core.formats.frontmatter import split, with_frontmatter
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.formats.text import check_size
from skillc.core.source import rules
from skillc.core.source.documents import LinkRow, read_companion, read_entry
from skillc.core.source.model import Record, Settings
from skillc.core.source.owners import Owner
from skillc.core.source.records import YamlLoader, record_reader
from skillc.core.source.rendering import Job, Rendered, render_all, template_variables
from skillc.core.source.scan import Scan
from skillc.core.source.walk import SERVICE_FILES
from skillc.core.trees.tree import File, Reader, Tree

LONGEST_DESCRIPTION = 1024

_RECORDS = {CONTRACT: record_reader("contract"), SIDECAR: record_reader("sidecar")}
RESERVED_NAMES = ("synced",)  # Claude Code keeps its own folder of this name


class Unlinked(NamedTuple):
    """A skill for one target, before its links are followed."""

    frontmatter: Record
    lines: dict[str, int]
    files: dict[str, File]
    entry_links: list[LinkRow]
    features: tuple[str, ...]


class Draft(NamedTuple):
    name: str
    folder: str
    entry: str
    contract: Record
    sidecar: Record
    sources: dict[str, str]
    partials: tuple[str, ...]
    forms: dict[str, Unlinked]  # "" first, then each target that differs from it


class Drafts(NamedTuple):
    skills: dict[str, Draft]
    shared: dict[str, File]
    broken: set[str]  # likely names of the skills that were refused, so that mentions of them pass


def read_skills(
    records: YamlLoader, found: Scan, settings: Settings, owners: Mapping[str, Owner] | None = None
) -> Drafts:
    """`owners` has, by folder, what tells skills of one name apart. Without it, a name is for one skill."""
    tree = records.tree
    files = _read_files(records, found)
    if any(name in own for own in found.skills.values() for name in SERVICE_FILES):
        from skillc.core.source.services import find_services

        find_services(records, found)  # reports a code that two skills declare
    shared = {path: files[real] for path, real in found.shared.items()}
    owned = {
        folder: {p: files[real] for p, real in sources.items()} for folder, sources in found.skills.items()
    }
    contracts = {folder: _record(records, own, CONTRACT) for folder, own in owned.items()}
    jobs = {
        (folder, output): Job(
            own[path],
            folder,
            own,
            template_variables(settings, basename(folder) or found.root_name, contract),
            _reader(output),
        )
        for folder, own in owned.items()
        if ((contract := contracts[folder]) or ENTRY_TEMPLATE in own) and not settings.in_place
        for output, path in _templates(records, folder, own, contract).items()
    }
    rendered: dict[str, dict[str, Rendered]] = {}
    for (folder, output), result in zip(jobs, render_all(tree, list(jobs.values()), shared), strict=True):
        rendered.setdefault(folder, {})[output] = result
    drafts, by_name = Drafts({}, shared, set()), dict[str, list[Draft]]()
    for folder, own in owned.items():
        try:
            draft = _draft(records, folder, own, contracts[folder], found, rendered.get(folder, {}))
        except Refusal as refusal:
            records.diagnostics += refusal.diagnostics
            drafts.broken.add(basename(folder))
            continue
        by_name.setdefault(draft.name, []).append(draft)
        if settings.in_place and draft.forms[""].files[ENTRY] != own[ENTRY]:
            message = "some hosts cannot read this frontmatter as it is written"
            records.add(rules.NEEDS_REPAIR.at(draft.entry, message))
    for name, rivals in by_name.items():
        public = [one for one in rivals if owners and not owners[one.folder].internal]
        for draft in rivals:
            if owners and len(rivals) > 1 and public != [draft]:
                draft = draft._replace(name=f"{owners[draft.folder].label}:{name}")
            if (other := drafts.skills.setdefault(draft.name, draft)) is not draft:
                line = draft.forms[""].lines.get("name", 1)
                records.add(
                    rules.DUPLICATE_ID.at(draft.entry, f'"{name}" is also the name of {other.folder}', line)
                )
    return drafts._replace(skills=dict(sorted(drafts.skills.items())))


def _reader(path: str) -> Reader | None:
    if path.endswith(MARKDOWN_SUFFIXES):
        return read_entry if path == ENTRY else read_companion
    return _RECORDS.get(path)


def _read_files(records: YamlLoader, found: Scan) -> dict[str, File]:
    readers = {
        real: _reader(path) for own in (found.shared, *found.skills.values()) for path, real in own.items()
    }
    files = records.tree.files(readers, {path: reader for path, reader in readers.items() if reader})
    for file in files.values():
        if file.size > limits.FILE_BYTES:
            check_size(file.size, limits.FILE_BYTES, file.source)
    return files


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
    own: dict[str, File],
    contract: Record,
    found: Scan,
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
    forms = {
        target: _unlinked(records, folder, basename(folder) or found.root_name, some)
        for target, some in by_target.items()
    }
    first = forms[""]
    entry = first.files[ENTRY].source if ENTRY not in own else join(folder, ENTRY)
    if len(forms) > 1 and len({form.frontmatter["name"] for form in forms.values()}) > 1:
        raise Refusal(rules.NAME.at(entry, "the name depends on the target", fix="Use one name for all."))
    partials = tuple(sorted({path for result in rendered.values() for path in result.partials}))
    sidecar = _record(records, first.files, SIDECAR)
    return Draft(
        first.frontmatter["name"], folder, entry, contract, sidecar, found.skills[folder], partials, forms
    )


def _unlinked(records: YamlLoader, folder: str, folder_name: str, files: dict[str, File]) -> Unlinked:
    if ENTRY not in files:
        raise Refusal  # its symlink was refused
    tree, file = records.tree, files[ENTRY]
    check_size(file.size, limits.MARKDOWN_BYTES, file.source)
    parsed, problems = tree.parsed(file, read_entry)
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
    if (length := len(frontmatter["description"].strip())) > LONGEST_DESCRIPTION:
        message = f"the description has {length:,} characters"
        records.add(rules.LONG_DESCRIPTION.at(file.source, message, lines["description"]))
    if unnamed or repaired is not None:
        files = files | {ENTRY: repaired_entry(tree, file, repaired, name if unnamed else "")}
    return Unlinked(frontmatter, lines, files, links, features)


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
