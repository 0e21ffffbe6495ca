"""Has a model write a candidate, and holds what it wrote to the gates."""

import re

from skillc.author.distill.audit import Audit, mark
from skillc.author.distill.brief import write_brief
from skillc.author.distill.candidates import (
    REAL_EVIDENCE,
    SAFETY,
    SPECIFIC,
    Candidate,
    Gate,
    safety_gate,
    specific_gate,
)
from skillc.author.distill.drafting import CANDIDATES
from skillc.author.distill.runs import texts_in
from skillc.author.distill.tools import is_common
from skillc.base import limits
from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY
from skillc.base.text import count, one_line, some
from skillc.core.formats.frontmatter import read_frontmatter
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials.plans import HarnessBlocked
from skillc.evaluate.evals.trials.recording import Masker
from skillc.evaluate.harness.protocol import Harness
from skillc.evaluate.harness.writing import write_with

_STEP = re.compile(r"^ *\d+[.)] +(.+)", re.MULTILINE)
_INLINE_SHELL = re.compile(r"!`|```!")
# Raw text that is no plain phrase, and so could not have been written by chance.
_TELLING = re.compile(r"(?=.{8})(?:.*[\d/@=_.-]\w|.{30}|\S+ \S+ \S)")


def is_worth_writing(candidate: Candidate) -> bool:
    """Generic steps are worth a model's time only if the agent said why it took them."""
    failed = {gate.name for gate in candidate.gates if not gate.passed} - {REAL_EVIDENCE}
    sources = (run for run in candidate.training if run.digest in candidate.sources)
    is_explained = all(
        2 * sum(bool(call.said) for call in run.transcript.calls) > len(run.steps) for run in sources
    )
    return not failed or (failed == {SPECIFIC} and is_explained)


def written_by(harness: Harness, candidate: Candidate) -> Candidate:
    reply, changes, problems = write_with(harness, write_brief(candidate), {})
    if reply.blocked:
        raise HarnessBlocked(harness, reply.blocked)
    entry = (changes.pop(ENTRY, None) or b"").decode(errors="replace")
    problems += [f"it also wrote {some(sorted(changes))}"] if changes else []
    problems += ["it repeats a credential"] if Masker(harness.env)(entry) != entry else []
    return _gated(candidate, entry, reply.model or harness.model or harness.name, problems)


def as_written_earlier(work: WorkTree, audit: Audit, candidate: Candidate) -> Candidate | None:
    """With the draft on disk, if a model wrote that from the same evidence. It is gated again."""
    real = work.find(f"{CANDIDATES}/{candidate.name}/{ENTRY}")
    content = work.read(real) if real else b""
    for event in audit.events(candidate.name, "drafted")[-1:]:
        is_same = event.get("sources") == candidate.sources and event.get("files", {}).get(ENTRY) == mark(
            content
        )
        if is_same and "model" in event:
            return _gated(candidate, content.decode(errors="replace"), event["model"], [])
    return None


def _gated(candidate: Candidate, entry: str, model: str, problems: list[str]) -> Candidate:
    """Text that fails one of these gates is not kept, even as a draft."""
    problems = problems or _format_problems(candidate, entry)
    gates = [Gate("format", not problems, "; ".join(problems) or "it is one SKILL.md, with no authority")]
    if not problems:
        gates += [specific_gate(_STEP.findall(entry)), safety_gate(entry), _redaction_gate(candidate, entry)]
    kept = entry if all(gate.passed for gate in gates) else ""
    evidence = [gate for gate in candidate.gates if gate.name not in (SPECIFIC, SAFETY)]
    return candidate._replace(entry=kept, gates=evidence + gates, model=model)


def _format_problems(candidate: Candidate, entry: str) -> list[str]:
    if not entry:
        return [f"the agent wrote no {ENTRY}"]
    try:
        fields = read_frontmatter(entry.encode()).data
    except Refusal as refusal:
        return [refusal.diagnostics[0].message]
    description = fields.get("description")
    tools = [step["tools"] for step in candidate.steps if not any(map(is_common, step["tools"]))]
    unnamed = sorted({names[0] for names in tools if not any(name in entry for name in names)})
    checks = {
        f"its name is not {candidate.name}": fields.get("name") == candidate.name,
        f"it needs a description of at most {limits.DESCRIPTION_CHARACTERS:,} characters": isinstance(
            description, str
        )
        and 0 < len(description.strip()) <= limits.DESCRIPTION_CHARACTERS,
        "its frontmatter has more than a name and a description": fields.keys() <= {"name", "description"},
        "it has inline shell, which a host runs without asking": not _INLINE_SHELL.search(entry),
        "it has no numbered steps": bool(_STEP.search(entry)),
        f"it leaves out tools that the runs used: {some(unnamed)}": not unnamed,
    }
    return [problem for problem, holds in checks.items() if not holds]


def _redaction_gate(candidate: Candidate, entry: str) -> Gate:
    """The brief has nothing raw, but an agent may have found the traces themselves."""
    calls = (call for run in candidate.training for call in run.transcript.calls)
    raw = {
        one_line(line)
        for call in calls
        for text in (*texts_in(call.input), call.output)
        for line in text.splitlines()
    }
    text, shown = one_line(entry), write_brief(candidate)
    repeated = [line for line in raw if line in text and _TELLING.match(line) and line not in shown]
    credentials = candidate.training[0].credentials
    # The brief can hold one only by chance: as the name of a tool, say.
    leaked = {*map(str.lower, credentials.within(text))} - {*map(str.lower, credentials.within(shown))}
    detail = f"it repeats {count(len(repeated), 'raw line')} and {count(len(leaked), 'credential')}"
    return Gate("redaction", not (repeated or leaked), detail)
