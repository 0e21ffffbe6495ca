"""What a skill needs from a host, and each host's answer."""

from collections.abc import Mapping
from typing import NamedTuple

from skillc.base.paths import ENTRY, SIDECAR
from skillc.core.hosts.table import ADAPTED, DEGRADED, NATIVE, SUPPORT, UNSUPPORTED, Answer, Host
from skillc.core.source.model import Content, Record, Skill
from skillc.core.trees.tree import File

COMPANIONS, SCRIPTS, EXPLICIT, IMPLICIT, ARGUMENTS, TOOLS, FORK, HOOKS = CAPABILITIES = (
    "companion-files",
    "scripts",
    "explicit-invocation",
    "implicit-invocation",
    "arguments",
    "pre-approved-tools",
    "forked-context",
    "hooks",
)
REQUIRED, OPTIONAL, INFERRED = "required", "optional", "inferred"

_SCRIPT_SUFFIXES = (".sh", ".bash", ".ps1")
_EXPANSIONS = {
    "skill-folder-variable": "${CLAUDE_SKILL_DIR} stays as written; the model must find the skill's folder",
    "inline-shell": "inline !`commands` are not run; the model reads them as text",
}
# Beneath a category a skill is a file that the model reads, so no host acts on its frontmatter.
_UNLISTED = {
    EXPLICIT: (DEGRADED, "beneath a category it has no command; ask for it in words, or pin it"),
    IMPLICIT: (ADAPTED, "reached through its category's index"),
    ARGUMENTS: (DEGRADED, "beneath a category nothing is expanded; the model reads the user's message"),
    TOOLS: (DEGRADED, "beneath a category the host's own approval rules apply"),
    FORK: (DEGRADED, "beneath a category it runs in the main conversation"),
    HOOKS: (UNSUPPORTED, "beneath a category the hooks never run"),
}


class Needs(NamedTuple):
    """Each tuple is in the order of CAPABILITIES. Skills with equal needs get equal answers."""

    inferred: tuple[str, ...] = ()  # from the skill's files, whatever its contract says
    required: tuple[str, ...] = ()
    optional: tuple[str, ...] = ()
    manual_only: str = ""  # where it says so: `frontmatter`, or only in its `sidecar`
    model_only: bool = False
    expansions: tuple[str, ...] = ()
    denies_tools: bool = False

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(c for c in CAPABILITIES if c in (*self.inferred, *self.required, *self.optional))

    def level(self, capability: str) -> str:
        return (
            REQUIRED if capability in self.required else OPTIONAL if capability in self.optional else INFERRED
        )


def needs_of(skill: Skill, target: str = "") -> Needs:
    stated = skill.contract.get("capabilities", {})
    needs = infer(skill.content_for(target), skill.manual_only)
    required = tuple(c for c in CAPABILITIES if c in stated.get(REQUIRED, ()))
    optional = tuple(c for c in CAPABILITIES if c in stated.get(OPTIONAL, ()) and c not in required)
    return needs._replace(required=required, optional=optional)


def infer(content: Content, manual_only: bool = False) -> Needs:
    """The needs that a skill's own files show. `manual_only` is for one whose sidecar alone says so."""
    front = content.frontmatter
    hidden = manual_only_in(front, manual_only)
    model_only = front.get("user-invocable") is False
    expansions = tuple(feature for feature in content.features if feature in _EXPANSIONS)
    others = {path: file for path, file in content.files.items() if path not in (ENTRY, SIDECAR)}
    found = {
        COMPANIONS: others or "skill-folder-variable" in expansions,
        SCRIPTS: "inline-shell" in expansions or any(map(_is_script, others, others.values(), strict=True)),
        EXPLICIT: not model_only,
        IMPLICIT: not hidden,
        ARGUMENTS: "arguments" in content.features or front.get("arguments") or front.get("argument-hint"),
        TOOLS: front.get("allowed-tools") or front.get("disallowed-tools"),
        FORK: front.get("context") == "fork",
        HOOKS: front.get("hooks"),
    }
    inferred = tuple(c for c in CAPABILITIES if found[c])
    return Needs(inferred, (), (), hidden, model_only, expansions, bool(front.get("disallowed-tools")))


def answer(host: Host, capability: str, needs: Needs, listed: bool = True) -> Answer:
    """`listed` is False for a skill that `listing: categories` puts beneath a category."""
    general = host.capabilities.get(capability) or Answer(UNSUPPORTED, "the host table does not say", "read")
    if capability == TOOLS and needs.denies_tools and not (listed and host.id == "claude-code"):
        return Answer(UNSUPPORTED, "its `disallowed-tools` is not kept, so those tools stay usable", "read")
    particular = _particular(host, capability, needs, listed)
    if particular and SUPPORT.index(particular[0]) > SUPPORT.index(general.support):
        return Answer(*particular, general.evidence)
    return general


def answers(host: Host, needs: Needs, listed: bool = True) -> dict[str, Answer]:
    return {capability: answer(host, capability, needs, listed) for capability in needs.used}


def unmet(host: Host, needs: Needs, listed: bool = True) -> dict[str, Answer]:
    """The required capabilities that a host degrades or does not support."""
    return {c: found for c in needs.required if (found := answer(host, c, needs, listed)).lacking}


def worst(found: Mapping[str, Answer]) -> str:
    return max((one.support for one in found.values()), key=SUPPORT.index, default=NATIVE)


def manual_only_in(frontmatter: Record, in_sidecar: bool) -> str:
    return "frontmatter" if frontmatter.get("disable-model-invocation") is True else "sidecar" * in_sidecar


def hides(host: Host, manual_only: str) -> bool:
    """Whether a host keeps a skill from its model. A build copies the frontmatter key to the sidecar."""
    return bool(manual_only) and host.manual_only in (manual_only, "sidecar")


def _is_script(path: str, file: File) -> bool:
    return file.executable or path.startswith("scripts/") or path.endswith(_SCRIPT_SUFFIXES)


def _particular(host: Host, capability: str, needs: Needs, listed: bool) -> tuple[str, str] | None:
    """How this skill fares worse than the host's general answer."""
    expansion = {COMPANIONS: "skill-folder-variable", SCRIPTS: "inline-shell"}.get(capability)
    if expansion in needs.expansions and not (host.expands_body and listed):
        return DEGRADED, _EXPANSIONS[expansion]
    if not listed:
        return _UNLISTED.get(capability)
    if capability == EXPLICIT and needs.manual_only:
        if not hides(host, needs.manual_only):
            fix = "; add `disable-model-invocation: true`" * (host.manual_only == "frontmatter")
            return DEGRADED, f"the skill is manual-only, but the model can start it too{fix}"
        if host.manual_only != needs.manual_only:
            return ADAPTED, f"hidden from the model through {SIDECAR}"
    if capability == IMPLICIT and needs.model_only and not host.model_only:
        return DEGRADED, "the skill is for the model alone, but users can call it too"
    return None
