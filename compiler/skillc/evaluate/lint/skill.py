"""Every check that needs only one skill."""

from collections.abc import Iterable, Iterator
from typing import Any

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic, freeze
from skillc.base.errors import Refusal
from skillc.base.paths import CONTRACT, ENTRY
from skillc.core.formats.frontmatter import split
from skillc.core.queries.query import query
from skillc.core.source.documents import read_entry
from skillc.core.source.model import Record, Skill
from skillc.core.source.records import YamlLoader
from skillc.core.trees.tree import File, Tree
from skillc.evaluate.lint import rules, safety, spec, starting, wording
from skillc.evaluate.lint.comments import find_comments
from skillc.evaluate.lint.files import check_case, check_named_paths, check_orphans
from skillc.evaluate.lint.policy import check_policy
from skillc.evaluate.lint.search import Text, search

Checked = tuple[list[tuple[object, ...]], list[tuple[Any, ...]]]  # diagnostics and comments


_SEARCHES = (*safety.SEARCHES, *wording.SEARCHES, starting.INLINE_COMMAND)
_ANYWHERE = {one.code for one in (rules.SECRET, rules.PRIVATE_KEY, rules.POSSIBLE_SECRET, rules.CRLF_SHEBANG)}


class _Scanner:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.found: list[Diagnostic] = []
        self.comments: list[tuple[Any, ...]] = []

    def scan(self, file: File, *, reaches_agent: bool, is_entry: bool = False) -> Text:
        """What no agent is given, such as an evaluation with an attack in it, is spared most rules."""
        if file.size > limits.SCANNED_BYTES:
            self.found.append(rules.NOT_SCANNED.at(file.source, "the file is too large to search"))
            return Text(b"", file.source)
        if file.is_pointer:
            fix = "Run `git lfs pull`."
            self.found.append(rules.NOT_SCANNED.at(file.source, "this is only a Git LFS pointer", fix=fix))
            return Text(b"", file.source)
        content = self.tree.content(file)
        text = Text(content, file.source, _body_start(content) if is_entry else None)
        self.found += (found for found in search(text, _SEARCHES) if reaches_agent or found.code in _ANYWHERE)
        self.comments += map(tuple, find_comments(text))
        return text

    def scan_derived(self, content: bytes, source: str, line: int = 1) -> None:
        """Text that stands in no file as it is: a template's result, or a value with escapes."""
        known = {(found.code, found.message) for found in self.found}
        for found in search(Text(content, source), _SEARCHES):
            if (found.code, found.message) not in known:
                self.found.append(found._replace(line=line, column=1))

    def result(self) -> Checked:
        return freeze(self.found), self.comments


@query
def check_file(tree: Tree, path: str, reaches_agent: bool, is_prompt: bool = False) -> Checked:
    """A file that belongs to no valid skill. A command or subagent is a prompt, as a SKILL.md is."""
    scanner = _Scanner(tree)
    scanner.scan(tree.file(path), reaches_agent=reaches_agent, is_entry=is_prompt)
    return scanner.result()


def source_paths(skill: Skill) -> list[str]:
    """Its own files, then the shared files and partials that it uses."""
    paths = dict.fromkeys(skill.sources.values())
    for content in (skill.content, *skill.variants.values()):
        paths |= dict.fromkeys((*(file.source for file in content.files.values()), *content.inputs))
    return list(paths)


@query
def check_skill(tree: Tree, _: str, skill: Skill, settings: Record) -> Checked:
    """`settings` has the house rules."""
    files, scanner = tree.files(source_paths(skill)), _Scanner(tree)
    built, entry = skill.content.files, skill.content.files[ENTRY].source
    is_written = ENTRY in skill.sources or entry.endswith(".j2")  # and not made from a service tree
    given = {file.source for file in built.values()} | {*skill.content.inputs, skill.sources.get(CONTRACT)}
    withheld = {real for real in skill.sources.values() if real not in given}
    texts = {
        path: scanner.scan(
            files[path], reaches_agent=path not in withheld, is_entry=is_written and path == entry
        )
        for path in source_paths(skill)
    }
    contract = skill.sources.get(CONTRACT)
    # A contract's negative triggers may quote an attack.
    scanner.found = [f for f in scanner.found if f.path != contract or f.code != rules.OVERRIDE.code]
    for file in _rendered(skill):
        scanner.scan_derived(tree.content(file), file.source)
    found = scanner.found
    if is_written:
        text = texts[entry]
        if b"\\" in text.content[: text.body]:
            scanner.scan_derived(
                skill.description.encode(errors="replace"), entry, skill.lines["description"]
            )
        found += spec.check_keys(skill, settings)
        found += wording.check_description(skill)
        found += wording.check_positionals(skill, text)
        found += (dead := list(check_named_paths(tree, skill, text)))
        found += (one for one in check_case(skill, text) if all(one.line != other.line for other in dead))
        found += check_policy(tree, skill, settings) if settings else ()
    if ENTRY in skill.sources and not _is_template(skill, ENTRY):
        content = tree.content(files[entry]) if built[ENTRY].content else texts[entry].content
        found += spec.check_source(skill, content, tree.parsed(files[entry], read_entry)[0])
    if len(built) > 1:
        found += check_orphans(skill, {path: texts[file.source] for path, file in built.items()})
    if skill.contract:
        from skillc.evaluate.lint.permissions import check_permissions

        records = YamlLoader(tree)
        check_permissions(skill, records)
        found += records.diagnostics
    return scanner.result()


def _is_template(skill: Skill, path: str) -> bool:
    return path in skill.contract.get("templates", ())


def _rendered(skill: Skill) -> Iterable[File]:
    def every() -> Iterator[File]:
        for content in (skill.content, *skill.variants.values()):
            for path, file in content.files.items():
                if file.content is not None and (file.source.endswith(".j2") or _is_template(skill, path)):
                    yield file

    return dict.fromkeys(every())


def _body_start(content: bytes) -> int:
    content = content.removeprefix(b"\xef\xbb\xbf")
    try:
        return split(content)[2]
    except Refusal:
        return 0  # a template may make its frontmatter
