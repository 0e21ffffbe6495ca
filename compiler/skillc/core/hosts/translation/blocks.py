"""Checks a component's block for one host, since its values are written as given."""

import math

from skillc.core.hosts.plugin_checks import matcher_problem
from skillc.core.source.components import HOOK
from skillc.core.source.model import Component, Record


def block_problem(component: Component, block: Record) -> str:
    """Empty if the block can be used."""
    for key, value in block.items():
        if not _is_writable({key: value}):
            return f"`{key}` must be text, a number, true, false, or a list or mapping of those"
    if not isinstance(block.get("allowWider", False), bool):
        return "`allowWider` must be true or false"
    if not isinstance(block.get("prompt", ""), str):
        return "`prompt` must be text"
    return _hook_problem(component.name, block) if component.kind == HOOK else ""


def _hook_problem(event: str, block: Record) -> str:
    if "command" in block and not (isinstance(block["command"], str) and block["command"].strip()):
        return "`command` must be a command line"
    timeout = block.get("timeout")
    if timeout is not None and not (type(timeout) in (int, float) and timeout > 0):
        return "`timeout` must be a number of seconds"
    return "" if block.get("matcher") is None else matcher_problem(block["matcher"], event)


def _is_writable(value: object) -> bool:
    """In JSON and TOML alike. A null removes a field, and means nothing in a list."""
    if isinstance(value, dict):
        return all(isinstance(key, str) and (one is None or _is_writable(one)) for key, one in value.items())
    if isinstance(value, list):
        return all(map(_is_writable, value))
    return math.isfinite(value) if isinstance(value, float) else isinstance(value, str | int)
