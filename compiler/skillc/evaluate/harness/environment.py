"""What a host, and a skill's own code, inherit from skillc's environment."""

import os
import re
from collections.abc import Mapping

# These lead back to the library, where the answers are. Git sets most of them for a hook.
_LEADS_BACK = re.compile(r"OLDPWD|INIT_CWD|GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|PREFIX|OBJECT_DIRECTORY)")
_NEEDED_TO_START = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC")


def for_host(extra: Mapping[str, str]) -> dict[str, str]:
    """Passed on whole, so that the host finds its own credentials."""
    return {name: value for name, value in os.environ.items() if not _LEADS_BACK.fullmatch(name)} | dict(
        extra
    )


def for_skill_code(home: str) -> dict[str, str]:
    """For scripts and check commands: no credentials, and a home that is thrown away."""
    kept = {name: os.environ[name] for name in _NEEDED_TO_START if name in os.environ}
    identity = {
        f"GIT_{role}_{key}": value
        for role in ("AUTHOR", "COMMITTER")
        for key, value in (("NAME", "skillc"), ("EMAIL", "skillc@example.invalid"))
    }
    fixed = {"HOME": home, "USERPROFILE": home, "LANG": "C.UTF-8", "PYTHONDONTWRITEBYTECODE": "1"}
    return kept | identity | fixed
