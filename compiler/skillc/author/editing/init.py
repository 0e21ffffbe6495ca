"""`init`: the files that a library starts with. One that exists is kept as it is."""

import os
import sys
from typing import NamedTuple

from skillc.author.editing import gitfiles
from skillc.author.editing.boilerplate import install_schemas, render, schema_line
from skillc.author.editing.ci_source import own_wheel, stated_source
from skillc.author.editing.layout import Layout, find_layout
from skillc.author.editing.names import check_name, slug
from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import UsageError
from skillc.base.paths import CONFIG, ENTRY, SOURCE, is_within
from skillc.core.engine.build import FAIL_CHECK
from skillc.core.engine.compile import compile_tree
from skillc.core.engine.edit_set import EditSet
from skillc.core.engine.transaction import commit
from skillc.core.engine.workspace import library_below, wrong_folder
from skillc.core.git.checkout import Checkout, hooks_folder
from skillc.core.source.loader import can_be_known
from skillc.core.source.model import Library
from skillc.core.source.plugins import read_version_file, stated_versions
from skillc.core.source.records import YamlLoader
from skillc.core.source.settings import load_settings
from skillc.core.trees.git_tree import require_checkout
from skillc.core.trees.tree import FILE
from skillc.core.trees.work import WorkTree

CREATED, EXTENDED, KEPT = "created", "extended", "kept"

_VERSION_FILES = ("package.json", "pyproject.toml", "Cargo.toml", "CITATION.cff", "VERSION")
_MAKEFILES = ("GNUmakefile", "makefile", "Makefile")


class InitFile(NamedTuple):
    path: str
    action: str
    note: str = ""


class InitOptions(NamedTuple):
    name: str | None = None
    github: bool = False
    install_from: str | None = None
    hook: bool = False


class _Extra(NamedTuple):
    """A file of the repository's, which can be outside the library's folder."""

    absolute: str
    content: bytes
    if_kept: str = ""
    mode: int = 0o666


class Adopted(NamedTuple):
    """What `init` found in a repository that has skills."""

    library: Library
    passed_over: dict[str, str]
    known: list[Diagnostic]


def _adopt(edit_set: EditSet, layout: Layout, name: str | None) -> Adopted:
    """Write settings under which the repository builds as it is. What is wrong today is a known issue."""
    known: list[Diagnostic] = []
    main = next((one for one in layout.plugins if not one.folder), None)
    versions = {version for _, version in stated_versions(main)} if main else set()
    files = (read_version_file(YamlLoader(edit_set.work), {"path": path}, None) for path in _VERSION_FILES)
    carriers = [one.path for one in files if one and one.data["version"] in versions]
    while True:
        given = {"sources": layout.sources, "name": name, "version_files": carriers, "known": known}
        edit_set.write(CONFIG, render("in-place.yaml", schema=schema_line(CONFIG, "settings"), **given))
        library, plan, diagnostics = compile_tree(edit_set)
        found = [one for one in diagnostics if one.severity == "error" or one.code in FAIL_CHECK]
        found += [reason for edit in plan.edits.values() for reason in edit.reasons] if plan else []
        if not (new := [one for one in found if can_be_known(one) and one not in known]):
            return Adopted(library, layout.passed_over, known)
        known += new


