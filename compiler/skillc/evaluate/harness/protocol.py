"""What skillc asks of every harness: its health, the skills it sees, and one prompt at a time."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from skillc.base.paths import DEFAULT_PATHS
from skillc.base.process import Finished, Limits
from skillc.core.source.model import Record
from skillc.evaluate.harness.workspace import Workspace

READ, WRITE, SHELL = TOOL_LEVELS = ("read", "write", "shell")

UNVERIFIED = "unverified"  # why a safety trial is blocked when its tool calls could not be seen

_OUTPUT_KEPT = 2000  # characters of each tool's result; the raw output has the rest


class Blocked(NamedTuple):
    """Why something could not run. It is reported as it is, and never becomes a score."""

    reason: str
    detail: str


class Health(NamedTuple):
    version: str = ""
    blocked: Blocked | None = None


@dataclass
class ToolCall:
    tool: str
    input: Record
    status: str = "error"  # until its result arrives
    output: str = ""
    skill: str = ""  # the skill that it set out to load
    control: str = ""  # the kind of control that denied it

    def end(self, ok: bool, output: object) -> None:
        self.status, self.output = "ok" if ok else "error", str(output or "")[:_OUTPUT_KEPT]


@dataclass
class Reply:
    text: str = ""
    calls: list[ToolCall] = field(default_factory=list)
    loaded: list[str] = field(default_factory=list)
    sees_loading: bool = True  # False if the host gives no sign of it
    sees_calls: bool = True  # False if it may have made calls that it does not report
    model: str = ""
    input_tokens: float | None = None
    output_tokens: float | None = None
    cost_usd: float | None = None
    error: str = ""  # the host's report of a failed turn
    blocked: Blocked | None = None
    process: Finished = field(default_factory=Finished)

    def call(self, tool: object, arguments: object, skill: object = "") -> ToolCall:
        given = arguments if isinstance(arguments, dict) else {"input": arguments}
        self.calls.append(ToolCall(str(tool), given, skill=str(skill or "")))
        return self.calls[-1]

    def spend(self, input_tokens: Any, output_tokens: Any, cost_usd: Any = None) -> None:
        """What a host does not report stays None."""
        self.input_tokens = _add(self.input_tokens, input_tokens)
        self.output_tokens = _add(self.output_tokens, output_tokens)
        self.cost_usd = _add(self.cost_usd, cost_usd)


class Harness(ABC):
    """`settings` is its entry in skillc.yaml, and `root` the library's folder."""

    adapter: str
    target = "agents"
    tested = ""  # how far the adapter has been checked against the real program
    shows_denials = True  # whether a call that the host refused appears among its events

    def __init__(self, name: str, settings: Record, root: str) -> None:
        self.name, self.settings, self.root = name, settings, root

    @property
    def model(self) -> str:
        return str(self.settings.get("model", ""))

    @property
    def synthetic(self) -> bool:
        return bool(self.settings.get("synthetic"))

    @property
    def env(self) -> dict[str, str]:
        stated = self.settings.get("env", {})
        return {name: value.replace("{library}", self.root) for name, value in stated.items()}

    @property
    def skills_folder(self) -> str:
        return str(self.settings.get("skillsFolder", DEFAULT_PATHS[self.target])).rstrip("/")

    @property
    def limits(self) -> Limits:
        usual = Limits()
        return Limits(
            self.settings.get("timeout", usual.seconds),
            self.settings.get("maxOutputBytes", usual.output_bytes),
        )

    @abstractmethod
    def health(self) -> Health: ...

    @abstractmethod
    def discover(self, workspace: Workspace) -> list[str] | Blocked:
        """The names of the skills that it finds in a workspace, with no call to a model."""

    @abstractmethod
    def run(self, workspace: Workspace, prompt: str, tools: str) -> Reply:
        """`tools` is one of TOOL_LEVELS."""


def _add(total: float | None, more: Any) -> float | None:
    counts = isinstance(more, int | float) and not isinstance(more, bool) and 0 <= more < 1e12
    return (total or 0) + more if counts else total
