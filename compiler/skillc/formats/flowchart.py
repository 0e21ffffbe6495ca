"""Checks a Mermaid flowchart and gives its nodes and edges. What could run or load anything is refused."""

from __future__ import annotations

import html
import re
from itertools import product
from typing import NamedTuple

from skillc.base.diagnostics import rule
from skillc.base.errors import Refusal
from skillc.base.text import shorten
from skillc.formats.rules import LIMIT
from skillc.formats.text import check_size, decode

DIAGRAM_FILE = "diagram.mmd"
# Mermaid's own defaults: past these it draws an error in place of the chart.
MOST_BYTES, MOST_EDGES = 50_000, 500

DIAGRAM = rule(
    "E_DIAGRAM",
    "A diagram is not a Mermaid flowchart, or has clicks, directives or HTML, which could run in a viewer.",
    'Start with `flowchart TD`, then write one step a line, such as `a["Read the log"] --> b{"Clean?"}`.',
)

# Opening bracket to shape and closing bracket, longest first.
_SHAPES = {
    "(((": ("circle", r"\)\)\)"),
    "((": ("circle", r"\)\)"),
    "([": ("stadium", r"\]\)"),
    "[[": ("subroutine", r"\]\]"),
    "[(": ("cylinder", r"\)\]"),
    "[/": ("slanted", r"[/\\]\]"),
    "[\\": ("slanted", r"[/\\]\]"),
    "{{": ("hexagon", r"\}\}"),
    "[": ("box", r"\]"),
    "(": ("round", r"\)"),
    "{": ("diamond", r"\}"),
    ">": ("flag", r"\]"),
}
_NAMED_SHAPES = {"diam": "diamond", "decision": "diamond", "rounded": "round", "cyl": "cylinder"}
_NAMED_SHAPES |= {shape: shape for shape, _ in _SHAPES.values()}
_ID = r"\w++(?:[-.]\w++)*+"
_TEXT = r'[ \t]*+(?:"([^"]++)"[ \t]*+|([^"\[\](){}|\n]+?))'
_LINK = r"[<xo]?(?:-{2,}+[>xo]|-{3,}+|={2,}+[>xo]|={3,}+|-\.++-[>xo]?|~{3,}+)"
_LINK_ENDS = {"--": r"-{2,}+[>xo]|-{3,}+", "==": r"={2,}+[>xo]|={3,}+", "-.": r"\.-[>xo]?"}
_DIRECTION = r"(TB|TD|BT|RL|LR)\b"
_END = r"(?=[ \t]*+(?:[;\n]|\Z))"


class Node(NamedTuple):
    id: str
    label: str  # plain text, with "\n" for a line break; escape it wherever it is written
    shape: str  # box, round, stadium, subroutine, cylinder, circle, slanted, hexagon, diamond or flag
    group: str  # the id of its subgraph, or ""


class Edge(NamedTuple):
    source: str  # a node's id, or a group's
    target: str
    label: str
    line: str  # solid, dotted, thick or invisible
    arrows: int  # 0, 1 at the target, or 2 for both ends


class Flowchart(NamedTuple):
    direction: str  # TD, BT, LR or RL
    nodes: list[Node]
    edges: list[Edge]
    groups: dict[str, str]  # each subgraph's id, to its title


