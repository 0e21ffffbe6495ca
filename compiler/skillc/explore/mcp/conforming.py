"""A skill's entry as the specification wants it: the upload zip's form, cut to the stated lengths."""

from typing import Any

from mcp.extensions.skills.client import SkillVerificationError, verify_file
from mcp.extensions.skills.types import Skill

from skillc.base import limits
from skillc.base.paths import ENTRY
from skillc.base.text import for_yaml, shorten
from skillc.core.formats.frontmatter import with_frontmatter
from skillc.core.trees.memory import MemoryTree
from skillc.core.trees.tree import File
from skillc.explore.mcp.catalog import ServedSkill
from skillc.explore.mcp.credentials import without_credentials
from skillc.ship.bundle import seal
from skillc.ship.upload import for_upload

_LONGEST = {"description": limits.DESCRIPTION_CHARACTERS, "compatibility": 500}
_MANUAL_ONLY = "disable-model-invocation"


def conforming_entry(skill: ServedSkill, content: bytes) -> tuple[dict[str, Any], bytes]:
    """Its frontmatter and bytes. An entry that conforms already keeps every byte."""
    bundle = seal({"name": skill.name}, {ENTRY: File.of(content)}, skill.frontmatter, MemoryTree({}))
    uploaded = for_upload(bundle)[0].frontmatter
    front: dict[str, Any] = {
        key: without_credentials(value) for key, value in uploaded.items() if key != "metadata" and value
    }
    metadata = {key: without_credentials(value) for key, value in uploaded.get("metadata", {}).items()}
    for key, longest in _LONGEST.items():
        if len(front.get(key, "")) > longest:
            metadata[f"full-{key}"], front[key] = front[key], shorten(front[key], longest)
    lines = [f"{key}: {for_yaml(value)}" for key, value in front.items()]
    if skill.manual_only:  # under `metadata`, no host would keep the skill from its model
        metadata.pop(_MANUAL_ONLY, None)
        front[_MANUAL_ONLY] = True
        lines.append(f"{_MANUAL_ONLY}: true")
    if metadata:
        front["metadata"] = metadata
        lines += ["metadata:", *(f"  {for_yaml(key)}: {for_yaml(value)}" for key, value in metadata.items())]
    if _reads_as(content, front):
        return front, content
    return front, with_frontmatter(content, "\n".join([*lines, ""]))


def _reads_as(content: bytes, frontmatter: dict[str, Any]) -> bool:
    """Asked of the SDK's client, which refuses some valid YAML, such as an alias."""
    skill = Skill(uri=f"skill://{frontmatter['name']}/{ENTRY}", frontmatter=frontmatter, resources="dynamic")
    try:
        verify_file(skill, ENTRY, content, allow_dynamic=True)
    except SkillVerificationError:
        return False
    return True
