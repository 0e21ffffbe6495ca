"""From traces to runs, whose steps hold nothing raw."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from skillc.author.distill import rules
from skillc.author.distill.credentials import Credentials
from skillc.author.distill.families import grouped
from skillc.author.distill.intents import general_intent, is_generic, redacted
from skillc.author.distill.tools import purpose, tool_kind, tool_name
from skillc.author.distill.traces.files import TraceReader
from skillc.author.distill.traces.model import Call, Transcript
from skillc.base.errors import Refusal
from skillc.base.text import some


class Step(NamedTuple):
    tool: str
    intent: str
    ok: bool


class Run(NamedTuple):
    digest: str
    family: str
    split: str
    succeeded: bool | None  # None if nothing says
    synthetic: bool
    steps: list[Step]
    transcript: Transcript  # raw, so only ever shown redacted
    credentials: Credentials  # of all the traces

    def quote(self, text: str, raw: Iterable[str], sentences: int) -> str:
        """The start of something that was said in it, redacted."""
        return redacted(text, [*raw, *self.credentials.within(text)], sentences)


class Traces(NamedTuple):
    runs: list[Run]  # by digest
    skipped: list[str]


def read_runs(
    paths: Sequence[str], failed: Sequence[str] = (), succeeded: bool | None = None, family: str | None = None
) -> Traces:
    """The last three say what a trace itself does not. Raises `Refusal` with every problem."""
    reader = TraceReader()
    reader.read(failed, False)
    reader.read(paths, succeeded)
    if not reader.transcripts:
        message = "there is no trace here" + (f" ({some(reader.skipped, 3)})" if reader.skipped else "")
        raise Refusal(rules.TRAJECTORY.at(paths[0], message))
    credentials = Credentials(reader.transcripts.values())
    runs = [_run(one, credentials) for one in grouped(list(reader.transcripts.values()), family)]
    return Traces(runs, sorted(set(reader.skipped)))


def _run(one: Transcript, credentials: Credentials) -> Run:
    steps = [step for call in one.calls if (step := step_of(call, credentials))]
    return Run(one.digest, one.family, one.split, one.succeeded, one.synthetic, steps, one, credentials)


def step_of(call: Call, credentials: Credentials) -> Step | None:
    """None for a call with which an agent only keeps notes."""
    tool = tool_name(call.tool)
    if call.intent is not None:
        raw = texts_in(call.input) + credentials.within(call.intent)
        return Step(tool, general_intent(tool, call.intent, raw), call.ok)
    if tool_kind(tool) == "notes":
        return None
    intent, fields = purpose(tool, call.input), call.input if isinstance(call.input, dict) else {}
    # Some hosts have the agent describe each command.
    if tool_kind(tool) == "shell" and is_generic(intent) and isinstance(fields.get("description"), str):
        raw = texts_in([value for key, value in fields.items() if key != "description"])
        raw += credentials.within(fields["description"])
        described = general_intent(tool, fields["description"], raw)
        intent = intent if is_generic(described) else described
    return Step(tool, intent, call.ok)


def texts_in(value: Any) -> list[str]:
    found, pending = [], [value]
    while pending:
        if isinstance(item := pending.pop(), str):
            found.append(item)
        elif isinstance(item, dict | list):
            pending += item.values() if isinstance(item, dict) else item
    return found
