"""Reads `allowed-tools`."""

from typing import Any


def tool_list(value: Any) -> list[str]:
    """`allowed-tools` as a list, whether it was written with spaces, with commas or as YAML."""
    if isinstance(value, list):
        return [tool for item in value for tool in tool_list(item)]
    if isinstance(value, dict):
        # `Bash: true` is a switch; `Bash(git: *)` is one tool that YAML took for a pair.
        return [
            key if item in (True, None) else f"{key}: {item}"
            for key, item in value.items()
            if item is not False
        ]
    tools, depth = [""], 0
    for character in "" if value is None else str(value).strip().removeprefix("[").removesuffix("]"):
        depth = max(0, depth + (character == "(") - (character == ")"))
        if depth or not (character == "," or character.isspace()):
            tools[-1] += character
        elif tools[-1]:
            tools.append("")
    return [tool.strip("'\"") for tool in tools if tool]
