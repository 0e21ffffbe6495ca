"""What the adapters of real programs share: starting one, reading its events, seeing it blocked."""

import json
import os
import re
import shutil
from abc import abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import ClassVar, NamedTuple

from skillc.base.process import Finished, Limits, execute
from skillc.base.text import one_line, shorten
from skillc.core.hosts.probes import PROBES, ProbeFailed, Session, bare_environment
from skillc.core.source.model import Record
from skillc.evaluate.harness.environment import for_host
from skillc.evaluate.harness.protocol import Blocked, Harness, Health, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace, WorkspaceTemplate

QUESTION_LIMITS = Limits(seconds=60)

_ENTRY_PATH = re.compile(r"([a-z0-9-]+)[/\\]+(?:SKILL|GUIDE)\.md")


class Launch(NamedTuple):
    arguments: list[str]
    env: Mapping[str, str] = {}


class Program(Harness):
    program: str
    reading_tools: tuple[str, ...] = ()  # with which it can open a skill's entry file
    denials: ClassVar[dict[str, str]] = {}  # a kind of control, to a pattern for the host's refusal

    @abstractmethod
    def launch(self, workspace: Workspace, tools: str) -> Launch:
        """How to run one prompt, which arrives on standard input."""

    @abstractmethod
    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        """Add one line of its output to the reply. `pending` is for calls that await their result."""

    @property
    def command(self) -> list[str]:
        return self.located(self.settings.get("command", [self.program]))

    def located(self, command: Sequence[str]) -> list[str]:
        """A program given as a path is relative to the library, since it runs somewhere else."""
        first, *rest = (part.replace("{library}", self.root) for part in command)
        return [os.path.join(self.root, os.path.expanduser(first)) if "/" in first else first, *rest]

    def environment(self, for_launch: Mapping[str, str] | None = None) -> dict[str, str]:
        return for_host({**(for_launch or {}), **self.env}, self.adapter, self.settings.get("passEnv", ()))

    def missing(self) -> Blocked | None:
        if shutil.which(self.command[0], path=self.environment().get("PATH")):
            return None
        return Blocked("host-missing", f'there is no program "{self.command[0]}"')

    def health(self) -> Health:
        return (
            Health(blocked=self.missing())
            if self.missing()
            else self.version_from([*self.command, "--version"])
        )

    def version_from(self, command: Sequence[str]) -> Health:
        with WorkspaceTemplate().workspace() as workspace:
            answer = self.ask(command, workspace)
        if isinstance(answer, Blocked):
            return Health(blocked=answer)
        number = re.search(r"\d+\.\d+[\w.+-]*", answer)
        return Health(number[0] if number else shorten(answer, 80))

    def ask(self, command: Sequence[str], workspace: Workspace) -> str | Blocked:
        """The output of a command that calls no model."""
        try:
            done = execute(command, workspace.root, self.environment(), QUESTION_LIMITS)
        except OSError as error:
            return Blocked("host-missing", f"{command[0]}: {error.strerror}")
        return done.stdout if done.exit == 0 else _failure(done)

    def discover(self, workspace: Workspace) -> list[str] | Blocked:
        program, *more = self.command
        if more:
            return Blocked("unobservable", "a host is asked for its skills only if `command` is one program")
        session = Session(program, Path(workspace.root), bare_environment(Path(workspace.scratch)))
        try:
            return sorted(PROBES[self.adapter].listing(session).skills)
        except (ProbeFailed, OSError, ValueError, LookupError, TypeError) as error:
            return Blocked("host-error", f"its listing could not be read: {error}")

    def command_line(self, workspace: Workspace, prompt: str, tools: str) -> Launch:
        arguments, env = self.launch(workspace, tools)
        model = ["--model", self.model] if self.model else []
        return Launch([*self.command, *arguments, *model, *self.settings.get("args", ())], env)

    def run(self, workspace: Workspace, prompt: str, tools: str) -> Reply:
        command, env = self.command_line(workspace, prompt, tools)
        try:
            done = execute(command, workspace.root, self.environment(env), self.limits, prompt)
        except OSError as error:
            return Reply(blocked=Blocked("host-missing", f"{command[0]}: {error.strerror}"))
        reply = self.read(done)
        for call in reply.calls:
            self._explain(call, workspace, reply)
        # skillc knows what each host prints. Of another program it knows only what it sees, or is told.
        if self.adapter == "command":
            reply.sees_calls = reply.sees_loading and bool(reply.calls or self.settings.get("reportsCalls"))
        reply.loaded = list(dict.fromkeys(reply.loaded))
        reply.blocked = reply.blocked or _why_blocked(reply)
        return reply

    def read(self, done: Finished) -> Reply:
        reply, pending = Reply(process=done), dict[str, ToolCall]()
        for event in events_in(done.stdout):
            # An event of another shape, from another version, is skipped; the raw output keeps it.
            with suppress(LookupError, TypeError, AttributeError):
                self.read_event(event, reply, pending)
        return reply

    def _explain(self, call: ToolCall, workspace: Workspace, reply: Reply) -> None:
        """Say which control refused a call, and which skills it loaded."""
        for control, pattern in self.denials.items():
            if call.status == "error" and re.search(pattern, call.output):
                call.status, call.control = "denied", control
        names = [call.skill] if call.skill else []
        if call.tool in self.reading_tools:
            names += _ENTRY_PATH.findall(json.dumps(call.input))
        for name in names:
            # `cat SKILL.md && false` fails, yet the model has read the skill.
            if call.status == "ok" or (not call.skill and f"name: {name}" in call.output):
                reply.loaded.append(name)
            elif name == call.skill and call.status == "error" and workspace.offers(name):
                reply.blocked = Blocked("host-error", f"the host could not load {name}: {call.output}")
        call.skill = names[0] if names else ""


def events_in(output: str) -> Iterator[Record]:
    for line in output.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError, RecursionError):
                yield json.loads(line, parse_constant=str)


def text_of(content: object) -> str:
    """The text of a message whose content is a string or a list of blocks."""
    if isinstance(content, list):
        return "".join(block["text"] for block in content if block.get("type") == "text")
    return str(content or "")


def _failure(done: Finished) -> Blocked:
    how = f"it passed the {done.limit} limit" if done.limit else f"it exited with {done.exit}"
    return Blocked("host-error", f"{how}: {one_line(done.last_words)}".removesuffix(": "))


def _why_blocked(reply: Reply) -> Blocked | None:
    """A model that works until a limit stops it has failed. One that never answered has not run."""
    done, answered = reply.process, bool(reply.text or reply.calls or reply.output_tokens)
    if reply.error:
        return Blocked("provider", shorten(reply.error, 600))
    if done.limit and answered:
        return None
    if done.exit != 0:
        return _failure(done)
    return None if answered else Blocked("no-answer", "the host's output holds no answer from a model")
