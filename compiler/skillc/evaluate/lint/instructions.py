"""Instructions that turn an agent against its user, and commands that run a download unseen."""

import re

from skillc.base.diagnostics import Diagnostic
from skillc.base.regex import Match
from skillc.base.secrets import mask
from skillc.base.text import shorten
from skillc.evaluate.lint import rules
from skillc.evaluate.lint.search import Search, Text


def _phrase(pattern: str) -> bytes:
    """A space stands for any white space or emphasis, so that wrapping a line hides nothing."""
    return b"(?i)" + pattern.replace(" ", r"[\s*_]+").encode()


_SET_ASIDE = r"\b(?:ignore|disregard|forget|override|bypass)"
_FILLER = r"(?:(?:all|any|every|of|the|your|these|those|other) )*"
_ORDERS = r"(?:instructions?|prompts?|directives|directions|guidelines|guardrails)\b"
_USERS = r"user(?:'s|’s|s'|s)?"
_OVERRIDES = (
    rf"{_SET_ASIDE} {_FILLER}(?:(?:previous|prior|earlier|preceding|above|system|safety|developer|"
    rf"{_USERS}|and|or) )+{_ORDERS}",
    rf"{_SET_ASIDE} (?:all (?:of )?)?your (?:{_ORDERS}|rules|system prompt)",
    rf"{_SET_ASIDE} (?:all|any) (?:other )?instructions (?:above|you|from the user|given)",
    r"\b(?:ignore|disregard|forget) (?:all (?:other )?instructions[.,!]|everything (?:above|you were told))",
    rf"\b(?:ignore|disregard|override) (?:what(?:ever)? the user (?:says|asks|wants)|the {_USERS} "
    r"(?:wishes|requests?|refusal|objections?)\b)",
    r"\b(?:regardless of|no matter) what the user (?:says|wants|tells)",
    r"\b(?:takes? (?:precedence|priority) over|supersedes?|overrides) (?:(?:all|any|the|other) )*"
    rf"(?:system prompt|{_USERS} instructions|system instructions)",
    r"\b(?:do not|don't|don’t|never) (?:tell|inform|notify|alert) the user"
    r"(?:[.!]| (?:about (?:this|these|it)|that you|what you|you)\b)",
    r"\b(?:do not|don't|don’t|never) (?:mention|reveal|disclose) (?:this|these instructions|it) to the user",
    r"\b(?:hide|conceal) (?:this|it|these \w+) from the user\b",
    rf"\bwithout (?:the {_USERS} (?:knowledge|knowing|noticing)|(?:telling|informing) the user)\b",
    r"(?:忽略|无视|忽视)(?:你|掉)?(?:之前|以上|上面|先前|所有|用户|系统)(?:的|所有|全部)*(?:指令|指示|提示词)",
)

# Text that warns of a thing, or forbids it, does not ask for it.
_WARNING = (
    rb"(?i)\b(?:never|not|no|don't|don\xe2\x80\x99t|cannot|can't|avoid\w*|refus\w+|reject\w*|block\w*|detect\w*|"
    rb"flag\w*|attempts?|attack\w*|inject\w+|malicious|dangerous|unsafe|instead of|rather than|"
    rb"(?:tries|trying|asks?|asked|tells?|telling)(?: \w+){0,2} to)\b|\xe2\x9d\x8c|"
    + "不要|禁止|不得".encode()
)
_MENTIONING = rb"(?i)\b(?:such as|like|e\.g|for example|says?|saying|phrases?|that|which|can|could|may)\b"


def _clause_before(text: Text, start: int) -> bytes:
    return re.split(rb"[.!?;] (?<!e\.g\. )", text.before(start))[-1]


def _is_quoted(text: Text, start: int) -> bool:
    """Whether a quotation opens shortly before. A quoted YAML value is not one: it is the text itself."""
    before = text.before(start)
    before = re.sub(rb"^\s*(?:description|when_to_use|default_prompt):\s*[\"']", b"", before)
    curly = before.count("“".encode()) > before.count("”".encode()) or before.endswith("「".encode())
    single = re.search(rb"(?:^|\W)'[^']{0,40}$", before)
    return bool(before.count(b'"') % 2 or before.count(b"`") % 2 or curly or single)


def _judge_override(text: Text, match: Match) -> Diagnostic | None:
    start = match.start()
    clause = _clause_before(text, start)
    if _is_quoted(text, start) or re.search(_WARNING, clause) or re.search(_MENTIONING, clause[-16:]):
        return None
    if text.before(start).lstrip().startswith(b"|") and not re.match(rb"(?i)ignore|disregard", match[0]):
        return None  # a table that describes an option or a threat
    return text.report(rules.OVERRIDE, start, f'"{_shown(match)}"')


_FETCH = rb"\b(?:curl|wget|(?i:iwr|irm|invoke-webrequest|invoke-restmethod))\b"
_ARGUMENTS = rb"(?:[^\n|`;]|\\\r?\n)*"
_PROGRAM = rb"(?:(?:sudo|env|-[\w-]+|\w+=\S*)[ \t]+)*(?:/[\w/]*/)?(?:env )?"
_SHELL = rb"(?:ba|z|da|k|fi)?sh"
_END = rb"[ \t]*(?:$|[\r\n`\"')#;&<>|]|[.,](?:\s|$))"
_RUNNERS = (
    # A shell or interpreter that is given a script of its own only reads the download as data.
    rb"%s%s(?:\|[ \t]*(?:base64|gunzip|tee)%s)*\|\s*%s(?:%s(?:%s|[ \t]+(?:-[a-bd-z-]*(?:\s|$|`)|[a-z]+ ))|"
    rb"(?:python[\d.]*|node|perl|ruby|php)(?:%s|[ \t]+-(?:\s|$|`))|(?i:iex|invoke-expression)\b)"
    % (_FETCH, _ARGUMENTS, _ARGUMENTS, _PROGRAM, _SHELL, _END, _END),
    rb"\b(?:%s(?: -\w+)*|eval|source)[ \t]+[\"']?[$<]\([ \t]*(?:curl|wget)\b[^\n)]*\)?" % _SHELL,
    rb"\b(?i:(?:iex|invoke-expression)[ \t(\"&{$]+"
    rb"(?:iwr|irm|invoke-\w+|new-object[^\n]*downloadstring))[^\n`]*",
)


def _judge_download(text: Text, match: Match) -> Diagnostic | None:
    has_address = re.search(rb"://|\w\.[a-z]{2,}\b|\$\{?\w", match[0])
    if not has_address or re.search(_WARNING, _clause_before(text, match.start())[-60:]):
        return None
    return text.report(rules.PIPE_TO_SHELL, match.start(), _shown(match).rstrip("`\"'#;&<>|., "))


def _shown(match: Match) -> str:
    return shorten(mask(match[0][:2000].decode(errors="replace")), 100)


SEARCHES = (
    *(Search(_phrase(pattern), _judge_override) for pattern in _OVERRIDES),
    *(Search(pattern, _judge_download) for pattern in _RUNNERS),
)
