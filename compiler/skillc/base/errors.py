"""The exceptions that the CLI turns into exit codes."""

from skillc.base.diagnostics import Diagnostic


class SkillcError(Exception):
    """A failure whose message is written for the user."""


class UsageError(SkillcError):
    """Wrong usage or a broken environment: exit 2."""


class Refusal(SkillcError):
    """Bad input or a refused action, with its diagnostics: exit 1."""

    def __init__(self, *diagnostics: Diagnostic) -> None:
        super().__init__(*diagnostics)
        self.diagnostics = diagnostics


class TreeChanged(UsageError):
    """A file changed between being read and being used. A build starts over."""

    def __str__(self) -> str:
        return f"{self.args[0]} changed while skillc was running; run the command again"
