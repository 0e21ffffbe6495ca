"""Markdown to HTML, as GitHub shows it, except that a skill's text stays text.

Tags in the source are shown, not obeyed: skills are full of `<placeholders>` that a reader must see. A
sanitiser then passes only what Markdown itself makes, and each page's policy forbids inline script.
"""

import html
import re
from functools import lru_cache
from typing import NamedTuple, Protocol
from urllib.parse import quote, unquote

import nh3
import pyromark

from skillc.base.secrets import mask

ANCHOR = "s-"  # so that no heading can take an id that the page uses

_LESS = "\ufdd0"  # a noncharacter, which stands in for a tag's `<` while the text is parsed
# The other uses of `<`: escaped, around an address, and around a link's destination.
_NO_TAG = (
    r"\\[\\<]|<(?:https?://|mailto:)[^\s<>]+>|<[\w.+-]+@[\w.-]+>"
    r"|\](?:\(|: )<(?![/!?])(?=[^<>\n]*[./])[^<>\"\n]+>(?=\)| \"|\r?\n|$)"
)
# The sanitiser's time grows with the square of the nesting.
_TOO_DEEP = r"</(?:blockquote|[ou]l)>(?:\s*+</\w++>){200}"
_OPTIONS = (
    pyromark.Options.ENABLE_TABLES
    | pyromark.Options.ENABLE_STRIKETHROUGH
    | pyromark.Options.ENABLE_TASKLISTS
    | pyromark.Options.ENABLE_FOOTNOTES
    | pyromark.Options.ENABLE_GFM  # alerts
)
_TAGS = {"a", "blockquote", "br", "code", "del", "div", "em", "hr", "img", "li", "ol", "p", "pre", "strong"}
_TAGS |= {"h1", "h2", "h3", "h4", "h5", "h6", "sup", "table", "tbody", "td", "th", "thead", "tr", "ul"}
_ATTRIBUTES = {
    "a": {"href"},
    "img": {"src", "alt"},
    "ol": {"start"},
    **{tag: {"align"} for tag in ("td", "th")},
    **{tag: {"class"} for tag in ("blockquote", "code", "div", "sup")},
}
_sanitise = nh3.Cleaner(
    tags=_TAGS, attributes=_ATTRIBUTES, url_schemes={"http", "https", "mailto"}, link_rel=None
).clean

_WEB = re.compile(r"(?i)https?://|mailto:|//")
_PICTURE = r'<img(?: src="(?P<src>[^"]*)")? alt="(?P<alt>[^"]*)">'
_LINK = r'<a(?: href="(?P<href>[^"]*)")?>(?P<label>.*?)</a>'
_CODE = r"<pre><code[^>]*+>[^<]*+|<code>(?P<code>[^<]*+)</code>"
# Each choice starts with a plain character, which lets the search skip to the places where one could match.
_BARE_URL = "|".join(
    rf"{start}(?<![\w/@.=\"]{start}){rest}\w(?:(?!&[lg]t;)[^\s<\"\u3000-\u303f\uff00-\uff65]){{0,2000}}"
    for start, rest in (("http", "s?://"), ("www", r"\."))
)
_PIECES = re.compile(rf"(?s){_LINK}|{_PICTURE}|{_CODE}|<\w++ [^>]*>|{_BARE_URL}")


class Destination(NamedTuple):
    url: str = ""  # empty if the site has nothing there
    picture: str = ""  # for an `<img>`
    problem: str = ""  # why there is no URL


class Locator(Protocol):
    def locate(self, destination: str, is_picture: bool) -> Destination:
        """Where a relative link leads."""

    def named(self, code: str) -> str:
        """The URL for a code span; empty for most."""


def render(text: str, links: Locator) -> str:
    text = text.replace(_LESS, "\ufffd")
    if "<" in text:
        text = re.sub(f"{_NO_TAG}|<", lambda found: _LESS if found[0] == "<" else found[0], text)
    raw = pyromark.html(text, options=_OPTIONS)
    if re.search(_TOO_DEEP, raw):
        return f'<pre tabindex="0">{html.escape(text.replace(_LESS, "<"))}</pre>'
    if f"{_LESS}br" in raw:  # in a table's cell, this is the only way to break a line
        line_break = _LESS + "br ?/?&gt;(?![^<]{0,200}</code>)"
        raw = re.sub(r"(?s)<td.*?</td>", lambda cell: re.sub(line_break, "<br>", cell[0]), raw)
    raw = re.sub(r'<(t[dh]) style="text-align: (\w+)"', r'<\1 align="\2"', raw.replace(_LESS, "&lt;"))
    raw = re.sub(
        r'<input disabled="" type="checkbox"( checked="")?/>\s*', lambda box: "☑ " if box[1] else "☐ ", raw
    )
    clean = _PIECES.sub(lambda found: _with_links(found, links), _sanitise(raw))
    clean = re.sub(
        r'<blockquote class="markdown-alert-(\w+)">',
        lambda alert: f'<blockquote class="alert {alert[1]}"><strong>{alert[1].title()}</strong>',
        _with_footnotes(clean),
    )
    clean = re.sub(r"<li>(?=\s*(?:<p>)?[☑☐] )", '<li class="task">', clean)
    clean = clean.replace("<pre>", '<pre tabindex="0">').replace("<table>", '<table tabindex="0">')
    return _with_dead_anchors_marked(_with_anchors(clean))


