"""Finds where a script runs files whose names it computes, so that every file it could mean is counted."""

import re
from collections.abc import Iterator

INTERPRETERS = r"(?:(?:ba|z|k|da|fi)?sh|python[\d.]*|node|deno|bun|tsx|ruby|perl|php|lua|Rscript|pwsh)"
_MOST_EXPANSIONS = 50
_SUBSTITUTION = r"\$\((?:[^()\n]|\([^()\n]*\)){0,200}\)"
_VARIABLE = re.compile(r"\$\{(\w+)[^}\n]{0,200}\}|\$(\w+|[@*])")
_ASSIGNMENT = re.compile(r"\b(\w+)=([^\s;]+)|\bfor (\w+) in ([^\s;]+)")
# The first word of a shell command, or the file that an interpreter is given there.
_RUN_WORD = re.compile(
    r"(?m)(?:^|[;&|(]|\b(?:then|do|else|if|exec|env|nohup|uv run)\b)[ \t]{0,80}"
    rf"((?:{INTERPRETERS}|source|\.)[ \t]+(?:-(?![ce]\b)\S+[ \t]+){{0,9}})?([$.\w][^\s;&|()=]*)(?![^\s;&|)])"
)
_SCRIPT_PATH = re.compile(r"[\w$.{}/-]{1,300}\.(?:sh|bash|py|[cm]?[jt]s|rb|pl)\b")
_NOT_LITERAL = r"""\(\s*(?!["'][\w@:./-]+["']\s*[,)])"""
_LOADS_BY_NAME = re.compile(
    rf"\b(?:import_module|__import__|run_path|run_module|require){_NOT_LITERAL}|\bimport{_NOT_LITERAL}"
    r"|\b(?:spec_from_file_location|iter_modules|walk_packages|run-parts)\b"
    rf"""|(?:sys\.executable|process\.execPath|["']{INTERPRETERS}["']),\s*\[?\s*(?:f["']|[^\s"'\[])"""
    r"""|\b(?:subprocess\.\w+|fork|spawn\w*|execFile\w*)\(\s*\[?\s*(?:str\(|(?:os\.)?path\.)"""
    rf"""|\((?:f["']|`){INTERPRETERS} [^\s{{]*\{{"""
    rf"|(?:-exec|\bxargs(?: -\S+)*) (?:{INTERPRETERS}\b|\{{\}})"
)


def computed_paths(text: str) -> set[str]:
    """As globs: `checks/*.sh` for `sh "checks/$1.sh"`, and `./*` where nothing of the name is known."""
    text = re.sub(rf'{_SUBSTITUTION}(?="?/)|(?<=/){_SUBSTITUTION}', "$_", text)
    text = re.sub("[\"']", "", text)
    values: dict[str, list[str]] = {}
    for name, value, loop_name, loop_value in _ASSIGNMENT.findall(text):
        values.setdefault(name or loop_name, []).append(value or loop_value)
    words = {word for word in text.split() if "$" in word or "{" in word}
    paths = (path for word in words for path in _SCRIPT_PATH.findall(word[:1000]))
    found = {re.sub(r"\$?\{[^}]*\}|\$\w+", "*", path) for path in paths if "/" in path}
    for interpreter, word in _RUN_WORD.findall(text):
        # The caller names a whole argument, and is read for itself.
        if "$" in word and not re.fullmatch(r"\$\{?[\d@*]\}?", word):
            globs = _expanded(word, values)
            found.update(one if "/" in one else f"./{one}" for one in globs if interpreter or "/" in one)
    return {glob for glob in found if "*" in glob.rpartition("/")[2]}


def _expanded(word: str, values: dict[str, list[str]]) -> Iterator[str]:
    """With each value that the script gives a variable in the file's name, and `*` for any other."""
    pending, budget = [word], _MOST_EXPANSIONS
    while pending:
        word = pending.pop()
        variable = _VARIABLE.search(word, word.rfind("/") + 1)
        known = values.get(variable[1] or variable[2], ()) if variable else ()
        if variable and known and (budget := budget - len(known)) >= 0:
            pending += (word[: variable.start()] + value + word[variable.end() :] for value in known)
        else:
            yield _VARIABLE.sub("*", word).replace("$(", "*")


def loaded_folders(text: str) -> set[str] | None:
    """The words that may name a folder from which it loads code by a computed name. None if it loads none."""
    lines = [line for line in text.splitlines() if _LOADS_BY_NAME.search(line)]
    if not lines:
        return None
    quoted = re.findall(r"""["']([\w./-]{1,200})["']""", text)
    return {*quoted, *re.findall(r"[\w-]+", " ".join(lines))}
