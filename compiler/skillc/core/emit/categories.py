"""A category's skill: a short entry file, and an index in each locale."""

from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.paths import ENTRY
from skillc.base.text import for_markdown, shorten
from skillc.core.emit import packs
from skillc.core.emit.generated import LONGEST_TITLE, entry_file, fitted, link_line, summary_line
from skillc.core.emit.layout import Layout, relative_link
from skillc.core.emit.words import words
from skillc.core.source.model import Category, Library, Skill, language, localised

PAGE_BYTES = 12_000  # of entries on one page, which an agent reads in one call


class Entry(NamedTuple):
    heading: str
    names: list[str]  # what it leads to
    line: str


def locales_in_use(library: Library) -> dict[str, str]:
    """Each index's suffix (`.zh`, or nothing for the default) to the locale that fills it."""
    values = [c.data.get(key) for c in library.categories.values() for key in ("label", "description")]
    values += [s.contract.get(key) for s in library.skills.values() for key in ("name", "summary")]
    locales = sorted({locale for value in values if isinstance(value, dict) for locale in value})
    # Lower case for the key, since two spellings of one locale would be one file on macOS.
    suffixes = {locale.lower(): (f".{locale}", locale) for locale in locales}
    for locale in locales:
        suffixes.setdefault(language(locale), (f".{language(locale)}", locale))
    return {"": library.settings.locale, **dict(sorted(suffixes.values()))}


def label(library: Library, category: Category, locale: str) -> str:
    return str(localised(category.data.get("label"), locale, library.settings.locale) or category.id)


def describe(library: Library, category: Category) -> str:
    locale = library.settings.locale
    stated = localised(category.data.get("description"), locale)
    return fitted(stated or f"Finds the right skill for {label(library, category, locale)}.")


def category_files(
    library: Library, category: Category, layout: Layout, locales: dict[str, str], target: str
) -> dict[str, str]:
    files: dict[str, str] = {}
    for suffix, locale in locales.items():
        files |= _index(library, category, layout, suffix, locale, target)
    if category.skill_name not in library.skills:
        files[ENTRY] = _entry(library, category, locales)
    return files


def _entry(library: Library, category: Category, locales: dict[str, str]) -> str:
    others = [f"[{suffix[1:]}](references/index{suffix}.md)" for suffix in locales if suffix]
    body = [
        f"# {for_markdown(label(library, category, library.settings.locale))}",
        "",
        "This skill leads to others; it does no work itself.",
        "",
        "1. Read [the index](references/index.md).",
        "2. Pick the entry that fits the request. If none does, say so and carry on without one.",
        "3. Read the file that it links to, and follow it as a skill. Paths in that file, those of its",
        "   scripts too, are relative to its own folder.",
        *(["", f"The index by language: {', '.join(others)}."] if others else []),
    ]
    return entry_file(category.skill_name, describe(library, category), library.settings.taxonomy, body)


def _index(
    library: Library, category: Category, layout: Layout, suffix: str, locale: str, target: str
) -> dict[str, str]:
    say, path = words(locale), f"references/index{suffix}.md"
    title = f"# {for_markdown(shorten(label(library, category, locale), LONGEST_TITLE))}"
    head = [title]
    if description := localised(category.data.get("description"), locale, library.settings.locale):
        head += ["", for_markdown(fitted(description))]
    for key in ("includes", "excludes", "boundaryExamples"):
        if items := category.data.get(key):
            head += ["", f"{say[key]}: {for_markdown(fitted('; '.join(items)))}"]
    entries = list(_entries(library, category, layout, path, locale, target))
    files: dict[str, str] = {}
    while len(pages := _paged(entries)) > 1:
        entries = []
        for page in pages:
            name = f"index-{len(files) + 1}{suffix}.md"
            files[f"references/{name}"] = _page([title], page)
            names = [one for entry in page for one in entry.names]
            span = say["range"].format(first=names[0], last=names[-1])
            entries.append(Entry(say["pages"], names, f"- [{span}]({name})"))
        # With every name in sight, the model opens one page instead of all of them.
        named = [entry._replace(line=f"{entry.line}: {', '.join(entry.names)}") for entry in entries]
        if len(_paged(named)) == 1:
            entries = named
    return files | {path: _page(head if entries else [*head, "", say["empty"]], entries)}


def _entries(
    library: Library, category: Category, layout: Layout, path: str, locale: str, target: str
) -> Iterator[Entry]:
    say, here = words(locale), layout[category.skill_name].path(path)
    for child in (library.categories[category_id] for category_id in category.children):
        written = library.skills.get(child.skill_name)
        if child.skill_name in layout and not (written and _is_manual(written, target)):
            # A hand-written category has something to say; a generated one only points at its index.
            link = relative_link(here, layout[child.skill_name].path(ENTRY if written else path))
            about = localised(child.data.get("description"), locale, library.settings.locale)
            line = link_line(label(library, child, locale), link, about or "")
            yield Entry(say["categories"], [child.id], line)
    for skill in (library.skills[name] for name in category.members):
        if skill.name in layout and not _is_manual(skill, target):
            link = relative_link(here, layout[skill.name].path())
            yield Entry(say["skills"], [skill.name], summary_line(library, skill, link, locale, target))
    for pack in layout.packs.get(category.id, ()):
        link = relative_link(here, layout[pack.skill_name].path())
        line = link_line(pack.skill_name, link, packs.describe(library, pack, locale))
        yield Entry(say["packs"], [pack.skill_name], line)


def _is_manual(skill: Skill, target: str) -> bool:
    return skill.manual_only or skill.content_for(target).frontmatter.get("disable-model-invocation") is True


def _paged(entries: list[Entry]) -> list[list[Entry]]:
    pages, room = list[list[Entry]](), 0
    for entry in entries:
        size = len(entry.line.encode()) + 1
        if size > room:
            pages.append([])
            room = PAGE_BYTES
        pages[-1].append(entry)
        room -= size
    return pages


def _page(head: list[str], entries: list[Entry]) -> str:
    lines, current = list(head), ""
    for heading, _, line in entries:
        if heading != current:
            lines += ["", f"## {heading}"]
            current = heading
        lines += ["", line]  # Git cannot merge edits to neighbouring lines
    return "\n".join([*lines, ""])
