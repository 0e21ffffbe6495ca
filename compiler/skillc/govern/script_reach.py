"""Follows commands to the files that they run, by the names in their text."""

import posixpath
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from typing import NamedTuple

from skillc.base import limits
from skillc.base.paths import ancestors, basename, is_within, join, parent
from skillc.core.formats.markdown import MARKDOWN_SUFFIXES
from skillc.core.source.authority import HOOK_FILES, is_script
from skillc.core.trees.tree import FOLDER, File
from skillc.govern.change import Change
from skillc.govern.computed_names import INTERPRETERS, computed_paths, loaded_folders
from skillc.govern.recipes import FILES_OF_TOOL, PACKAGE, main_files, read_recipes

RUNNERS = (
    r"(?:(?:ba|z|k|da|fi)?sh|source|python[\d.]*|py|uvx?|poetry|node|deno|bunx?|tsx|npm|npx|pnpm|yarn|ruby|perl"
    r"|php|lua|Rscript|pwsh|powershell|make|just|env|exec|eval|xargs|sudo|timeout|pytest|go|cargo|dotnet|java)"
)
_WORD = re.compile(r"[\w.*@+/-]+")
_RUN_FILE = re.compile(rf"(?m)(?:\b{RUNNERS}|(?:^|[;&|(])[ \t]*\.|-f)[ \t]+(?:[-<]\S*[ \t]+)*(\S+)")
# Even Markdown is a script here, where `source` or `-f` cannot be just a word.
_INTERPRETED = re.compile(
    rf"(?m)(?:\b{INTERPRETERS}|(?:^|[;&|(])[ \t]*(?:\.|source))[ \t]+(?:[-<]\S*[ \t]+)*(\S+)"
)
# Any file that such a line names is code: it is evaluated, piped to an interpreter or installed from.
_EVALUATING = re.compile(
    rf"\beval\b|\bexec\(open|(?<!\|)\| *{INTERPRETERS}\b(?! +(?:-[cemp]|\S*[./$]))|\bpip3? install\b"
)
_IMPORT = re.compile(
    r"(?m)(?:\b(?:import|require|require_relative|from)\b|(?<!\S)-m )(?:[ \t]*\([^)]{0,999}|.*)"
)
_FOLDER_VARIABLE = re.compile(r"\$\{?\w*(?:ROOT|DIR|Path|Folder)\}?(?: */)?")
# What each runs when it is given a folder.
_ENTRY_FILES = {
    **dict.fromkeys(("node", "bun", "deno", "tsx", "npx"), "index.*"),
    **dict.fromkeys(("python", "python3", "py", "uv"), "__main__.py"),
    "go": "*.go",
    "cargo": "*.rs",
    "dotnet": "*.cs",
}
_TOOL_LINE = re.compile(rf"(?m)^.*\b(?:{'|'.join(_ENTRY_FILES | FILES_OF_TOOL)})\b.*")


class Command(NamedTuple):
    text: str
    folder: str  # of the file that states it
    why: str
    everything_in: str | None = None  # a folder, any of whose scripts it may run
    in_project: bool = True  # whether this repository's top may be where it is run
    is_script: bool = False  # a file's text, in which `make` or `go` may be just a word


def is_prose(path: str) -> bool:
    return path.endswith(MARKDOWN_SUFFIXES)


