"""The library's layout. Paths are relative POSIX strings from its root."""

import re
import sys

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
EDIT = ".skillc/edit"
EDIT_STEPS = ".skillc/edit/steps.json"

ENTRY = "SKILL.md"
DEFAULT_PATHS = {"plugin": "skills", "agents": ".agents/skills", "claude": ".claude/skills"}  # by target
SERVICE_FILES = ("skill.service.json", "skill.service.yaml")
ENTRY_TEMPLATE = "SKILL.md.j2"
CONTRACT = "skill.contract.yaml"
OWN_EVALS = ("evals/", "eval_queries.json")  # in a skill; they hold the answers, so no trial gets them
SIDECAR = "agents/openai.yaml"
TEMP_PREFIX = ".skillc-tmp."

_JUNK_NAMES = frozenset(
    (".git", ".env", "__pycache__", ".DS_Store", "Thumbs.db", "desktop.ini", "4913", ".skillc", "__MACOSX")
)
_JUNK_SUFFIXES = ("~", ".pyc", ".kate-swp", ".crswap", "___jb_tmp___", "___jb_old___", ":Zone.Identifier")
_ENV_SAMPLES = (".example", ".sample", ".template", ".dist")
_SAMPLES = frozenset(("example", "sample", "template", "dist"))
_CREDENTIAL_NAMES = frozenset(
    (
        *(".envrc", ".netrc", "_netrc", ".pgpass", "pgpass.conf", ".my.cnf", ".mylogin.cnf", ".htpasswd"),
        *(".git-credentials", ".pypirc", ".dockercfg", ".s3cfg", ".boto", ".vault-token", ".dev.vars"),
        *("credentials", "credentials.json", ".credentials.json", "credentials.toml", "kubeconfig"),
        *("id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", "id_ecdsa_sk", "id_ed25519_sk", "master.key"),
        *("settings.local.json", "claude.local.md", "agents.local.md"),  # one person's, often with tokens
    )
)
_CREDENTIAL_FOLDERS = (".ssh", ".aws", ".gnupg", ".kube", ".azure", ".docker")
_KEY_STORES = (".p12", ".pfx", ".jks", ".keystore", ".ppk", ".kdbx", ".keytab", ".tfstate", ".tfstate.backup")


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
    return name[0] == "#" == name[-1] or name.startswith("~$")


def is_credential(name: str, is_folder: bool = False) -> bool:
    """A name that tools keep passwords or keys under. Some other files are known by their content."""
    name = name.lower()
    if " " in name:  # as a file manager or a browser names a second copy
        name = re.sub(r"(?: -)? copy(?: \d+)?| \(\d+\)", "", name)
    if is_folder:
        return name in _CREDENTIAL_FOLDERS
    if name in _CREDENTIAL_NAMES or name.endswith(_KEY_STORES):
        return True
    is_secret_json = name.endswith(".json") and name.startswith("client_secret")
    if not is_secret_json and ".env" not in name:
        return False
    words = re.split(r"[._-]", name)
    is_env = name.endswith(".env") or name.startswith((".env.", ".env-", ".env_", ".envrc."))
    return (is_env or is_secret_json) and _SAMPLES.isdisjoint(words)


def is_public(path: str) -> bool:
    """Whether no part of a file's path is junk, or a place for credentials."""
    *folders, name = path.split("/")
    private = is_junk(name) or is_credential(name)
    return not private and not any(is_junk(folder) or is_credential(folder, True) for folder in folders)


def is_skill_name(name: str) -> bool:
    return len(name) <= 64 and re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name) is not None


def is_canonical(path: str) -> bool:
    """Relative and POSIX, with no empty, `.`, `..` or `.git` part."""
    if "\\" in path or "\0" in path or path[1:2] == ":":
        return False
    return not any(part in ("", ".", "..", ".git") for part in path.lower().split("/"))


def windows_refuses(name: str) -> bool:
    """Whether Windows cannot have a file of this name, such as `aux.md`, `a:b` or `notes.`."""
    from ntpath import isreserved

    return isreserved(f"folder/{name}")  # or `a:` would be taken for a drive


def folded(name: str) -> str:
    """A name as a case-insensitive file system sees it."""
    if name.isascii():
        return name.lower()
    import unicodedata

    return unicodedata.normalize("NFC", name).casefold()


def as_git_spells(name: str) -> str:
    """On macOS, Git stores `é` as one character even where the disk has two, and either opens the file."""
    if sys.platform != "darwin" or name.isascii():
        return name
    import unicodedata

    return unicodedata.normalize("NFC", name)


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
