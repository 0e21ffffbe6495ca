"""A category's skill: a short entry file, and an index in each locale."""

from __future__ import annotations

from skillc.base.paths import ENTRY, TAXONOMY
from skillc.base.text import for_markdown
from skillc.emit.generated import entry_file, fitted, summary_line
from skillc.emit.layout import Layout, relative_link
from skillc.emit.words import words
from skillc.source.model import Category, Library, language, localised

PAGE_ENTRIES = 40  # at most about 15 KB, which an agent reads in one call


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
        "3. Open its link and follow that file. Paths in it are relative to its own folder.",
        *(["", f"The index by language: {', '.join(others)}."] if others else []),
    ]
    return entry_file(category.skill_name, describe(library, category), TAXONOMY, body)


def _index(
    library: Library, category: Category, layout: Layout, suffix: str, locale: str, target: str
) -> dict[str, str]:
    say, fallback = words(locale), library.settings.locale
    path = f"references/index{suffix}.md"
    here = layout[category.skill_name].path(path)
    title = f"# {for_markdown(label(library, category, locale))}"
    lines = [title]
    if description := localised(category.data.get("description"), locale, fallback):
        lines += ["", for_markdown(description)]
    for key in ("includes", "excludes", "boundaryExamples"):
        if items := category.data.get(key):
            lines += ["", f"{say[key]}: {for_markdown('; '.join(items))}"]
    entries: list[tuple[str, str, str]] = []  # heading, name, line
    for child in (library.categories[its_id] for its_id in category.children):
        written = library.skills.get(child.skill_name)
        if child.skill_name in layout and not (written and written.manual_only):
            # A hand-written category has something to say; a generated one only points at its index.
            link = relative_link(here, layout[child.skill_name].path(ENTRY if written else path))
            about = localised(child.data.get("description"), locale, fallback)
            line = f"- [{for_markdown(label(library, child, locale))}]({link})"
            entries.append((say["categories"], child.id, f"{line}: {for_markdown(about)}" if about else line))
    for skill in (library.skills[name] for name in category.members):
        if skill.name in layout and not skill.manual_only:
            link = relative_link(here, layout[skill.name].path())
            entries.append((say["skills"], skill.name, summary_line(library, skill, link, locale, target)))
    files: dict[str, str] = {}
    while len(entries) > PAGE_ENTRIES:
        pages, entries = [entries[n : n + PAGE_ENTRIES] for n in range(0, len(entries), PAGE_ENTRIES)], []
        for page in pages:
            name = f"index-{len(files) + 1}{suffix}.md"
            files[f"references/{name}"] = _page([title], page)
            first, last = page[0][1].split()[0], page[-1][1].split()[-1]
            entries.append(
                (
                    say["pages"],
                    f"{first} {last}",
                    f"- [{say['range'].format(first=first, last=last)}]({name})",
                )
            )
    return files | {path: _page(lines if entries else [*lines, "", say["empty"]], entries)}


def _page(head: list[str], entries: list[tuple[str, str, str]]) -> str:
    lines, current = list(head), ""
    for heading, _, line in entries:
        if heading != current:
            lines += ["", f"## {heading}", ""]
            current = heading
        lines.append(line)
    return "\n".join([*lines, ""])