class Scripts:
    """The files of the candidate, by name. Those that it removes are there too."""

    def __init__(self, change: Change, edited: Iterable[str]) -> None:
        self.tree, self.edited = change.after.tree, set(edited)
        self.built = {
            join(skill.folder, path): file
            for skill in change.after.skills.values()
            for content in (*skill.variants.values(), skill.content)
            for path, file in content.files.items()
        }
        self.skill_folders = {skill.folder for skill in change.after.skills.values()}
        # The skills' files are known already, and their copies are judged at the source.
        known = self.skill_folders.union(change.plan.folders if change.plan else ())
        paths, pending = list(self.built), [""]
        while pending:
            for name, kind in self.tree.entries(folder := pending.pop()).items():
                if (path := join(folder, name)) not in known:
                    (pending if kind == FOLDER else paths).append(path)
        self.paths = sorted(self.edited.union(paths))
        self.entries: dict[str, set[str]] = {}  # by Makefile or the like, those of its entries that run
        self.by_name: dict[str, list[str]] = {}
        self.by_module: dict[str, list[str]] = {}
        self.by_folder: dict[str, list[str]] = {}
        for path in self.paths:
            stem = basename(path).partition(".")[0]
            # Commands are split into words, so a name with a space in it is known by its last.
            self.by_name.setdefault(["", *_WORD.findall(basename(path))][-1], []).append(path)
            self.by_folder.setdefault(parent(path), []).append(path)
            self.by_module.setdefault(stem, []).append(path)
            if stem in ("__init__", "__main__", "index"):
                self.by_module.setdefault(basename(parent(path)), []).append(path)

    def reached_from(self, commands: list[Command]) -> dict[str, str]:
        """Each file that the commands run, with the reason."""
        reached: dict[str, str] = {}
        pending = commands[::-1]
        while pending:
            command = pending.pop()
            named = set(self._named(command))
            for line in _TOOL_LINE.findall(command.text) if command.everything_in is None else ():
                words = set(re.findall(r"[\w.:*@+/-]+", _FOLDER_VARIABLE.sub("./", line.replace("\\", "/"))))
                named.update(path for path in self._entry_files(command, words) if not is_prose(path))
                for path, text in self._recipes(command, words):
                    reached.setdefault(path, command.why)
                    pending.append(command._replace(text=text, folder=parent(path), is_script=False))
            for path in sorted(named - reached.keys()):
                reached[path] = command.why
                if file := self._file(path):
                    reached.setdefault(file.source, command.why)
                    if file.size <= limits.MIB and path not in self.entries:
                        text = self.tree.content(file).decode(errors="replace")
                        is_local = command.in_project and command.everything_in is None
                        pending.append(
                            Command(_without_comments(text), parent(path), command.why, None, is_local, True)
                        )
        return reached

    def _named(self, command: Command) -> Iterator[str]:
        text, folder = command.text.replace("\\", "/"), command.folder
        words = {word.rstrip(".") for word in _WORD.findall(text)}
        named = [path for word in words for path in self._matching(word, folder)]
        for module in {name for line in _IMPORT.findall(text) for name in re.findall(r"[\w-]+", line)}:
            modules = [
                one for one in self.by_module.get(module, ()) if self._is_in_reach(one, folder, [*words])
            ]
            named += _nearest(modules, folder, within_top=True)
        if command.everything_in is None:
            named += self._computed(command)
            code = [*_INTERPRETED.findall(text), *filter(_EVALUATING.search, text.splitlines())]
            yield from (
                path for word in _WORD.findall(" ".join(code)) for path in self._matching(word, folder)
            )
        else:
            named += filter(self._file, self._below(command.everything_in))  # one that is removed cannot run
        yield from filter(self._is_script, named)
        # Whatever is handed to an interpreter is a script, and so is what tells a host to run one.
        handed = [word for argument in _RUN_FILE.findall(text) for word in _WORD.findall(argument)]
        handed += words.intersection(HOOK_FILES)
        yield from (path for word in handed for path in self._matching(word, folder) if not is_prose(path))

    def _computed(self, command: Command) -> Iterator[str]:
        """Every file that a name which is computed at run time could mean."""
        globs, folders = computed_paths(command.text), loaded_folders(command.text)
        if folders is not None:
            globs.add("./*")
            for place in self._places(command._replace(is_script=False), folders) - {""}:
                yield from self.by_folder.get(place, ())
        for glob in globs:
            yield from self._matching(glob, command.folder)

    def _places(self, command: Command, words: set[str]) -> set[str]:
        """Each word as a path, from the command's folder and from those above it."""
        homes = {command.folder, *ancestors(command.folder), ""}
        written = [word for word in words if not command.is_script or "/" in word.strip("./")]
        found = (
            posixpath.normpath(f"/{home}/{word}".replace("//", "/")) for home in homes for word in written
        )
        return {path.lstrip("/") for path in found}

    def _entry_files(self, command: Command, words: set[str]) -> Iterator[str]:
        """What runs when an interpreter is given a folder, or Node a file without its suffix."""
        patterns = {_ENTRY_FILES[tool] for tool in {*map(basename, words)} & _ENTRY_FILES.keys()}
        for place in self._places(command, words) if patterns else ():
            for pattern in patterns:
                is_compiled = pattern.startswith("*") and place and self.tree.kind(place) == FOLDER
                inside = self._below(place) if is_compiled else self.by_folder.get(place, ())
                yield from (path for path in inside if fnmatchcase(basename(path), pattern))
            if "index.*" in patterns:
                yield from {f"{place}.{suffix}" for suffix in ("js", "ts")}.intersection(
                    self.by_folder.get(parent(place), ())
                )
                if (package := join(place, PACKAGE)) in self.by_folder.get(place, ()):
                    self.entries.setdefault(package, set())
                    yield package
                    yield from self._named(Command(main_files(self._read(package)), place, command.why))

    def _recipes(self, command: Command, words: set[str]) -> Iterator[tuple[str, str]]:
        """Each Makefile or the like that a line reads, with what it runs there that is not yet followed."""
        names = {name for word in words for name in FILES_OF_TOOL.get(basename(word), ())}
        if not names:
            return
        folder = command.folder
        own = {folder, parent(folder)} if basename(folder).startswith(".") else {folder}
        own |= self._places(command._replace(is_script=False), words)  # as after `cd`, `-C` or `--prefix`
        homes = own | {""} if command.in_project else own
        for path in sorted(join(home, name) for home in homes for name in names):
            if path not in self.by_folder.get(parent(path), ()):
                continue
            recipes = read_recipes(basename(path), self._read(path))
            selected = recipes.selected_by(words)
            if not selected and recipes.default and not command.is_script:
                selected = recipes.selected_by([recipes.default])
            if not selected and (parent(path) not in own or (command.is_script and parent(path) != folder)):
                continue
            selected |= recipes.selected_by(_WORD.findall(recipes.shared))
            if path not in self.entries or not selected <= self.entries[path]:
                self.entries.setdefault(path, set()).update(selected)
                texts = [recipes.shared, *(recipes.entries[name] for name in sorted(selected))]
                yield path, "\n".join(texts).replace("$(MAKE)", "make").replace("include ", "source ")

    def _read(self, path: str) -> str:
        file = self._file(path)
        return self.tree.content(file).decode("utf-8-sig", "replace") if file else ""

    def _matching(self, word: str, folder: str) -> list[str]:
        """The files that end most like a written path, and of those the nearest."""
        parts = [part for part in word.split("/") if part not in ("", ".", "..")]
        if parts and "*" in parts[-1] and "/" in word:
            holders = [one for one in self.by_folder if len(parts) > 1 and basename(one) == parts[-2]]
            inside = (path for one in _nearest(holders, folder) or [folder] for path in self._below(one))
            # From the top of a repository, a bare pattern does not mean every script in it.
            near = (path for path in inside if holders or folder or "/" not in path)
            return [path for path in near if fnmatchcase(basename(path), parts[-1])]
        named = self.by_name.get(parts[-1], []) if parts else []
        found = [path for path in named if self._is_in_reach(path, folder, parts)]
        for length in range(2, len(parts) + 1):
            ending = "/" + "/".join(parts[-length:])
            found = [path for path in found if f"/{path}".endswith(ending)] or found
        return _nearest(found, folder)

    def _is_in_reach(self, path: str, folder: str, written: list[str]) -> bool:
        """Many skills have a `scripts/run.sh`, so another skill's is meant only if the path says so."""
        owner = next((above for above in ancestors(path) if above in self.skill_folders), None)
        is_from_skill = not self.skill_folders.isdisjoint((folder, *ancestors(folder)))
        return owner is None or not is_from_skill or is_within(folder, owner) or basename(owner) in written

    def _below(self, folder: str) -> list[str]:
        return [path for path in self.paths if path.startswith(join(folder, ""))]

    def _file(self, path: str) -> File | None:
        if path in self.built:
            return self.built[path]
        real = self.tree.find(path)
        return self.tree.file(real) if real else None

    def _is_script(self, path: str) -> bool:
        if is_prose(path):
            return bool((file := self._file(path)) and file.executable and self._read(path).startswith("#!"))
        if file := self._file(path):
            return is_script(join(basename(parent(path)), basename(path)), file, self.tree.content)
        return path in self.edited and self.tree.kind(path) != FOLDER


def _nearest(paths: list[str], folder: str, *, within_top: bool = False) -> list[str]:
    """Those that share the most folders with one. With `within_top`, far ones do not count."""
    above = {folder, *ancestors(folder)}
    shared = {path: len(above.intersection(ancestors(path))) for path in paths}
    most = max(shared.values(), default=0)
    return [
        path for path in paths if shared[path] == most and (most or not within_top or path.count("/") < 2)
    ]


def _without_comments(text: str) -> str:
    return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", text)