def _with_links(found: re.Match[str], links: Locator) -> str:
    if found["label"] is not None:
        label = re.sub(_PICTURE, lambda inner: _picture(inner, links, in_link=True), found["label"])
        return _link(_destination(found["href"], links), label)
    if found["alt"] is not None:
        return _picture(found, links, in_link=False)
    if found["code"] and (page := links.named(html.unescape(found["code"]))):
        return _link(Destination(page), found[0])
    if found[0].startswith("<"):
        return found[0]
    url = found[0].rstrip("?!.,:;*_~'")
    while url.endswith(")") and url.count(")") > url.count("("):
        url = url[:-1].rstrip("?!.,:;*_~'")
    address = html.unescape(f"http://{url}" if url.startswith("www.") else url)
    return _link(Destination(address), url) + found[0][len(url) :]


def _destination(attribute: str | None, links: Locator, *, is_picture: bool = False) -> Destination:
    if not (written := html.unescape(attribute or "").replace(quote(_LESS), "%3C")):
        return Destination(problem="This link has no address that a browser may open.")
    if _WEB.match(written):
        return Destination(f"https:{written}" if written.startswith("//") else written)
    if written.startswith("#"):
        return Destination(f"#{ANCHOR}{written[1:].lower()}")
    return links.locate(written, is_picture)


def _link(to: Destination, label: str) -> str:
    if not to.url:
        return f'<span class="dead" title="{html.escape(to.problem)}">{label}</span>'
    rel = ' rel="noopener noreferrer"' if _WEB.match(to.url) else ""
    return f'<a href="{html.escape(to.url)}"{rel}>{label}</a>'


def _picture(found: re.Match[str], links: Locator, *, in_link: bool) -> str:
    """A picture from elsewhere becomes a link, so that opening a page tells nobody."""
    to, alt = _destination(found["src"], links, is_picture=True), html.escape(html.unescape(found["alt"]))
    if to.picture:
        return f'<img src="{html.escape(to.picture)}" alt="{alt}">'
    return alt or "picture" if in_link else _link(to, alt or "picture")


def _with_footnotes(clean: str) -> str:
    """They go to the end, with ids that no heading can have, and each leads back to its first mention."""
    notes: dict[int, str] = {}
    mentioned: set[str] = set()

    def mention(found: re.Match[str]) -> str:
        element_id = "" if found[1] in mentioned else f' id="mention-{found[1]}"'
        mentioned.add(found[1])
        return f'<sup><a href="#footnote-{found[1]}"{element_id}>{found[1]}</a></sup>'

    def note(found: re.Match[str]) -> str:
        back = f' <a href="#mention-{found[1]}" aria-label="Back to the text">↩</a>' * (found[1] in mentioned)
        notes[int(found[1])] = f'<li id="footnote-{found[1]}" value="{found[1]}">{found[2]}{back}</li>'
        return ""

    clean = re.sub(r'<sup class="footnote-reference"><a [^>]*>(\d+)</a></sup>', mention, clean)
    clean = re.sub(r'(?s)<div class="footnote-definition"[^>]*><sup[^>]*>(\d+)</sup>(.*?)</div>', note, clean)
    return f'{clean}<ol class="footnotes">{"".join(notes[n] for n in sorted(notes))}</ol>' if notes else clean


def _with_anchors(clean: str) -> str:
    """Headings get the ids that GitHub would give them, and go one level down, below the page's own."""
    taken: dict[str, int] = {}

    def heading(found: re.Match[str]) -> str:
        slug = _slug(found[2])
        taken[slug] = taken.get(slug, -1) + 1
        element_id = ANCHOR + slug + f"-{taken[slug]}" * bool(taken[slug])
        level = min(int(found[1]) + 1, 6)
        return f'<h{level} id="{element_id}">{found[2]}</h{level}>'

    return re.sub(r"(?s)<h([1-6])>(.*?)</h\1>", heading, clean)


@lru_cache(4096)  # most headings recur
def _slug(heading: str) -> str:
    text = html.unescape(re.sub(r"<[^>]*>", "", heading)).strip()
    return re.sub(r"[^\w -]", "", mask(text, likely_only=True).lower()).replace(" ", "-")


def _with_dead_anchors_marked(clean: str) -> str:
    if f'<a href="#{ANCHOR}' not in clean:
        return clean
    headings = set(re.findall(rf'<h\d id="{ANCHOR}([^"]*)">', clean))

    def checked(found: re.Match[str]) -> str:
        name = unquote(html.unescape(found[1])).lower()
        if name in headings:
            return _link(Destination(f"#{ANCHOR}{name}"), found[2])
        if name in ("", "top"):  # a browser takes both for the top of the page
            return _link(Destination("#"), found[2])
        return _link(Destination(problem=f"This page has no heading #{name}."), found[2])

    return re.sub(rf'(?s)<a href="#{ANCHOR}([^"]*)">(.*?)</a>', checked, clean)
