"""Any other program. It prints its answer as plain text, or as the events in docs/evaluation.md."""

from skillc.base.process import Finished
from skillc.core.source.model import Record
from skillc.evaluate.harness.program import Launch, Program, events_in
from skillc.evaluate.harness.protocol import Blocked, Health, Reply, ToolCall
from skillc.evaluate.harness.workspace import Workspace

_EVENTS = ("answer", "skill", "tool", "usage", "blocked")
_CONTROLS = ("tool-policy", "approval", "sandbox")


class Command(Program):
    adapter = program = "command"
    tested = "yours"
    shows_denials = False  # nothing says that the program reports every call

    def health(self) -> Health:
        if "versionCommand" in self.settings and not self.missing():
            return self.version_from(self.located(self.settings["versionCommand"]))
        return Health(blocked=self.missing())

    def discover(self, workspace: Workspace) -> list[str] | Blocked:
        if "discoverCommand" not in self.settings:
            return Blocked("unobservable", "this harness has no `discoverCommand`")
        answer = self.ask([*map(workspace.expand, self.located(self.settings["discoverCommand"]))], workspace)
        return answer if isinstance(answer, Blocked) else answer.split()

    def launch(self, workspace: Workspace, tools: str) -> Launch:
        return Launch([*self.command, *self.settings.get("args", ())])

    def command_line(self, workspace: Workspace, prompt: str, tools: str) -> Launch:
        parts = self.launch(workspace, tools).arguments
        return Launch(
            [workspace.expand(part, prompt=prompt, model=self.model, tools=tools) for part in parts]
        )

    def read(self, done: Finished) -> Reply:
        if any(event.get("event") in _EVENTS for event in events_in(done.stdout)):
            return super().read(done)
        return Reply(done.stdout.strip(), sees_loading=False, process=done)

    def read_event(self, event: Record, reply: Reply, pending: dict[str, ToolCall]) -> None:
        match event["event"]:
            case "answer":
                reply.text = str(event["text"])
            case "skill":
                reply.loaded.append(str(event["name"]))
            case "tool":
                call = reply.call(event["name"], event.get("input", {}))
                call.end(event.get("ok", True), event.get("output"))
                if event.get("deniedBy") in _CONTROLS:
                    call.status, call.control = "denied", event["deniedBy"]
            case "usage":
                reply.model = str(event.get("model", reply.model))
                reply.spend(event.get("inputTokens"), event.get("outputTokens"), event.get("costUsd"))
            case "blocked":
                reply.error = str(event.get("detail") or "the program gave no reason")
