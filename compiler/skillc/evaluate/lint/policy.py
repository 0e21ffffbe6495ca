"""House rules. Each is off until skillc.yaml asks for it."""

import re
from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import CONTRACT, ENTRY, SIDECAR, ancestors, parent
from skillc.core.formats.frontmatter import split
from skillc.core.source.model import Record, Skill
from skillc.core.trees.tree import Tree
from skillc.evaluate.lint import rules


def check_policy(tree: Tree, skill: Skill, settings: Record) -> Iterator[Diagnostic]:
    yield from _contract(skill, settings.get("requireContract", False))
    if "maxFileBytes" in settings or "suffixes" in settings:
        yield from _files(skill, settings)
    if not settings.keys().isdisjoint(("requiredSections", "maxBodyLines", "maxBodyBytes")):
        content = tree.content(skill.content.files[ENTRY]).replace(b"\r\n", b"\n")
        yield from _body(skill, content[split(content)[2] :], settings)


def _contract(skill: Skill, required: bool | list[str]) -> Iterator[Diagnostic]:
    if required and CONTRACT not in skill.sources:
        yield rules.POLICY_CONTRACT.at(skill.entry, f"the skill has no {CONTRACT}")
    elif isinstance(required, list):
        for field in (field for field in required if field not in skill.contract):
            yield rules.POLICY_CONTRACT.at(skill.contract_path, f"the contract has no `{field}`")


def _files(skill: Skill, settings: Record) -> Iterator[Diagnostic]:
    most = settings.get("maxFileBytes")
    by_folder = {
        folder.strip("/").removeprefix("./"): tuple("." + suffix.lower().lstrip("*.") for suffix in suffixes)
        for folder, suffixes in settings.get("suffixes", {}).items()
    }
    for path, file in skill.content.files.items():
        if most is not None and file.size > most:
            yield rules.POLICY_SIZE.at(file.source, f"the file has {file.size:,} bytes; the most is {most:,}")
        folder = next((f for f in (ancestors(path) if parent(path) else ["."]) if f in by_folder), None)
        if folder and path not in (ENTRY, SIDECAR) and not path.lower().endswith(by_folder[folder]):
            allowed = ", ".join(by_folder[folder]) or "no files"
            yield rules.POLICY_SUFFIX.at(file.source, f'"{path}" is in {folder}/, which takes {allowed}')


def _body(skill: Skill, body: bytes, settings: Record) -> Iterator[Diagnostic]:
    for key, size, unit in (
        ("maxBodyLines", len(body.splitlines()), "lines"),
        ("maxBodyBytes", len(body), "bytes"),
    ):
        if size > settings.get(key, size):
            yield rules.POLICY_SIZE.at(
                skill.entry, f"the body has {size:,} {unit}; the most is {settings[key]:,}"
            )
    if required := settings.get("requiredSections"):
        headings = _headings(body.decode())
        for section in required:
            title = section.lstrip("#")
            level, title = len(section) - len(title), _plain(title)
            if not any(title == has and level in (0, its_level) for its_level, has in headings):
                yield rules.POLICY_SECTION.at(skill.entry, f'the body has no section "{section}"')


def _headings(body: str) -> list[tuple[int, str]]:
    """As a renderer finds them, so that one in a code block or a comment does not count."""
    import html

    import pyromark

    page = re.sub(r"(?s)<!--.*?(?:-->|\Z)", "", pyromark.html(body))
    found = re.findall(r"<h([1-6])>(.{0,1000}?)</h\1>", page)
    return [(int(level), _plain(html.unescape(re.sub(r"<[^<>]*>", "", title)))) for level, title in found]


def _plain(title: str) -> str:
    return " ".join(title.split()).rstrip(":").casefold()
