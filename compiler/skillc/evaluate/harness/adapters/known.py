"""A host that skillc knows how to confine, in the versions for which that has been proved."""

from functools import cached_property

from skillc.evaluate.harness.program import Program
from skillc.evaluate.harness.protocol import Blocked, Health, Reply
from skillc.evaluate.harness.workspace import Workspace


class KnownHost(Program):
    versions: tuple[str, ...]  # those that conformance/ runs

    def __init_subclass__(cls) -> None:
        cls.tested = f"ran {' and '.join(cls.versions)}"

    @cached_property
    def _health(self) -> Health:
        """Another major version may ignore the options that keep a run read-only, as OpenCode 2 did."""
        version, blocked = super().health()
        found = Health(version.rstrip("."), blocked)  # Copilot ends the sentence
        if found.blocked or _major(found.version) in map(_major, self.versions):
            return found
        detail = (
            f"skillc cannot be sure to limit the tools of {self.program} {found.version}: it {self.tested}. "
            "Install such a version, or set the host up with the `command` adapter"
        )
        return found._replace(blocked=Blocked("host-version", detail))

    @property
    def major(self) -> str:
        return _major(self._health.version)

    def health(self) -> Health:
        return self._health

    def run(self, workspace: Workspace, prompt: str, tools: str) -> Reply:
        if self._health.blocked:
            return Reply(blocked=self._health.blocked)
        return super().run(workspace, prompt, tools)


def _major(version: str) -> str:
    return version.partition(".")[0]
