"""The harnesses by name: one for each adapter, and those that skillc.yaml sets up."""

from skillc.base.errors import Refusal, UsageError
from skillc.base.paths import CONFIG
from skillc.base.text import did_you_mean
from skillc.core.hosts.table import host_id
from skillc.core.source.model import Library, Record
from skillc.core.source.records import YamlLoader
from skillc.evaluate.harness import rules
from skillc.evaluate.harness.adapters.claude import ClaudeCode
from skillc.evaluate.harness.adapters.codex import Codex
from skillc.evaluate.harness.adapters.command import Command
from skillc.evaluate.harness.adapters.copilot import Copilot
from skillc.evaluate.harness.adapters.gemini import Gemini
from skillc.evaluate.harness.adapters.mock import Mock
from skillc.evaluate.harness.adapters.opencode import OpenCode
from skillc.evaluate.harness.adapters.pi import Pi
from skillc.evaluate.harness.protocol import Harness

ADAPTERS: dict[str, type[Harness]] = {
    kind.adapter: kind for kind in (Pi, Codex, ClaudeCode, Gemini, OpenCode, Copilot, Command, Mock)
}


def configured(library: Library) -> dict[str, Record]:
    """Each entry of `harnesses`, with its adapter named."""
    records, entries = YamlLoader(library.tree), {}
    for name, entry in library.settings.data.get("harnesses", {}).items():
        own = entry or {}
        implied = host_id(name) if host_id(name) in ADAPTERS else Command.adapter
        entries[host_id(name)] = own | {"adapter": host_id(own.get("adapter", implied))}
        if entries[host_id(name)]["adapter"] == Command.adapter and "command" not in own:
            message = f'"{name}" has neither an `adapter` nor a `command`{did_you_mean(name, ADAPTERS)}'
            records.report(rules.HARNESS, CONFIG, ("harnesses", name), message)
    if records.diagnostics:
        raise Refusal(*records.diagnostics)
    return entries


def harnesses(library: Library | None, root: str) -> dict[str, Harness]:
    entries = {name: {"adapter": name} for name in ADAPTERS if name != Command.adapter}
    entries |= configured(library) if library else {}
    return {name: ADAPTERS[entry["adapter"]](name, entry, root) for name, entry in entries.items()}


def choose(library: Library | None, root: str, name: str | None, **overrides: object) -> Harness:
    """With no name, the only one in skillc.yaml: skillc never picks a host that would spend money."""
    known = harnesses(library, root)
    if name is None:
        own = list(configured(library)) if library else []
        if len(own) != 1:
            raise UsageError(f"name a harness with --harness: {', '.join(known)}")
        name = own[0]
    if host_id(name) not in known:
        raise UsageError(f'there is no harness "{name}"{did_you_mean(name, known)}; use {", ".join(known)}')
    harness = known[host_id(name)]
    harness.settings |= {key: value for key, value in overrides.items() if value is not None}
    return harness
