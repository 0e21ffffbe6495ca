"""Checks a Mermaid flowchart and draws it. What could run or load anything is refused."""

import re

from skillc.base.diagnostics import rule
from skillc.base.errors import Refusal
from skillc.base.text import shorten
from skillc.core.formats.rules import LIMIT
from skillc.core.formats.text import check_size, decode

DIAGRAM_FILE = "diagram.mmd"
# Mermaid's own defaults: past these it draws an error in place of the chart.
MOST_BYTES, MOST_EDGES = 50_000, 500

DIAGRAM = rule(
    "E_DIAGRAM",
    "A diagram is not a Mermaid flowchart, or has clicks, directives or HTML, which could run in a viewer.",
    'Start with `flowchart TD`, then write one step a line, such as `a["Read the log"] --> b{"Clean?"}`.',
)

# Each pattern, what is wrong with it, and the fix.
_REFUSED = (
    (
        r"%%\{|<(?!br ?/?>|/?(?:b|i|em|strong)>)/?[A-Za-z!][^<>\n]{0,200}>",
        "is a directive or HTML",
        "Remove it. In a label, write `#lt;` for `<`.",
    ),
    (r"(?m)^```", "is a Markdown code fence", "Remove the two ``` lines."),
    (r"(?m)(?:^|;)[ \t]*+click[ \t]", "opens a link or runs a script", "Remove this line."),
    (
        r"(?m)(?:^|;)[ \t]*+(?:style|classDef|linkStyle)[ \t][^\n;]*(?:url\(|\\)",
        "loads a URL",
        "Remove the `url(...)`.",
    ),
    (r'@\{(?:"[^"]*+"|[^"}])*?\b(?:img|icon)\s*+:', "loads a picture", "State only a shape and a label."),
)
_HEADER = r"\s*+(?:---\n(?:title:[^\n]*+\n)?---\n)?(?:\s|%%[^\n]*+)*+(?:flowchart|graph)\b(?:[ \t]++\w\w\b)?"
_DRAWING = {
    *(
        "svg",
        "g",
        "defs",
        "style",
        "marker",
        "filter",
        "feDropShadow",
        "linearGradient",
        "stop",
        "title",
        "desc",
    ),
    *("path", "rect", "circle", "ellipse", "line", "polygon", "polyline", "text", "tspan"),
}


def read_flowchart(content: bytes, path: str = "") -> str:
    """The chart as SVG. Raises `Refusal` at the first problem."""
    import mmdr

    try:
        check_size(len(content), MOST_BYTES)
        _check_source(text := decode(content).replace("\r\n", "\n"))
        return _inert(mmdr.render(text).svg())
    except Refusal as refusal:
        raise Refusal(refusal.diagnostics[0].moved(path)) from None
    except (ValueError, SyntaxError) as error:
        raise Refusal(DIAGRAM.at(path, shorten(str(error), 200))) from None


def _check_source(text: str) -> None:
    for pattern, problem, fix in _REFUSED:
        if found := re.search(pattern, text):
            line = text.count("\n", 0, found.start()) + 1
            raise Refusal(DIAGRAM.at("", f"`{shorten(found[0], 40)}` {problem}", line, fix=fix))
    if not (header := re.match(_HEADER, text)):
        raise Refusal(DIAGRAM.at("", "it does not start with `flowchart` and a direction"))
    if not text[header.end() :].strip():
        raise Refusal(DIAGRAM.at("", "the flowchart has no steps"))
    # `a & b --> c & d` is four edges.
    if len(re.findall(r"[-=.]-[->ox]|==[=>ox]|~~~", text)) + (text.count("&") // 2) ** 2 // 20 > MOST_EDGES:
        raise Refusal(LIMIT.at("", f"the flowchart is past the limit of {MOST_EDGES} edges"))


def _inert(svg: str) -> str:
    """Whatever the source did to the renderer, only shapes and text get out."""
    from xml.etree import ElementTree

    root = ElementTree.fromstring(svg)
    for element in root.iter():
        names = [name.rpartition("}")[2] for name in element.attrib]
        css = " ".join(
            (*element.attrib.values(), element.text or "" if element.tag.endswith("style") else "")
        )
        loads = re.search(r"(?i)url\((?!#)|@import", css) or any(
            n == "href" or n.startswith("on") for n in names
        )
        if loads or element.tag.rpartition("}")[2] not in _DRAWING:
            raise ValueError("it draws something other than shapes and text")
    width = (root.get("viewBox") or "0 0 600").split()[2]
    return svg.replace('width="100%"', f'width="{float(width):.0f}"', 1)
