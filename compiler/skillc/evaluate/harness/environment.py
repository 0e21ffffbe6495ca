"""What a host, and a skill's own code, inherit from skillc's environment."""

import os
from collections.abc import Iterable, Mapping
from fnmatch import fnmatchcase

_NEEDED_TO_START = ("PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC")
# To find its own settings and login, and to reach its provider.
_NEEDED_BY_ANY_HOST = (
    "HOME USER LOGNAME SHELL TERM LANG LC_* TZ TMPDIR TEMP TMP XDG_*_HOME USERPROFILE APPDATA LOCALAPPDATA "
    "HTTP_PROXY HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS"
)
_ANTHROPIC = "ANTHROPIC_API_KEY ANTHROPIC_AUTH_TOKEN ANTHROPIC_BASE_URL"
_OPENAI = "OPENAI_API_KEY OPENAI_BASE_URL"
_ANY_PROVIDER = f"{_ANTHROPIC} {_OPENAI} GEMINI_API_KEY GOOGLE_GENERATIVE_AI_API_KEY OPENROUTER_API_KEY"
_NEEDED_BY = {
    "claude-code": f"{_ANTHROPIC} ANTHROPIC_MODEL CLAUDE_CONFIG_DIR CLAUDE_CODE_OAUTH_TOKEN",
    "codex": f"{_OPENAI} CODEX_HOME CODEX_API_KEY",
    "gemini-cli": "GEMINI_* GOOGLE_API_KEY GOOGLE_GEMINI_BASE_URL GOOGLE_GENAI_* GOOGLE_CLOUD_PROJECT",
    "opencode": f"{_ANY_PROVIDER} OPENCODE_*",
    "pi": f"{_ANY_PROVIDER} PI_*",
    "copilot": "COPILOT_*",
}


def for_host(extra: Mapping[str, str], adapter: str = "", listed: Iterable[str] = ()) -> dict[str, str]:
    """Only what this host needs and what the user has `listed`, since a skill can have it print the rest."""
    needed = (*_NEEDED_TO_START, *_NEEDED_BY_ANY_HOST.split(), *_NEEDED_BY.get(adapter, "").split())
    patterns = [pattern.upper() for pattern in (*needed, *listed)]
    names = (name for name in os.environ if any(fnmatchcase(name.upper(), one) for one in patterns))
    return {name: os.environ[name] for name in names} | dict(extra)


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
