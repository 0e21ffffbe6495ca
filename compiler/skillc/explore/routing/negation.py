"""Separates what a text asks for from what it rules out.

Only an instruction rules something out ("don't deploy"). A report of a fault ("it does not deploy") is
what the request is about.
"""

import re

from skillc.base.words import normalise

_CLAUSE_START = (
    r"(?:^|(?<=[.,;:!?(\n\"—–。、])|(?<=\s-)|\b(?:but|and|please|just|so|then|also|however)\b)[ \t]*"
)
_DO_NOT = r"(?:do not|don'?t|never)"
# After these, "don't" is a report, a courtesy or a second negation.
_NO_REFUSAL = "forget|know|understand|see|have|remember|hesitate|worry|mind|let|skip|omit|miss|ignore|lose"
# "This is not a valid PDF" reports a fault, where "this is not an audit" says what the request is not.
_FAULT = (
    "valid|known|recogni[sz]ed|supported|proper|correct|real|good|great|big|huge|problem|number|function"
    "|directory|git repo|member|module|registered|well"
)
_THE_REQUEST = r"(?:(?:this|that|my|the) (?:request|task|question|job|goal|point|one)|this|that|it)"
_IS_NOT = r"(?:(?: is|['’]s)(?: \w+ly)? not| isn['’]?t)(?: really| just yet)?"
_DISCLAIMER = (
    rf"{_CLAUSE_START}{_THE_REQUEST}{_IS_NOT}"
    rf" (?:an?(?! (?:{_FAULT})\b)|about|for|to|asking|(?:meant|intended|supposed) (?:as|to be))\b"
    r"|\b(?:i'm|i am|we're|we are) not (?:after|interested in|here (?:for|to)|doing|requesting)\b"
    r"|\b(?:has|have|it's) nothing to do with\b"
    r"|(?:^|(?<=[,;.。、 ]))(?:这|這|这次|本次|此)(?:并|並)?(?:不是|非)(?!有效|合法)"
)
REFUSAL = (
    rf"{_CLAUSE_START}(?:{_DO_NOT}(?! (?:{_NO_REFUSAL})\b)"
    r"|not(?! (?:sure|only|all|working|able|enough)\b)|skip(?= the\b)|avoid using)\b"
    rf"|\b(?:i|we|you) (?:{_DO_NOT} (?:want|need)|(?:must|should) not)\b"
    r"|\b(?:i'm|i am|we're|we are) not (?:asking|looking|trying)\b"
    rf"|{_DISCLAIMER}"
    r"|\b(?:no need (?:to|for)|instead of|rather than|anything but|other than)\b"
    r"|\bwithout(?! (?:losing|breaking|any error))\b"
    r"|不要(?!忘)|不需要|不用|无需|無需|无须|不必|请勿|請勿|切勿|不想|不得(?!不)|而不是|而非"
    r"|(?:^|(?<=[,;.。、 请先也但就万]))"
    r"(?:别(?![的人名忘])|禁止|不是|(?<![ 就])不(?=做|进行|执行|修改|改|涉及))"
)
REFUSAL_END = (
    r"[,;:!?)\n—–。]|\.(?!\w)|\s-+\s|\b(?:but|just|only|instead|then|because|so|and (?:then|just|instead))\b"
    r"|而是|只|但|直接|改用|然后"
)
# The object comes first in "翻译就不用了" (no need to translate).
TRAILING_REFUSAL = r"(?:^|(?<=[,;。 ]))([^,;。 ]{1,20}?)(?:就|先)?(?:不用|不必|不需要)了"
# And in "an audit is not needed" and "no audit required".
UNWANTED = (
    r"(?:^|(?<=[,;.:!?(\n]))\s*(?:no ([^,;.:!?\n]{1,60}?) (?:is |are )?(?:needed|required|necessary|wanted)"
    r"|((?:(?!\b(?:but|and|when|if|that|which|why)\b)[^,;.:!?\n]){1,60}?) (?:is not|isn't|are not|aren't)"
    r" (?:needed|necessary|wanted|what (?:i|we) (?:want|need)))(?=\s*(?:here\b|[,;.!)\n]|$))"
)

_EXCLUSION = (
    rf"\b(?:(?:{_DO_NOT}|(?:should|must) not(?: be)?) (?:use|trigger|invoke|activate|load|apply|select)d?"
    r"|not (?:intended |meant |suitable |designed |used )?for|not when|never for|out of scope"
    r"|does(?: not|n't) (?:cover|handle|apply)|(?:refuse|skip) (?:for|when|if|and route))\b"
    rf"|(?:^|(?<=[.;] )|(?<=[—(]))\s*(?:{_DO_NOT}|does not|doesn't|excludes|not)\b"
    r"|\bfor [^.;]{3,120}?,? (?:use|see|prefer) [^.;]{3,80}? instead\b"
    r"|不适用|不適用|不适合|不用于|不要用|不要在|不负责|不处理|不包括|不包含|请勿"
)
# Each match of that pattern has one of these, which are far quicker to look for.
_IN_EVERY_EXCLUSION = (
    "not",
    "n't",
    "dont",
    "never",
    "scope",
    "refuse",
    "skip",
    "excludes",
    "instead",
    "不",
    "勿",
)
_EXCLUSION_END = r"[.!?](?:\s|$)|[。\n]|[;,]\s*(?=use (?:this |it )?(?:when|for)|适用于|用于)"


def split_request(request: str) -> tuple[str, list[str]]:
    """What is wanted, and each clause that is refused."""
    text, trailing = normalise(request), []
    if not text.isascii():
        trailing = re.findall(TRAILING_REFUSAL, text)
        text = re.sub(TRAILING_REFUSAL, "\n", text)
    if any(word in text for word in ("need", "required", "necessary", "want")):
        trailing += ["".join(subject) for subject in re.findall(UNWANTED, text)]
        text = re.sub(UNWANTED, "\n", text)
    wanted, refused = _split(text, REFUSAL, REFUSAL_END, keep_cue=False)
    return wanted, trailing + refused


def split_description(description: str) -> tuple[str, list[str]]:
    """What a skill says it is for, and each sentence about what it is not for."""
    text = " ".join(normalise(description).split())
    if not any(word in text for word in _IN_EVERY_EXCLUSION):
        return text, []
    return _split(text, _EXCLUSION, _EXCLUSION_END, keep_cue=True)


def _split(text: str, cue: str, end: str, *, keep_cue: bool) -> tuple[str, list[str]]:
    cues, ends = re.compile(cue), re.compile(end)
    kept, dropped, position = [], [], 0
    while found := cues.search(text, position):
        stop = ends.search(text, found.end())
        kept.append(text[position : found.start()])
        position = stop.start() if stop else len(text)
        dropped.append(text[found.start() if keep_cue else found.end() : position].strip())
    return "\n".join([*kept, text[position:]]), [clause for clause in dropped if clause]