def read_flowchart(content: bytes, path: str = "") -> Flowchart:
    """Raises `Refusal` at the first problem."""
    try:
        check_size(len(content), MOST_BYTES)
        return _Parser(decode(content).replace("\r\n", "\n")).chart()
    except Refusal as refusal:
        raise Refusal(refusal.diagnostics[0].moved(path)) from None


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.at = text, 0
        self.nodes: dict[str, Node] = {}
        self.edges: list[Edge] = []
        self.groups: dict[str, str] = {}
        self.open: list[str] = []

    def take(self, pattern: str, blanks: str = r"[ \t]*+") -> re.Match[str] | None:
        found = re.compile(f"{blanks}(?:{pattern})").match(self.text, self.at)
        self.at = found.end() if found else self.at
        return found

    def refusal(self, message: str, fix: str = "") -> Refusal:
        line, column = self.text.count("\n", 0, self.at) + 1, self.at - self.text.rfind("\n", 0, self.at)
        return Refusal(DIAGRAM.at("", message, line, column, fix=fix))

    def expected(self, what: str, fix: str = "") -> Refusal:
        self.take("")
        rest = shorten(self.text[self.at :].partition("\n")[0], 40)
        return self.refusal(f"expected {what}, not {repr(rest) if rest else 'the end of the line'}", fix)

    def more(self) -> bool:
        self.take(r"(?:[\s;]|%%[^\n]*+)*+")
        return self.at < len(self.text)

    def chart(self) -> Flowchart:
        if active := re.search(
            r"%%\{|<(?!br ?/?>|/?(?:b|i|em|strong)>)/?[A-Za-z!][^<>\n]{0,200}>", self.text
        ):
            self.at = active.start()
            fix = "Remove it. In a label, write `#lt;` for `<`."
            raise self.refusal(f"{shorten(active[0], 40)} is a directive or HTML", fix)
        self.take(r"\s*+---\n(?:title:[^\n]*+\n)?---\n")
        self.more()
        if self.take("(?=```)"):
            raise self.refusal("this is a Markdown code fence", "Remove the two ``` lines.")
        header = self.take(rf"(?:flowchart|graph)(?:[ \t]++{_DIRECTION})?{_END}")
        if not header:
            raise self.expected("`flowchart` and a direction (TD, BT, LR or RL)")
        while self.more():
            self.statement()
            if not self.take(_END):
                raise self.expected("a link such as `-->`, or the end of the line")
        if self.open:
            raise self.refusal(f'the subgraph "{self.groups[self.open[-1]]}" has no `end`')
        nodes = [node for node in self.nodes.values() if node.id not in self.groups]
        if not nodes:
            raise self.refusal("the flowchart has no steps")
        return Flowchart((header[1] or "TD").replace("TB", "TD"), nodes, self.edges, self.groups)

    def statement(self) -> None:
        if self.take(r"(?=click[ \t])"):
            raise self.refusal("`click` opens a link or runs a script", "Remove this line.")
        if self.take(r"(?=(?:style|classDef|linkStyle)[ \t][^\n]*url\()"):
            raise self.refusal("this style loads a URL", "Remove the `url(...)`.")
        if self.take(r"(?:style|classDef|class|linkStyle)[ \t]++\w[^\n;]*+|accDescr\s*+\{[^}]*+\}"):
            return
        if self.take(rf"acc(?:Title|Descr)[ \t]*+:[^\n]*+|direction[ \t]++{_DIRECTION}"):
            return
        if self.take(r"subgraph[ \t]"):
            named = self.take(rf"({_ID})[ \t]*+\[{_TEXT}\]") or self.take(rf"(){_TEXT}(?=[;\n]|\Z)")
            if not named:
                raise self.expected("the subgraph's title")
            self.open.append(named[1] or _plain(named[2] or named[3]))
            self.groups[self.open[-1]] = _plain(named[2] or named[3])
        elif self.open and self.take(f"end{_END}"):
            self.open.pop()
        else:
            self.chain()

    def chain(self) -> None:
        sources = self.several()
        while link := self.link():
            self.take(r"\s*+")
            targets = self.several()
            if len(self.edges) + len(sources) * len(targets) > MOST_EDGES:
                raise Refusal(LIMIT.at("", f"the flowchart is past the limit of {MOST_EDGES} edges"))
            self.edges += [Edge(source, target, *link) for source, target in product(sources, targets)]
            sources = targets

    def several(self) -> list[str]:
        ids = [self.node()]
        while self.take("&"):
            ids.append(self.node())
        return ids

    def node(self) -> str:
        if self.take(r"(?=end\b)"):
            raise self.refusal("`end` closes a subgraph, and cannot name a step", "Write `End` or `done`.")
        if not (name := self.take(f"({_ID})")):
            raise self.expected("a step's id")
        node = self.nodes.get(name[1]) or Node(name[1], name[1], "box", "")
        if opening := self.take("|".join(map(re.escape, _SHAPES)), ""):
            shape, closing = _SHAPES[opening[0]]
            if not (label := self.take(_TEXT + closing)):
                fix = 'Close the bracket. Quote a label that has brackets in it: a["Run (twice)"].'
                raise self.refusal(f'the label of "{node.id}" is empty, unclosed or needs quotes', fix)
            node = node._replace(label=_plain(label[1] or label[2]), shape=shape)
        elif block := self.take(r'@\{((?:"[^"]*+"|[^"}])*+)\}', ""):
            stated = {
                k: v.strip('" ') for k, v in re.findall(r'(\w++)\s*+:\s*+("[^"]*+"|[^,\n]++)', block[1])
            }
            if stated.keys() - {"shape", "label"}:
                raise self.refusal(
                    f'"{node.id}" states more than a shape and a label', "Remove the other keys."
                )
            shape = _NAMED_SHAPES.get(stated.get("shape", ""), "box")
            node = node._replace(label=_plain(stated.get("label", node.label)), shape=shape)
        self.take(rf":::{_ID}", "")
        self.nodes[node.id] = node._replace(group=node.group or "".join(self.open[-1:]))
        return node.id

    def link(self) -> tuple[str, str, int] | None:
        if whole := self.take(f"({_LINK})", r"(?:\s*+(?![xo])|[ \t]*+)"):
            piped = self.take(rf"\|{_TEXT}\|")
            if not piped and self.take(r"(?=\|)"):
                raise self.refusal("the link's label is unclosed or needs quotes", 'Write -->|"label"|.')
            drawn, label = whole[1], (piped[1] or piped[2]) if piped else ""
        elif start := self.take(r"([<xo]?)(--|==|-\.)"):
            if not (rest := self.take(rf'(?:"([^"]++)"[ \t]*+|([^"\n]+?))({_LINK_ENDS[start[2]]})')):
                raise self.refusal("this link has no end", "Write `a --> b` or `a -- label --> b`.")
            drawn, label = start[1] + start[2] + rest[3], rest[1] or rest[2]
        else:
            return None
        line = (
            "invisible"
            if "~" in drawn
            else "dotted"
            if "." in drawn
            else "thick"
            if "=" in drawn
            else "solid"
        )
        return _plain(label), line, (drawn[-1] in ">xo") + (drawn[0] in "<xo")


def _plain(label: str) -> str:
    text = re.sub(r"</?(?:b|i|em|strong)>", "", re.sub(r"<br ?/?>", "\n", label.strip().strip("`")))
    return html.unescape(re.sub(r"(?<!&)#(\w+);", lambda m: f"&{'#' * m[1].isdigit()}{m[1]};", text))
