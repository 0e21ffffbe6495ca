"""Checks a bundle against its manifest. Nothing is read until the whole folder is known to be plain files."""

from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, errors, thaw
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, STATE, basename, join
from skillc.core.formats.rules import LIMIT
from skillc.core.formats.text import check_size
from skillc.core.source.documents import read_entry
from skillc.core.source.model import Record
from skillc.core.trees.tree import FILE, LINK, File, Tree, digest_of
from skillc.ship import records, rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle

_BROWSER_FILES = (".DS_Store", "Thumbs.db", "desktop.ini")


class Checked(NamedTuple):
    manifest: Record  # empty if it could not be read
    files: dict[str, File]  # those that are as the manifest says, and the manifest itself
    diagnostics: list[Diagnostic]


def is_cache(path: str) -> bool:
    """What Python or a file browser leaves in a folder that is in use."""
    *folders, name = path.split("/")
    return name in _BROWSER_FILES or (folders[-1:] == ["__pycache__"] and name.endswith(".pyc"))


def check_folder(tree: Tree, folder: str, locked: Record | None = None) -> Checked:
    """`locked` is the skill's entry in a lock file, which also pins the manifest and so is used instead."""
    try:
        paths = _plain_files(tree, folder)
        manifest = locked or read_bundle_manifest(tree, folder)
    except Refusal as refusal:
        return Checked({}, {}, list(refusal.diagnostics))
    listed, problems, sound = manifest["files"], list[Diagnostic](), {}
    found = tree.files(paths[path] for path in paths if path in listed or path == BUNDLE_MANIFEST)
    executables = {*manifest["executables"]} if "executables" in manifest else None
    for path in sorted({*listed, *paths}):
        place = join(folder, path)
        if place not in found and path in listed:
            problems.append(rules.BUNDLE_MISSING.at(place, "this file is missing"))
        elif place not in found:
            rule = rules.BUNDLE_CACHE if is_cache(path) else rules.BUNDLE_EXTRA
            problems.append(rule.at(place, "this file is extra"))
        elif (file := _sound(tree, found[place], path, manifest, locked is not None)) is None:
            problems.append(rules.BUNDLE_ALTERED.at(place, "this file has been altered"))
        elif executables is None or not tree.tracks_modes or file.executable == (path in executables):
            sound[path] = file if executables is None else file._replace(executable=path in executables)
        else:
            message = f"its mode has changed: it should {'not ' * file.executable}be executable"
            problems.append(rules.BUNDLE_MODE.at(place, message))
    return Checked(manifest, sound, problems)


def read_bundle(tree: Tree, folder: str) -> Bundle:
    """The bundle in a folder. Raises `Refusal` unless it verifies and a host could load it."""
    manifest, files, diagnostics = check_folder(tree, folder)
    if problems := errors(diagnostics):
        raise Refusal(*problems)
    entry = files[ENTRY]
    check_size(entry.size, limits.MARKDOWN_BYTES, entry.source)
    parsed, unreadable = tree.parsed(entry, read_entry)
    if unreadable:
        raise Refusal(*thaw(unreadable, entry.source))
    if parsed[0].get("name") != manifest["name"]:
        message = f'the manifest is for "{manifest["name"]}", and SKILL.md has another name'
        raise Refusal(rules.BUNDLE_MANIFEST.at(join(folder, BUNDLE_MANIFEST), message))
    return Bundle(manifest, files[BUNDLE_MANIFEST].digest, files, parsed[0], tree)


def _plain_files(tree: Tree, folder: str) -> dict[str, str]:
    """Each path in the bundle, to its path in the tree."""
    paths, unsafe = {}, []
    for place, kind in tree.walk(folder):
        path = place[len(folder) :].lstrip("/")
        if path.partition("/")[0] in (".git", STATE):
            continue  # a bundle can be a repository of its own
        if kind != FILE:
            what = "a symlink" if kind == LINK else "not a regular file"
            unsafe.append(rules.BUNDLE_UNSAFE.at(place, f"{basename(place)} is {what}"))
        paths[path] = place
        if len(paths) > limits.SOURCE_ENTRIES:
            raise Refusal(LIMIT.at(folder, f"this is past the limit of {limits.SOURCE_ENTRIES:,} files"))
    if unsafe:
        raise Refusal(*sorted(unsafe))
    return paths


def read_bundle_manifest(tree: Tree, folder: str) -> Record:
    place = join(folder, BUNDLE_MANIFEST)
    if tree.kind(place) != FILE:
        raise Refusal(rules.BUNDLE_MANIFEST.at(place, "there is no manifest"))
    manifest = records.read(tree, tree.file(place), "bundle-manifest", rules.BUNDLE_MANIFEST)
    listed = manifest["files"]
    if BUNDLE_MANIFEST in listed:
        problem = "it lists itself"
    else:
        problem = records.path_problem([BUNDLE_MANIFEST, *listed]) or "it lists no SKILL.md" * (
            ENTRY not in listed
        )
    if problem:
        raise Refusal(rules.BUNDLE_MANIFEST.at(place, problem))
    return manifest


def is_as_listed(tree: Tree, file: File, path: str, listing: Record) -> bool:
    """For an installed file, which Git may have committed or checked out with other line ends."""
    digests = (listing["files"][path], listing.get("lfDigests", {}).get(path))
    if file.digest in digests or file.on_disk in digests:
        return True
    if file.size > limits.MARKDOWN_BYTES or file.is_pointer or b"\0" in (content := tree.raw(file)):
        return False
    with_lf = content.replace(b"\r\n", b"\n")
    return any(digest_of(form) in digests for form in (with_lf, with_lf.replace(b"\n", b"\r\n")))


def _sound(tree: Tree, file: File, path: str, listing: Record, is_installed: bool) -> File | None:
    if exact := _with_digest(tree, file, listing["files"].get(path, file.digest)):
        return exact
    return file if is_installed and is_as_listed(tree, file, path, listing) else None


def _with_digest(tree: Tree, file: File, digest: str) -> File | None:
    """Where Git converts line ends, a file is sound if either its stored or its checked-out bytes are."""
    if digest not in (file.digest, file.on_disk):
        return None
    if not file.on_disk:
        return file
    content = tree.content(file) if digest == file.digest else tree.raw(file)
    return File.of(content, file.source, file.executable)
