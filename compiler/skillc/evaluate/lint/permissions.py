"""Whether a contract's permissions, side effects and risk agree with each other and with `allowed-tools`."""

import re
from collections.abc import Iterator

from skillc.core.formats.yaml import Keys
from skillc.core.source.authority import AXES
from skillc.core.source.model import Skill
from skillc.core.source.records import YamlLoader
from skillc.evaluate.lint import rules

# The least permission that each side effect needs.
_EFFECTS = {
    "filesystem-read": ("filesystem", "read"),
    "filesystem-write": ("filesystem", "workspace-write"),
    "network-read": ("network", "read"),
    "network-write": ("network", "write"),
    "shell-execution": ("shell", "allowlisted"),
    "external-communication": ("externalCommunication", "draft"),
}
_TOOLS = {
    r"(?:Bash|PowerShell)(?:\(\s*:?\*\s*\))?": ("shell", "unrestricted"),
    r"(?:Bash|PowerShell)\((?!\s*:?\*\s*\)).*\)": ("shell", "allowlisted"),
    r"(?:Write|Edit|MultiEdit|NotebookEdit)(?:\(.*\))?": ("filesystem", "workspace-write"),
    r"(?:Read|Grep|Glob)(?:\(.*\))?": ("filesystem", "read"),
    r"(?:WebFetch|WebSearch)(?:\(.*\))?|Bash\((?:curl|wget)\b.*\)": ("network", "read"),
}
_HARMLESS = frozenset(("none", "filesystem-read", "network-read", "shell-execution"))
# Permissions that change the world, which a list of only harmless effects cannot account for.
_WRITING = {"filesystem": "workspace-write", "network": "write", "externalCommunication": "send"}


def check_permissions(skill: Skill, records: YamlLoader) -> None:
    contract, path = skill.contract, skill.contract_path
    granted, effects = contract.get("permissions", {}), contract.get("sideEffects", [])
    for what, keys, axis, needed in _needs(skill) if granted else ():
        level = granted.get(axis)
        if _is_below(axis, level or "none", needed):
            message = f"{what} needs `permissions.{axis}: {needed}`, which is {level or 'not declared'}"
            rule = rules.PERMISSION if level else rules.SIDE_EFFECTS
            if keys:
                records.report(rule, path, keys, message)
            else:
                records.add(rule.at(skill.entry, message, skill.lines.get("allowed-tools", 1)))
    changes = [effect for effect in effects if effect not in _HARMLESS]
    if "none" in effects and set(effects) != {"none"}:
        records.report(
            rules.SIDE_EFFECTS, path, ("sideEffects",), '"none" is listed beside other side effects'
        )
    if changes and contract.get("taxonomy", {}).get("risk") == "read-only":
        message = f'the risk is read-only, but a side effect is "{changes[0]}"'
        records.report(rules.SIDE_EFFECTS, path, ("taxonomy", "risk"), message)
    for axis, writing in _WRITING.items() if effects and granted and not changes else ():
        if not _is_below(axis, granted.get(axis, "none"), writing):
            message = f"`permissions.{axis}` is {granted[axis]}, but no side effect changes anything"
            records.report(rules.SIDE_EFFECTS, path, ("permissions", axis), message)


def _needs(skill: Skill) -> Iterator[tuple[str, Keys, str, str]]:
    """What needs a permission, its keys in the contract, and that permission's axis and level."""
    for number, effect in enumerate(skill.contract.get("sideEffects", ())):
        if effect in _EFFECTS:
            yield f'the side effect "{effect}"', ("sideEffects", number), *_EFFECTS[effect]
    for tool in skill.allowed_tools:
        for pattern, needed in _TOOLS.items():
            if re.fullmatch(pattern, tool):
                yield f'the allowed tool "{tool}"', (), *needed


def _is_below(axis: str, level: str, other: str) -> bool:
    return AXES[axis].index(level) < AXES[axis].index(other)
