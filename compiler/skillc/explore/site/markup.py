"""Markdown to HTML in which a skill's text stays text.

Tags in the source are shown, not obeyed: skills are full of `<placeholders>` that a reader must see. A
sanitiser then passes only what Markdown itself makes, and each page's policy forbids inline script.
"""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

import nh3
import pyromark

_LESS = "\ufdd0"  # a noncharacter, which stands in for `<` while the text is parsed
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_TASKLISTS
)
_TAGS = {"a", "blockquote", "br", "code", "del", "em", "hr", "img", "li", "ol", "p", "pre", "strong", "ul"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "table", "tbody", "td", "th", "thead", "tr"}
_ATTRIBUTES = {"a": {"href"}, "img": {"src", "alt"}, "ol": {"start"}, "td": {"align"}, "th": {"align"}}
_WEB = re.compile(r"(?i)https?://|mailto:")
ANCHOR = "s-"  # so that no heading can take an id that the page uses


class Rendered(NamedTuple):
    html: str
    headings: list[tuple[int, str, str]]  # level, id and text


def render(text: str, locate: Callable[[str, bool], str | None]) -> Rendered:
    """`locate` is given each relative destination, and whether it is an image; None drops the link."""

    def attribute(tag: str, name: str, value: str) -> str | None:
        if name not in ("href", "src") or (tag == "a" and _WEB.match(value)):
            return value
        return (
            f"#{ANCHOR}{value[1:].lower()}"
            if value[:1] == "#" and tag == "a"
            else locate(value, tag == "img")
        )

    text = re.sub(r"(?<=\]\()<([^<>\n]+\.\w+)>(?=\))", lambda found: found[1].replace(" ", "%20"), text)
    raw = pyromark.html(text.replace(_LESS, "\ufffd").replace("<", _LESS), options=_OPTIONS)
    raw = re.sub(
        r"(?s)<td.*?</td>",
        lambda cell: re.sub(_LESS + "br ?/?&gt;(?![^<]{0,200}</code>)", "<br>", cell[0]),
        raw,
    )
    raw = re.sub(r'<(t[dh]) style="text-align: (\w+)"', r'<\1 align="\2"', raw.replace(_LESS, "&lt;"))
    raw = re.sub(
        r'<input disabled="" type="checkbox"( checked="")?/>\s*', lambda box: "☑ " if box[1] else "☐ ", raw
    )
    # A picture from elsewhere becomes a link, so that opening a page tells nobody.
    raw = re.sub(r'<img src="((?i:https?)://[^"]*)" alt="([^"]*)"[^>]*>', _picture_link, raw)
    if "://" in raw:
        raw = re.sub(r"(?s)<(a|code)\b.*?</\1>|<[^>]*>|&lt;(https?://[^\s<>\"]{1,2000}?)&gt;", _autolink, raw)
    clean = nh3.clean(
        raw,
        tags=_TAGS,
        attributes=_ATTRIBUTES,
        attribute_filter=attribute,
        url_schemes={"http", "https", "mailto"},
        link_rel="noopener noreferrer",
    )
    return _with_anchors(
        clean.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">')
    )


def _picture_link(found: re.Match[str]) -> str:
    return f'<a href="{found[1]}">{found[2] or "picture"}</a>'


def _autolink(found: re.Match[str]) -> str:
    return f'<a href="{found[2]}">{found[2]}</a>' if found[2] else found[0]


def _with_anchors(clean: str) -> Rendered:
    """Headings get the ids that GitHub would give them, and go one level down, below the page's own."""
    headings: list[tuple[int, str, str]] = []
    taken: dict[str, int] = {}

    def heading(found: re.Match[str]) -> str:
        text = html.unescape(re.sub(r"<[^>]*>", "", found[2])).strip()
        slug = re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-")
        taken[slug] = taken.get(slug, -1) + 1
        element_id = ANCHOR + slug + f"-{taken[slug]}" * bool(taken[slug])
        headings.append((int(found[1]), element_id, text))
        level = min(int(found[1]) + 1, 6)
        return f'<h{level} id="{element_id}">{found[2]}</h{level}>'

    return Rendered(re.sub(r"(?s)<h([1-6])>(.*?)</h\1>", heading, clean), headings)
