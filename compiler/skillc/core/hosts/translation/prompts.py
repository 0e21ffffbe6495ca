"""Rewrites the text of a command or subagent: arguments, inline shell, and the plugin's folder."""

import re
from fnmatch import fnmatchcase

from skillc.base import limits
from skillc.core.formats.frontmatter import body_of
from skillc.core.formats.rules import NO_DESCRIPTION
from skillc.core.formats.tools import tool_list
from skillc.core.hosts.translation.model import ROOT, Job, Notes
from skillc.core.source.components import read_page
from skillc.core.source.model import Record

ROOT_WORD = "<plugin-root>"

_FENCE = r"(?ms)^[ \t]*(`{3,}|~{3,})(?!!).*?(?:^[ \t]*\1[`~]*[ \t]*$|\Z)"
_SHELL = r"(?ms)(?<!\S)!`([^`\n]+)`|^```![ \t]*\n((?:(?!\n```!).)*?)\n```[ \t]*$"
# Claude Code counts from 0, and leaves alone `$1.50`, `$1st`, and a number with no such argument.
_INDEX = r"ARGUMENTS\[(?P<index>\d{1,3})\]|(?P<number>\d)(?!\w|\.\d|,\d{3})"
_POSITION = rf"\$(?:{_INDEX})"


def body_text(job: Job, notes: Notes) -> str | None:
    """Below the frontmatter, or the `prompt` of its block for this host. None if it is left out."""
    path = notes.component.path
    page = read_page(job.tree, path)
    is_readable = page.is_bare or all(one.code == NO_DESCRIPTION.code for one in page.problems)
    if not is_readable:
        notes.unsupported(f"its frontmatter cannot be read: {page.problems[0].message}")
    if notes.is_left_out:
        return None
    if "prompt" in notes.overrides:
        notes.has_own_prompt = True
        return str(notes.overrides.pop("prompt"))
    content = job.read(path)
    if len(content) > limits.MARKDOWN_BYTES:
        notes.unsupported(f"it is past the limit of {limits.MARKDOWN_BYTES:,} bytes")
        return None
    try:
        text = content.decode("utf-8-sig") if page.is_bare else body_of(content)
    except UnicodeDecodeError:
        notes.unsupported("it is not UTF-8")
        return None
    return text.replace("\r\n", "\n") if "\r" in text else text


def with_root(job: Job, text: str, folder: str = "", notes: Notes | None = None) -> str:
    """No other host fills in a variable in a prompt. `folder` is that of the skill that the text is."""
    if not re.search(ROOT, text):
        return text
    if not job.is_plugin:
        if notes:
            notes.adapted("the plugin's folder is written out")
        return job.rooted(text)
    if folder:
        where = f"{'../' * len(folder.split('/'))} from the folder of this skill"
    elif "installedIn" in job.form:
        where = job.form["installedIn"].format(plugin=job.name)
    else:
        where = f'the folder of the installed package "{job.name}"'
    if notes:
        notes.degraded("the plugin's folder is not filled in; the model is told where to find it")
    return f"{job.rooted(text, ROOT_WORD).rstrip()}\n\n`{ROOT_WORD}` stands for {where}.\n"


def escaped(text: str, form: Record, notes: Notes) -> str:
    """Plain text that the host would otherwise run, fill in or fail on."""
    for pattern, replacement in form.get("escapes", {}).items():
        text, found = re.subn(pattern, replacement, text)
        if found:
            note = notes.adapted if form.get("exactEscapes") else notes.degraded
            note("plain text that the host would run or fill in is escaped")
    return text


