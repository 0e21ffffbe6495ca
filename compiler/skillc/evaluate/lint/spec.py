"""The Agent Skills specification, where the build is more lenient than it."""

from collections.abc import Iterator
from typing import Any

from skillc.base.diagnostics import Diagnostic
from skillc.base.text import did_you_mean
from skillc.core.formats import rules as format_rules
from skillc.core.formats.frontmatter import split
from skillc.core.formats.yaml import Document, parse_yaml
from skillc.core.source import rules as source_rules
from skillc.core.source.model import Record, Skill
from skillc.evaluate.lint import rules

SPEC_KEYS = ("name", "description", "license", "compatibility", "metadata", "allowed-tools")
HOST_KEYS = (
    *("when_to_use", "argument-hint", "arguments", "disable-model-invocation", "user-invocable"),
    *("disallowed-tools", "model", "effort", "context", "agent", "background", "hooks", "paths", "shell"),
    *("globs", "icon", "color", "displayName", "example"),
)
LONGEST_COMPATIBILITY = 500

# What the reference validator refuses, and so what `lint --spec` reports.
SPEC_CODES = frozenset(
    rule.code
    for rule in (
        *(format_rules.ENCODING, format_rules.LIMIT, format_rules.YAML, format_rules.DUPLICATE_KEY),
        *(format_rules.NO_FRONTMATTER, format_rules.NO_DESCRIPTION, format_rules.COMMENT_CUTS_TEXT),
        *(source_rules.ENTRY, source_rules.NAME, source_rules.NAME_MISMATCH, source_rules.LONG_DESCRIPTION),
        *(rules.NO_NAME, rules.FRAGILE_FRONTMATTER, rules.UNKNOWN_KEY, rules.HOST_KEY, rules.COMPATIBILITY),
        rules.STRICT_YAML,
    )
)


def check_keys(skill: Skill, settings: Record) -> Iterator[Diagnostic]:
    allowed = settings.get("extensionKeys")
    for key, value in skill.frontmatter.items():
        line = skill.lines.get(key, 1)
        if problem := _listing_problem(key, value):
            yield rules.LISTING_FIELD.at(skill.entry, problem, line)
        if key == "compatibility" and isinstance(value, dict | list):
            yield rules.COMPATIBILITY.at(skill.entry, "`compatibility` is not text", line)
        elif key == "compatibility" and len(str(value)) > LONGEST_COMPATIBILITY:
            yield rules.COMPATIBILITY.at(skill.entry, f"`compatibility` has {len(value):,} characters", line)
        elif key in SPEC_KEYS or key in (allowed or ()) or key == "hosts":  # which is skillc's own
            continue
        elif allowed is not None:
            yield rules.POLICY_KEY.at(skill.entry, f'"{key}" is not an allowed key', line)
        elif key in HOST_KEYS:
            yield rules.HOST_KEY.at(skill.entry, f'"{key}" is not in the specification', line)
        else:
            # A house's own key does no harm in any host. A misspelt one loses what it was to say.
            found = rules.UNKNOWN_KEY.at(skill.entry, f'no host reads "{key}"{(meant := _meant(key))}', line)
            yield found if meant else found._replace(severity="note")


def _listing_problem(key: str, value: object) -> str:
    """The keys by which a skill hub lists a skill."""
    if key in ("displayName", "example"):
        is_one_line = isinstance(value, str | int | float) and len(str(value).strip().splitlines()) == 1
        return "" if is_one_line else f"`{key}` is not one line of text"
    if key == "metadata" and isinstance(value, dict) and value.get("type", "read") not in ("read", "write"):
        return "`metadata.type` is neither `read` nor `write`"
    return ""


def _meant(key: str) -> str:
    """Only a near miss: "version" is not a misspelt "description"."""
    alike = (known for known in (*SPEC_KEYS, *HOST_KEYS) if known[:2] == key[:2].lower())
    return did_you_mean(key.lower(), (known for known in alike if abs(len(known) - len(key)) < 3))


def check_source(skill: Skill, content: bytes, parsed: Any) -> Iterator[Diagnostic]:
    """The frontmatter as it was typed, before the build's repairs. `parsed` is from `read_entry`."""
    data, _, repaired = parsed[:3]
    if "name" not in data:
        yield rules.NO_NAME.at(skill.entry, "the frontmatter has no name")
    if repaired is None and all(type(value) is str for value in data.values()):
        return
    start, end, _ = split(content)
    written, first_line = (
        content[start:end].decode().replace("\r\n", "\n"),
        content.count(b"\n", 0, start) + 1,
    )
    if repaired is not None:
        yield _fragile(skill, content[:start], written, repaired, first_line)
    document = parse_yaml(written if repaired is None else repaired, first_line)
    for keys, place in document.places.items():
        if place.style in ("flow", "alias") and repaired is None:
            form = "an alias" if place.style == "alias" else f"`{written[place.start]}...`"
            yield rules.STRICT_YAML.at(skill.entry, f'"{keys[0]}" is written with {form}', place.line)
            break
    for keys in not_text(document):
        message = f"`{'.'.join(keys)}` is not text"
        yield rules.FIELD_TYPE.at(skill.entry, message, *document.locate(keys))


def not_text(document: Document) -> Iterator[tuple[str, ...]]:
    """The keys of values that the specification has as text, and that are something else."""
    data = document.data
    for key in ("license", "allowed-tools"):
        if not isinstance(data.get(key), str | None):
            yield (key,)
    for key, value in data["metadata"].items() if isinstance(data.get("metadata"), dict) else ():
        if not isinstance(value, str):
            yield "metadata", key


def _fragile(skill: Skill, opening: bytes, written: str, repaired: str, first_line: int) -> Diagnostic:
    pairs = zip(written.split("\n"), repaired.split("\n"), strict=False)
    changed = next((first_line + number for number, (old, new) in enumerate(pairs) if old != new), 0)
    if opening.startswith(b"\xef\xbb\xbf"):
        message, changed = "the file starts with a byte order mark, and Codex drops it", 1
    elif changed:
        above = [key for key, line in skill.lines.items() if line <= changed]
        message = f"hosts do not all read `{above[-1] if above else 'the comment'}` as it is written"
    else:
        message = "the `---` lines have blank lines or spaces around them"
    return rules.FRAGILE_FRONTMATTER.at(skill.entry, message, changed or 1)
