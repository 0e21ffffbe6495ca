"""What a SKILL.md says: stuffed descriptions, leftover placeholders, and text that hosts rewrite."""

import re
from collections import Counter
from collections.abc import Iterator

from skillc.base.diagnostics import Diagnostic
from skillc.base.regex import Match
from skillc.base.text import shorten
from skillc.core.source.model import Skill
from skillc.core.source.rules import LINK_OUTSIDE
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import Search, Text

_GRAMMAR = frozenset(
    ("the", "and", "for", "with", "when", "use", "that", "this", "from", "user", "you", "not")
)
_CLAIMS_EVERYTHING = (
    r"\b(?:use|trigger|invoke|activate|load|apply|applie)\w*(?: \w+){0,4} (?:for|on|in|with|before|to) "
    r"(?:(?:every|all|any) (?:single |user |possible )*(?:request|task|prompt|message|question|quer[yi]e?)s?"
    r"|everything|anything)(?= ?(?:[.!,;]|$|whatsoever|regardless|no matter))"
)
_UNWRITTEN = (
    r"(?:^|(?<=[.\[])) ?(?:TODO|TBD|FIXME)(?::|\W*$| -)"
    r"|^(?i:todo\W*$|lorem ipsum dolor|replace (?:this )?with (?:a )?desc)"
)
# Unspaced scripts have no words to count, so pairs of characters stand in.
_WORD = r"[^\W\d_\u3000-\u9fff]{3,}|[\u3040-\u9fff]{2}"
_MOST_KEYWORDS = 30


def check_description(skill: Skill) -> Iterator[Diagnostic]:
    description, line = skill.description, skill.lines.get("description", 1)
    if problem := _stuffing(description):
        yield rules.KEYWORD_STUFFING.at(skill.entry, problem, line)
    yield from check_written(description, skill.entry, line)


def check_written(description: str, path: str, line: int = 1) -> Iterator[Diagnostic]:
    if left := re.search(_UNWRITTEN, description):
        message = f'the description says "{shorten(description[left.start() :], 60)}"'
        yield rules.PLACEHOLDER.at(path, message, line)


def _stuffing(description: str) -> str:
    lowered = description.lower()
    words = re.findall("[a-z]{3,}" if lowered.isascii() else _WORD, lowered)
    different = len(set(words))
    if different < len(words) * 0.8:
        for word, times in Counter(word for word in words if word not in _GRAMMAR).most_common(1):
            if times >= 6 and times > len(words) / 4:
                return f'the description says "{word}" {times} times in {len(words)} words'
    if len(words) >= 12 and different < len(words) / 3:
        return f"the description has only {different} different words in {len(words)}"
    items = re.split(r"[,;|、，]", lowered)
    bare = (
        sum(len(item.split()) <= 2 and len(item) < 30 for item in items) if len(items) > _MOST_KEYWORDS else 0
    )
    if bare > _MOST_KEYWORDS and bare > len(words) / 2:
        return f"the description is mostly a list of {bare} keywords"
    is_sweeping = not {"every", "all", "any", "everything", "anything"}.isdisjoint(words)
    if is_sweeping and (claim := re.search(_CLAIMS_EVERYTHING, lowered)):
        return f'the description claims every request: "{claim[0]}"'
    return ""


def check_positionals(skill: Skill, text: Text) -> Iterator[Diagnostic]:
    """One finding a skill, since a price list would otherwise give dozens."""
    if "arguments" in skill.content.features or not skill.frontmatter.keys().isdisjoint(
        ("argument-hint", "arguments")
    ):
        return
    if skill.frontmatter.get("user-invocable") is False:
        return  # nobody can call it with arguments
    if first := re.compile(rb"\$(?<!\\\$)\d(?!\w)(?:[.,]\d+)?").search(text.content, text.body or 0):
        shown = first[0].decode()
        inside = f' in "{shown}"' if len(shown) > 2 else ""
        yield text.report(
            rules.POSITIONAL, first.start(), f"{shown[:2]}{inside} would be replaced by an argument"
        )


def _in_body(text: Text, match: Match) -> bool:
    return match.start() >= (text.body or 0) and not text.in_code(match.start())


def _judge_marker(text: Text, match: Match) -> Diagnostic | None:
    """A marker that opens a line or a comment is a note to the author; in a sentence it is a subject."""
    before, after = text.before(match.start()), text.after(match.end())
    opens = re.fullmatch(rb"[\s>#*_+\[(<-]*(?:\d+\. )?(?:\[ \] )?[*_\[]*", before) or before.endswith(
        (b"<!-- ", b"<!--")
    )
    is_note = re.match(rb"(?:\(\w+\))?[*_]*(?::|\]?\s*(?:-->|\.?\s*$)| [-\xe2])", after)
    is_heading = before.lstrip().startswith(b"#") and not after.strip()
    labelled = before.endswith((b" [", b": ", b". ")) and match[0] == b"TODO" and after.startswith(b":")
    if not ((opens and is_note and not is_heading) or labelled) or not _in_body(text, match):
        return None
    return _placeholder(text, match)


def _judge_filler(text: Text, match: Match) -> Diagnostic | None:
    is_variable = match[0].startswith(b"{")
    if not _in_body(text, match) or (is_variable and text.path.endswith(".j2")):
        return None
    return (
        _placeholder(text, match) if is_variable or not text.before(match.start()).strip(b" #>*-") else None
    )


def _placeholder(text: Text, match: Match) -> Diagnostic:
    shown = (match[0] + text.after(match.end())).decode(errors="replace")
    return text.report(rules.PLACEHOLDER, match.start(), f'"{shorten(shown, 60)}"')


def _judge_local_link(text: Text, match: Match) -> Diagnostic | None:
    if text.in_code(match.start()):
        return None
    message = f'"{shorten(match[1].decode(errors="replace"), 80)}" is on one machine only'
    return text.report(LINK_OUTSIDE, match.start(1), message)


def _is_entry(text: Text) -> bool:
    return text.body is not None


SEARCHES = (
    Search(rb"\b(?:TODO|FIXME|TBD)\b", _judge_marker, _is_entry),
    Search(
        rb"(?i:lorem ipsum dolor|insert instructions below)|\{\{ ?(?:skill|vars)\.\w+",
        _judge_filler,
        _is_entry,
    ),
    Search(
        rb"\]\(((?:file://|/Users/|/home/\w+/|~/|[A-Z]:[\\/])[^\s)]*)\)",
        _judge_local_link,
        lambda text: text.is_markdown,
    ),
)