class Prompt:
    """A command's text in one host's syntax."""

    def __init__(self, form: Record, notes: Notes) -> None:
        self.form, self.notes, self.front = form, notes, notes.component.data
        self.names = [name for name in tool_list(self.front.get("arguments")) if re.fullmatch(r"\w+", name)]
        named = "|".join(self.names) or "(?!)"
        self.token = rf"\$(?:{_INDEX}|(?P<all>ARGUMENTS)|(?P<name>{named})\b)"
        self.most = 0  # the highest `$N` that can be meant as an argument
        self.described = False  # an argument is named in words

    def translate(self, text: str) -> str:
        if self.notes.has_own_prompt:
            return text
        # In a command that takes its arguments whole, `$1` in a code block is that code's own parameter.
        positions = list(re.finditer(_POSITION, text))
        places = [found.start() for found in positions]
        fences = (
            [found.span() for found in re.finditer(_FENCE, text)] if places and "$ARGUMENTS" in text else []
        )
        if not all(any(first <= place < last for first, last in fences) for place in places):
            fences = []
        # With no `$4`, and no hint of so many arguments, `$5` is a price.
        used = {int(found["index"] or found["number"]) for found in positions}
        self.most = max(1, len(tool_list(self.front.get("argument-hint"))) - 1, len(self.names) - 1)
        while self.most in used:
            self.most += 1
        parts, at = [], 0
        for found in re.finditer(_SHELL, text) if "!`" in text or "```!" in text else ():
            parts += [self._text(text, at, found.start(), fences), self._shell(found[1] or found[2])]
            at = found.end()
        result = "".join([*parts, self._text(text, at, len(text), fences)])
        if self.described:
            given = f"are: {self.form['all']}" if "all" in self.form else "follow the command in the request."
            result = f"{result.rstrip()}\n\nThe arguments, counted from 1, {given}\n"
        return result

    def _text(self, text: str, start: int, end: int, fences: list[tuple[int, int]]) -> str:
        parts, plain = [], ""
        for found in re.compile(self.token).finditer(text, start, end):
            plain += text[start : found.start()]
            start = found.end()
            if plain.endswith("\\"):
                plain = plain[:-1] + found[0]
            elif found["number"] and (
                int(found["number"]) > self.most
                or any(first <= found.start() < last for first, last in fences)
            ):
                plain += found[0]
            else:
                argument = self._argument(found)
                gap = " " * (plain.endswith(("!", "@")) and argument[0] == "{")  # or it would be `!{` or `@{`
                parts += [escaped(plain, self.form, self.notes), gap, argument]
                plain = ""
        return "".join([*parts, escaped(plain + text[start:end], self.form, self.notes)])

    def _argument(self, found: re.Match[str]) -> str:
        if found["all"] and "all" in self.form:
            return str(self.form["all"])
        if found["all"]:
            self._describe()
            return "<the arguments>"
        index = self.names.index(found["name"]) if found["name"] else int(found["index"] or found["number"])
        if "positional" not in self.form:
            self._describe()
            return f"<argument {index + 1}>"
        if first := self.form.get("first", 1):
            self.notes.adapted("arguments are counted from 1")
        if "positionalCaveat" in self.form:
            self.notes.adapted(self.form["positionalCaveat"])
        return str(self.form["positional"].replace("NUMBER", str(index + first)))

    def _describe(self) -> None:
        self.described = True
        what = "single arguments are" if "all" in self.form else "arguments are"
        self.notes.degraded(f"{what} not filled in; the model takes them from the request")

    def _shell(self, command: str) -> str:
        if why := self._why_not_run(command):
            self.notes.degraded(f"the model is asked to run its inline shell, since {why}")
            line = self._text(command, 0, len(command), []) + " " * command.endswith("!")
            return (
                f"(Run this, and use its output:\n```sh\n{line}\n```\n)"
                if "\n" in line
                else f"(run `{line}` and use its output)"
            )
        self.notes.adapted("inline shell is in the host's syntax")
        line = re.sub(self.token, self._argument, command)
        return str(self.form["shell"].replace("COMMAND", line))

    def _why_not_run(self, command: str) -> str:
        if "shell" not in self.form:
            return "the host has none"
        tokens = list(re.finditer(self.token, command))
        lacks_argument = "positional" not in self.form and any(not found["all"] for found in tokens)
        is_unbalanced = command.count("{") != command.count("}")
        is_misread = "\\$" in command or re.search(r"\$\d", re.sub(_POSITION, "", command))
        if lacks_argument or is_unbalanced or is_misread or "`" in command or ROOT_WORD in command:
            return "the host's syntax cannot hold it"
        if not self.form.get("asksBeforeShell") and not self._is_approved(command, bool(tokens)):
            return "the host would run it unasked, and `allowed-tools` does not approve it"
        return ""

    def _is_approved(self, command: str, has_arguments: bool) -> bool:
        """Claude Code checks each part of the line, after it has filled the arguments in."""
        tools = tool_list(self.front.get("allowed-tools"))
        if "Bash" in tools or "Bash(*)" in tools or self.notes.allow_wider:
            return True
        patterns = [tool[5:-1].replace(":*", " *") for tool in tools if tool.startswith("Bash(")]
        if has_arguments or re.search(r"[;&|<>\n]|\$\(", command):
            return False
        return any(fnmatchcase(command, one) or command == one.removesuffix(" *") for one in patterns)
