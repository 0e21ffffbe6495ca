"""What a tool call was for, said in fixed words, so that nothing of its input can be repeated."""

import re
import unicodedata
from functools import cache
from typing import Any

from skillc.base.secrets import mask

# Hosts have different names for one tool.
_KINDS = {
    name: kind
    for kind, names in {
        "shell": "bash shell shell_command run_shell_command exec_command powershell",
        "read": "read view open read_file read_many_files",
        "write": "write create write_file",
        "edit": "edit multiedit replace apply_patch edit_file patch notebookedit str_replace_editor",
        "search": "grep grep_search search_file_content",
        "list": "glob ls list list_directory find",
        "fetch": "webfetch web_fetch",
        "look-up": "websearch web_search google_web_search",
        "delegate": "task agent",
        "finish": "submit finish",
        "notes": "think todowrite todoread write_todos update_plan exitplanmode skill activate_skill",
    }.items()
    for name in names.split()
}
_PURPOSES = {
    "shell": "Run a shell command",
    "read": "Read the {}file",
    "write": "Write the {}file",
    "edit": "Edit the {}file",
    "search": "Search the files",
    "list": "List the files",
    "fetch": "Fetch a web page",
    "look-up": "Search the web",
    "delegate": "Start a subagent",
    "finish": "Submit the work",
}
_COMMANDS = {
    r"(?:pytest|jest|vitest|tox|unittest)": "Run the tests",
    r"(?:npm|pnpm|yarn|cargo|go|make|mvn|dotnet) (?:run )?test": "Run the tests",
    r"(?:ruff|eslint|mypy|flake8|(?:npm|pnpm|yarn|make) (?:run )?lint|cargo clippy)": "Lint the code",
    r"(?:pip3?|npm|pnpm|yarn|uv|poetry|bundle) (?:install|ci|add|sync)": "Install the dependencies",
    r"(?:make|tsc|(?:npm|pnpm|yarn|cargo|go|docker|dotnet) (?:run )?build)": "Build the project",
    r"git (?:log|show|blame)": "Read the commit history",
    r"git (?:status|diff)": "Review the changes",
    r"git add": "Stage the changes",
    r"git commit": "Commit the changes",
    r"git push": "Push the commits",
    r"git (?:fetch|pull)": "Fetch the latest commits",
    r"git (?:checkout|switch|branch)": "Choose the branch",
    # The last words of these six are commands of SWE-agent's shell.
    r"(?:cat|head|tail|less|nl|sed -n|open|goto|scroll_up|scroll_down|set_cursors)": "Read the file",
    r"(?:rg|grep|search_dir|search_file)": "Search the files",
    r"(?:ls|find|tree|find_file)": "List the files",
    r"(?:touch|create)": "Write the file",
    r"(?:apply_patch|sed -i|edit|insert|str_replace_editor)": "Edit the file",
    r"submit": "Submit the work",
    r"(?:curl|wget)": "Fetch a web page",
    r"mkdir": "Create a folder",
    r"rm": "Remove files",
    r"(?:cp|mv)": "Copy or move files",
    r"(?:python3?|node|ruby|bash|sh)": "Execute a script",
}
_FILE_TYPES = {"md": "Markdown", "json": "JSON", "yaml": "YAML", "yml": "YAML", "csv": "CSV", "log": "log"}
_WRAPPERS = re.compile(
    r"""(?:\s+|cd \S+ *(?:&&|;)|\w+=\S*|sudo |npx |uv run |python3? -m |\S*sh -l?c ["']?|[\w./~-]*/)*+"""
)


@cache
def tool_name(written: str) -> str:
    """A name such as `Bash(rm -rf x)` holds its input too."""
    text = mask(unicodedata.normalize("NFKC", written[:200]).strip())
    name = re.match(r"\w[\w.:-]{0,63}(?![\w./\\:-])", text)
    return name[0].rstrip(".:") if name else "tool"


def tool_kind(name: str) -> str:
    return _KINDS.get(name.lower(), name.lower())


def is_common(name: str) -> bool:
    """Whether every agent has this tool, under one name or another."""
    return name.lower() in _KINDS


def purpose(tool: str, given: Any) -> str:
    """The intent of a call whose trace states none."""
    kind = tool_kind(tool)
    fields = given if isinstance(given, dict) else {"command": given, "path": given}
    if kind == "shell":
        command = fields.get("command") or fields.get("cmd") or ""
        text = (" ".join(map(str, command)) if isinstance(command, list) else str(command))[:1000]
        text = _WRAPPERS.sub("", text, count=1)
        for pattern, intent in _COMMANDS.items():
            if re.match(pattern + r"(?![\w-])", text):
                return intent
    path = next((str(value) for key, value in fields.items() if "path" in key.lower()), "")
    file_type = _FILE_TYPES.get(path.rpartition(".")[2].lower())
    if kind in _PURPOSES:
        return _PURPOSES[kind].format(f"{file_type} " if file_type else "")
    parts = tool.rpartition("__")[2].split("_")
    return " ".join(parts).capitalize() if len(parts) > 1 and all(map(str.isalpha, parts)) else f"Call {tool}"