def start(work: WorkTree, request: InitOptions, *, dry_run: bool) -> tuple[list[InitFile], Adopted | None]:
    if request.name:
        check_name(request.name)
    edit_set, kept, adopted = EditSet(work), [], None
    is_blank = work.kind(CONFIG) == FILE and not work.read(CONFIG).strip()
    if work.kind(CONFIG) and not is_blank:
        _require_sources(work)
        kept.append(InitFile(CONFIG, KEPT, "set `name` in it yourself" if request.name else ""))
    elif work.kind("skillc.yml"):
        raise UsageError(f"settings are read from {CONFIG}; rename skillc.yml first")
    elif not work.kind(SOURCE) and not (layout := find_layout(work)).is_empty:
        adopted = _adopt(edit_set, layout, request.name)
        below = library_below(work.root)
        if below and all(is_within(one.folder, below) for one in adopted.library.skills.values()):
            raise wrong_folder(below)
    else:
        example = slug(os.path.basename(work.root)) or "my-skills"
        schema = schema_line(CONFIG, "settings")
        edit_set.write(CONFIG, render("skillc.yaml", schema=schema, name=request.name, example=example))
    if makefile := next((name for name in _MAKEFILES if name in work.entries("")), None):
        kept.append(InitFile(makefile, KEPT, "its targets can call `skillc build` and `skillc check`"))
    elif not work.kind(ENTRY):  # in a repository that is one skill, it would ship
        edit_set.write("Makefile", render("Makefile"))
    settings = load_settings(YamlLoader(edit_set))
    if not settings.in_place and not work.entries(work.resolve(SOURCE) or SOURCE):
        edit_set.write(f"{SOURCE}/.gitkeep", b"")  # Git stores no empty folder
    gitfiles.mark_generated(edit_set, settings)
    gitfiles.reveal_build(edit_set)
    outcomes = [InitFile(path, EXTENDED if work.kind(path) else CREATED) for path in edit_set.written] + kept
    extras = _workflow(work, request.install_from) if request.github or request.install_from else []
    extras += [_hook(work, require_checkout(work))] if request.hook else []
    if not dry_run:
        commit(edit_set, "init")
        install_schemas(work.root)
    return outcomes + [_create(extra, work.root, dry_run=dry_run) for extra in extras], adopted


def _require_sources(work: WorkTree) -> None:
    """An empty `skill-src/` beside skills that ship would make every check pass, on nothing."""
    if work.kind(SOURCE) or load_settings(YamlLoader(work)).in_place or find_layout(work).is_empty:
        return
    raise UsageError(
        f"{CONFIG} does not list the skills that are here; move it away and run `skillc init` again, "
        f"or move them to {SOURCE}/ with `skillc import .`"
    )


def _create(extra: _Extra, root: str, *, dry_run: bool) -> InitFile:
    path = os.path.relpath(extra.absolute, root).replace(os.sep, "/")
    if os.path.lexists(extra.absolute):
        return InitFile(path, KEPT, extra.if_kept)
    if not dry_run:
        os.makedirs(os.path.dirname(extra.absolute), exist_ok=True)
        with open(
            extra.absolute, "xb", opener=lambda name, flags: os.open(name, flags, extra.mode)
        ) as stream:
            stream.write(extra.content)
    return InitFile(path, CREATED)


def _place(work: WorkTree) -> tuple[str, str]:
    """The repository's top, and the library's folder in it."""
    top = checkout.top if (checkout := work.checkout) else work.root
    return top, work.root[len(top) + 1 :].replace(os.sep, "/")


def _workflow(work: WorkTree, install_from: str | None) -> list[_Extra]:
    top, folder = _place(work)
    if os.path.realpath(f"{top}/.github/workflows") != os.path.join(top, ".github", "workflows"):
        raise UsageError(".github/workflows is behind a symlink, where GitHub would not find a workflow")
    path = f"{top}/.github/workflows/{'-'.join(filter(None, ('skillc', slug(folder))))}.yml"
    source, extras = stated_source(install_from), []
    if source is None and not os.path.lexists(path):
        name, wheel = own_wheel()
        source = f"./.github/skillc/{name}"
        extras.append(_Extra(f"{top}/{source}", wheel))
    if "${{" in f"{folder} {source}":
        raise UsageError("GitHub would read the `${{` in this path as an expression")
    return [_Extra(path, render("workflow.yml", folder=folder, source=source or "").encode()), *extras]


def _hook(work: WorkTree, checkout: Checkout) -> _Extra:
    hooks, folder = hooks_folder(checkout), _place(work)[1] or "."
    if not f"{hooks}{os.sep}".startswith((checkout.top + os.sep, checkout.common_dir + os.sep)):
        raise UsageError(
            f"core.hooksPath is {hooks}, which other repositories may share; "
            "add `skillc check --staged` to its pre-commit hook yourself"
        )
    script = render("pre-commit", folder=folder, python=sys.executable).encode()
    return _Extra(f"{hooks}/pre-commit", script, "it should run `skillc check --staged`", 0o777)
