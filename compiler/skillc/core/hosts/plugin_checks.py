"""Checks a library's plugins: their manifests, commands, subagents, hooks and MCP servers."""

import json
import re

from skillc.base.diagnostics import Diagnostic, Rule, thaw
from skillc.base.paths import ENTRY, is_within, join, parent
from skillc.base.text import did_you_mean
from skillc.core.emit.plan import Plan
from skillc.core.formats import rules as format_rules
from skillc.core.formats.json_edit import Keys, line_of
from skillc.core.hosts import rules
from skillc.core.source import components as parts
from skillc.core.source.generated import is_generated
from skillc.core.source.model import Component, Library, Plugin, Record
from skillc.core.source.plugins import MANIFESTS, MARKETPLACES, stated_versions

_CLAUDE_EVENTS = """SessionStart Setup InstructionsLoaded UserPromptSubmit UserPromptExpansion PreToolUse
    PermissionRequest PermissionDenied PostToolUse PostToolUseFailure PostToolBatch Notification
    MessageDisplay SubagentStart SubagentStop TaskCreated TaskCompleted Stop StopFailure TeammateIdle
    ConfigChange CwdChanged DirectoryAdded FileChanged WorktreeCreate WorktreeRemove PreCompact PostCompact
    Elicitation ElicitationResult SessionEnd"""
_GEMINI_EVENTS = (
    "BeforeAgent AfterAgent BeforeTool AfterTool BeforeModel AfterModel BeforeToolSelection PreCompress"
)
# Cursor's and Copilot's, in files whose hooks are not nested in groups.
_FLAT_EVENTS = """sessionStart sessionEnd preToolUse postToolUse postToolUseFailure subagentStart subagentStop
    beforeShellExecution afterShellExecution beforeMCPExecution afterMCPExecution beforeReadFile afterFileEdit
    beforeSubmitPrompt preCompact stop afterAgentResponse afterAgentThought beforeTabFileRead afterTabFileEdit
    workspaceOpen userPromptSubmitted agentStop errorOccurred notification permissionRequest"""
_TOOLS = ("Bash", "Read", "Write", "Edit", "Grep", "Glob", "Task", "WebFetch", "WebSearch", "NotebookEdit")
_RESERVED_MARKETPLACES = (
    *("claude-code-marketplace", "claude-code-plugins", "claude-plugins-official", "anthropic-marketplace"),
    *("anthropic-plugins", "agent-skills", "knowledge-work-plugins", "life-sciences"),
)
ROOTED = (
    r"""\$\{?(?:(?:CLAUDE|CURSOR)_PLUGIN_ROOT|PLUGIN_ROOT|extensionPath)\}?["']?/"""
    r"""([\w./@+-]*[\w/])(?![\w./-]*[*<{$\[])"""
)
_PATH_KEYS = ("skills", "commands", "agents", "hooks", "mcpServers", "lspServers", "outputStyles")


def check_plugins(library: Library, plan: Plan | None) -> list[Diagnostic]:
    """What the plan generates counts as there."""
    checker = _Checker(library, plan)
    for plugin in library.plugins.values():
        checker.plugin(plugin)
    for path, data, _ in library.marketplaces:
        name = data.get("name")
        if path == MARKETPLACES["claude-code"] and name in _RESERVED_MARKETPLACES:
            checker.report(rules.RESERVED, path, ("name",), f'Claude Code keeps "{name}" for Anthropic')
    listed = {parent(folder) for one in library.plugins.values() for folder in one.skill_folders}
    holders = {parent(one.folder) for one in library.plugins.values()} - {""}
    for skill in (one for one in library.skills.values() if one.internal and not one.plugins):
        is_marked = "internal" in (skill.frontmatter.get("metadata") or {})
        is_among_plugins = parent(skill.folder) in listed - {""} or any(
            is_within(skill.folder, holder) for holder in holders
        )
        if skill.folder[:1] != "." and is_among_plugins and not is_marked:
            checker.found.append(rules.UNLISTED_SKILL.at(skill.entry, f'no plugin lists "{skill.name}"'))
    return checker.found


