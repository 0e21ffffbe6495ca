"""Reduces what a trace says of a step to general words: no command, output, path or secret."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache

from skillc.author.distill.tools import purpose
from skillc.base.secrets import mask
from skillc.base.words import words
from skillc.explore.routing.tokens import is_unspaced, terms

_LONGEST_READ, _LONGEST_WORD, _MOST_WORDS = 2000, 20, 30
_QUOTED = re.compile(
    r"""`[^`]*`?|"[^"]*"?|“[^”]*”?|「[^」]*」?|(?<!\w)'[^']*'|\[[^\]]*\]|\([^)]*\)|\{.*|<.*"""
)
_SHELL = re.compile(r"(?<!\S)(?:--?[A-Za-z]|[|>$]|&&)")
_PROGRAM = re.compile(
    r"(?<![\w./-])(?:git|npm|npx|pnpm|yarn|pip3?|pytest|python3?|cargo|docker|kubectl|curl|wget|ssh|sudo|rm|ls|"
    r"cat|cd|grep|rg|sed|awk|chmod|mkdir|bash|psql|aws|gh|terraform)(?![\w./-])"
)
_CREDENTIAL = re.compile(
    r"(?i)\b(password|passphrase|secret|token|api key|pin)(?: is|:| =)? +"
    r"(?!(?:in|to|for|from|and|with|on|of|file)\b)\S+"
)
_PLAIN = re.compile(r"[^\W\d_]+(?:['’-][^\W\d_]+){0,2}")
_JOINING = re.compile(
    "a|an|the|at|in|into|on|to|from|for|of|with|by|and|or|as|using|via|since|under|about|named|called"
)
_CODE_BLOCK = re.compile(r"```.*?(?:```|\Z)", re.DOTALL)
_NAME = re.compile(r"(?<=\s)[A-Z][\w-]+")
_GENERIC = frozenset(
    terms(
        "read open view inspect look check write create save edit update change modify fix make remove "
        "delete copy move list search find fetch run execute call start submit review verify finish done "
        "file folder directory code source script shell command test output result content work task project "
        "web page subagent tool markdown json yaml csv log"
    )
)
_GAP = " _ "  # stands where something was taken out; it is not a plain word


def general_intent(tool: str, intent: str, raw: Iterable[str]) -> str:
    """`raw` has the step's other fields: whatever of them the intent repeats is taken out."""
    return _prose(_without(intent, (value for value in raw if value.strip() != tool))) or purpose(
        tool, intent
    )


def _without(text: str, raw: Iterable[str]) -> str:
    text = text[:_LONGEST_READ]
    for value in sorted(raw, key=lambda value: (-len(value), value)):
        if len(value := value.strip()) > 2 and value in text:
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", _GAP, text)
    return text


@cache
def _prose(text: str) -> str:
    line = unicodedata.normalize("NFKC", text).strip().partition("\n")[0]
    line = _QUOTED.sub(_GAP, _CREDENTIAL.sub(r"\1", mask(line))).partition(": ")[0]
    if program := _PROGRAM.search(line):
        line = line[: program.start()] + _GAP
    if syntax := _SHELL.search(line):
        # An unknown program comes before its options, and nothing says how many words before.
        lead = re.match(r".* (?:with|using|via|by) ", line[: syntax.start()])
        line = (lead[0] if lead else "") + _GAP
    tokens = [
        token.rstrip(".,;:!?") for token in re.split(r"[\s。、]+|(?<![ -~])[,;:]", line.strip())[:_MOST_WORDS]
    ]
    kept = _joined([token if _is_plain(token) else "" for token in tokens])
    # A verb whose object has gone says less than the tool does.
    return kept if " " in kept or len(tokens) == 1 or is_unspaced(kept) else ""


def _is_plain(word: str) -> bool:
    """`GitHub` and `JSON` are words. A path, a number, an address or a random string is not."""
    if not _PLAIN.fullmatch(word) or (len(word) > _LONGEST_WORD and not is_unspaced(word)):
        return False
    return len(re.findall(r"[a-z][A-Z]", word)) < 2 and not (word.isupper() and len(word) > 6)


def _joined(parts: list[str]) -> str:
    """A sentence from words and gaps, without the small words that only led to a gap."""
    kept: list[str] = []
    for at, word in enumerate(parts):
        following = next(filter(None, parts[at:]), "")
        if word:
            kept.append(word)
        elif not following or _JOINING.fullmatch(following):
            while kept and _JOINING.fullmatch(kept[-1]):
                kept.pop()
    text = " ".join(kept)
    return text[:1].upper() + text[1:]


@cache
def is_generic(intent: str) -> bool:
    """Whether it has only words that fit any task, as "Read the file" has."""
    return _GENERIC.issuperset(terms(intent))


def redacted(text: str, raw: Iterable[str], sentences: int) -> str:
    """The start of what a user or an agent said, without names either."""
    kept = []
    for sentence in re.split(r"(?<=[.!?])\s+|\n+", _without(_CODE_BLOCK.sub("", mask(text)), raw))[
        :sentences
    ]:
        kept.append(_prose(_NAME.sub(_GAP, sentence)))
    return ". ".join(filter(None, kept))


@cache
def meaning(intent: str) -> tuple[str, frozenset[str]]:
    """An intent's verb and all of its terms."""
    first = (words(intent) or [""])[0]
    return (terms(first) or [first])[0], frozenset(terms(intent)) or frozenset([first])


def overlap(one: str, other: str) -> float:
    ours, theirs = meaning(one)[1], meaning(other)[1]
    return len(ours & theirs) / len(ours | theirs)


def shared_wording(intents: Sequence[str]) -> str:
    """The plainest of one step's wordings, less the words that any other lacks."""
    common = frozenset.intersection(*(meaning(intent)[1] for intent in intents))
    chosen = min(set(intents), key=lambda intent: (len(meaning(intent)[1]), len(intent), intent))

    def shared(word: str) -> str:
        pieces = word if is_unspaced(word) else [word]
        return "".join(piece for piece in pieces if common.issuperset(terms(piece)))

    return _joined(list(map(shared, chosen.split()))) or chosen.split()[0]
