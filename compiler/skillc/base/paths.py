"""The library's layout. Paths are relative POSIX strings from its root."""

import re

CONFIG = "skillc.yaml"
SOURCE = "skill-src"
SHARED = "skill-src/_shared"
TAXONOMY = "skill-src/taxonomy.yaml"
PACKS = "packs"
KNOWLEDGE = "knowledge"
PATTERNS = "knowledge/patterns"
EVALS = "evals"
DATASETS = "evals/datasets"
BUILD = "build"
MANIFEST = "build/manifest.json"
STATE = ".skillc"

ENTRY = "SKILL.md"
ENTRY_TEMPLATE = "SKILL.md.j2"
CONTRACT = "skill.contract.yaml"
SIDECAR = "agents/openai.yaml"
TEMP_PREFIX = ".skillc-tmp."

_JUNK_NAMES = frozenset(
    (".git", ".env", "__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini", "4913", ".skillc", "__MACOSX")
)
_JUNK_SUFFIXES = ("~", ".pyc", ".kate-swp", ".crswap", "___jb_tmp___", "___jb_old___", ":Zone.Identifier")
_ENV_SAMPLES = (".example", ".sample", ".template", ".dist")


def is_junk(name: str) -> bool:
    """Secrets, caches and editor droppings: never projected, and never drift."""
    if name in _JUNK_NAMES or name.endswith(_JUNK_SUFFIXES):
        return True
    if name[0] == ".":
        return (
            name.startswith((".#", "._", ".~lock.", ".goutputstream-", TEMP_PREFIX))
            or name.endswith((".swp", ".swo", ".swn", ".swx"))
            or (name.startswith(".env.") and not name.endswith(_ENV_SAMPLES))
        )
    return name[0] == "#" == name[-1]


def is_skill_name(name: str) -> bool:
    return len(name) <= 64 and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def is_canonical(path: str) -> bool:
    """Relative and POSIX, with no empty, `.`, `..` or `.git` part."""
    if "\\" in path or "\0" in path or path[1:2] == ":":
        return False
    return not any(part in ("", ".", "..", ".git") for part in path.lower().split("/"))


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def basename(path: str) -> str:
    return path.rpartition("/")[2]


def join(folder: str, name: str) -> str:
    return f"{folder}/{name}" if folder and name else folder or name


def is_within(path: str, folder: str) -> bool:
    return path == folder or not folder or path.startswith(folder + "/")


def ancestors(path: str) -> list[str]:
    """The folders above a path, nearest first, without the root."""
    found = []
    while path := parent(path):
        found.append(path)
    return found