class _Checker:
    def __init__(self, library: Library, plan: Plan | None) -> None:
        self.plan = plan
        self.library, self.tree, self.found = library, library.tree, list[Diagnostic]()

    def report(self, rule: Rule, path: str, keys: Keys, message: str, fix: str = "") -> None:
        text = self.tree.read(self.tree.find(path) or path).decode()
        self.found.append(rule.at(path, message, line_of(text, keys), fix=fix))

    def has(self, plugin: Plugin, written: str) -> bool:
        real = self.tree.resolve(join(plugin.folder, written))
        if real and self.plan and any(is_within(real, root) for root in self.plan.roots):
            if real in self.plan.roots or real in self.plan.files or f"{real}/{ENTRY}" in self.plan.files:
                return True
            if is_generated(self.tree, f"{real}/{ENTRY}"):
                return False  # the build removes it
        return self.tree.has_source(real)

    def plugin(self, plugin: Plugin) -> None:
        versioned = {(place.path, place.keys) for place, _ in stated_versions(plugin)}
        for path, keys, data in plugin.manifests:
            if not isinstance(name := data.get("name"), str) or not re.fullmatch(r"[^\s/\\:@]+", name):
                message, fix = (
                    "a plugin needs a name, with no space or slash",
                    'Write one as "name": "my-plugin".',
                )
                self.report(rules.RESERVED, path, (*keys, "name"), message, fix)
            if (
                "version" in data
                and data["version"] != "latest"
                and (path, (*keys, "version")) not in versioned
            ):
                message = f"{json.dumps(data['version'])} is not a version, so it is not kept in step"
                self.report(
                    rules.PLUGIN_FIELD,
                    path,
                    (*keys, "version"),
                    message,
                    "Write it in quotes, as three numbers with dots between.",
                )
            if path == MARKETPLACES["claude-code"] and isinstance(name, str) and name != plugin.name:
                message = f'this lists "{name}", and its manifest calls it "{plugin.name}"'
                self.report(rules.PLUGIN_FIELD, path, (*keys, "name"), message, "Use one name in both.")
            for key in _PATH_KEYS:
                value = data.get(key)
                for written in (
                    one for one in (value if isinstance(value, list) else [value]) if isinstance(one, str)
                ):
                    if (
                        key == "agents"
                        and path.endswith(MANIFESTS["claude-code"])
                        and not written.endswith(".md")
                    ):
                        message = f'Claude Code refuses a plugin whose `agents` has the folder "{written}"'
                        fix = "List each .md file, or remove the key if they are in agents/."
                        self.report(rules.PLUGIN_PATH, path, (*keys, key), message, fix)
                    # Manifests name the usual folder of skills before it has any.
                    if not self.has(plugin, written) and parts.path_in("", written) != "skills":
                        self.report(
                            rules.PLUGIN_PATH, path, (*keys, key), f'{plugin.name} has no "{written}"'
                        )
        for kind in (parts.HOOK, parts.SERVER):
            for path in parts.json_files(self.tree, plugin, kind):
                self.found += thaw(self.tree.parsed(self.tree.file(path), parts.read_object)[1], path)
        checks = {parts.HOOK: self.hook, parts.SERVER: self.server}
        for one in plugin.components:
            checks.get(one.kind, self.page)(plugin, one)
        if not plugin.folder:
            self.own_settings(plugin)

    def page(self, plugin: Plugin, one: Component) -> None:
        if not one.path.endswith(".md"):
            return
        data, needs_repair, problems, is_bare = parts.read_page(self.tree, one.path)
        for problem in problems:
            is_optional = is_bare or problem.code == format_rules.NO_DESCRIPTION.code
            if one.kind == parts.SUBAGENT or not is_optional:
                self.found.append(
                    rules.COMPONENT.at(one.path, problem.message, problem.line, fix=problem.fix)
                )
        if needs_repair:
            message = "a host may misread this frontmatter, as it does one that lacks quotes or has a BOM"
            self.found.append(rules.COMPONENT_FRONTMATTER.at(one.path, message))
        if data and one.kind == parts.SUBAGENT and "name" not in data and not one.path.endswith(".agent.md"):
            self.found.append(rules.COMPONENT.at(one.path, "a subagent needs a `name`"))

    def hook(self, plugin: Plugin, one: Component) -> None:
        groups = one.data["groups"]
        if not isinstance(groups, list) or not all(isinstance(group, dict) for group in groups):
            self.report(rules.COMPONENT, one.path, one.keys, f"{one.name} must be a list of objects")
            return
        is_nested = any("hooks" in group for group in groups)
        events = f"{_CLAUDE_EVENTS} {_GEMINI_EVENTS} {_FLAT_EVENTS * (not is_nested)}".split()
        if one.name not in events:
            self.report(
                rules.HOOK_EVENT,
                one.path,
                one.keys,
                f'no host has "{one.name}"{did_you_mean(one.name, events)}',
            )
        for number, group in enumerate(groups):
            if problem := matcher_problem(group.get("matcher", ""), one.name):
                self.report(rules.HOOK_MATCHER, one.path, (*one.keys, number, "matcher"), problem)
        for keys, handler in parts.handlers(groups):
            if handler.get("type", "command") == "command" and not {"command", "bash", "powershell"} & {
                *handler
            }:
                self.report(rules.COMPONENT, one.path, (*one.keys, *keys), "this hook has no `command`")
            self.scripts(plugin, one.path, (*one.keys, *keys), handler, from_root=not is_nested)

    def server(self, plugin: Plugin, one: Component) -> None:
        if not one.description:
            self.report(
                rules.COMPONENT, one.path, one.keys, f'the server "{one.name}" has no `command` or `url`'
            )
        self.scripts(plugin, one.path, one.keys, one.data, from_root=False)

    def scripts(self, plugin: Plugin, path: str, keys: Keys, record: Record, *, from_root: bool) -> None:
        """`from_root` is for hosts that run a plugin's hooks in its folder."""
        line = parts.command_line(record)
        line = re.sub(r"^\./", "${PLUGIN_ROOT}/", line) if from_root else line
        for found in re.finditer(ROOTED, line):
            real = self.tree.find(join(plugin.folder, found[1]))
            if not self.has(plugin, found[1]):
                if "node_modules" not in found[1] and not re.search(r">\s*\"?$", line[: found.start()]):
                    why = ", since Git would not commit it" * bool(real)
                    self.report(rules.PLUGIN_PATH, path, keys, f'{plugin.name} has no "{found[1]}"{why}')
            elif real and not line[: found.start()].strip("\"'") and not self.tree.file(real).executable:
                self.report(
                    rules.PLUGIN_PATH, path, keys, f"{real} is not executable", f"Run `chmod +x {real}`."
                )

    def own_settings(self, plugin: Plugin) -> None:
        stated = [one.data for one in plugin.manifests]
        is_extension = not plugin.manifests or any(
            one.path == MANIFESTS["gemini-cli"] for one in plugin.manifests
        )
        for name, key, applies in (
            (".mcp.json", "mcpServers", True),
            ("GEMINI.md", "contextFileName", is_extension),
        ):
            is_meant = any(key in data for data in stated) or any(
                key in (extra or {}) for extra in self.library.settings.data.get("manifests", {}).values()
            )
            if (
                applies
                and not is_meant
                and self.has(plugin, name)
                and b"PLUGIN_ROOT" not in self.tree.read(self.tree.find(name) or name)
            ):
                self.found.append(rules.SHIPS_OWN_SETTINGS.at(name, f"every user of {plugin.name} gets this"))


def matcher_problem(matcher: object, event: str) -> str:
    if not isinstance(matcher, str):
        return "the matcher must be text"
    try:
        re.compile(re.sub(r"\(\?<(?=\w)", "(?P<", matcher) if matcher != "*" else "")
    except re.error as error:
        return f'"{matcher}" is no regular expression: {error.msg}'
    words = matcher.split("|") if event.endswith("ToolUse") and event[0].isupper() else []
    wrong = [
        (word, tool)
        for word in words
        for tool in _TOOLS
        if word != tool and word.strip().lower() == tool.lower()
    ]
    return next(
        (f'"{word}" matches no tool; write "{tool}"' for word, tool in wrong if tool not in words), ""
    )
