"""`agents/openai.yaml`: what Codex needs said, merged with what the author wrote."""

import io

from skillc.base.paths import SIDECAR
from skillc.base.text import for_yaml, shorten
from skillc.core.source.model import Content, Library, Skill, localised
from skillc.core.trees.tree import File


def sidecar(library: Library, skill: Skill, content: Content) -> File | None:
    """None if there is nothing to add."""
    additions: list[tuple[str, str, str | bool]] = []
    for key, field, longest in (("display_name", "name", 64), ("short_description", "summary", 1024)):
        if field in skill.contract and key not in skill.sidecar.get("interface", {}):
            text = localised(skill.contract[field], library.settings.locale)
            additions.append(("interface", key, shorten(text, longest)))
    if content.frontmatter.get("disable-model-invocation") is True:
        additions.append(("policy", "allow_implicit_invocation", False))
    if not additions:
        return None
    if written := content.files.get(SIDECAR):
        return library.tree.derived(
            written, ("sidecar", *additions), lambda: _merged(library, written, additions)
        )
    lines: list[str] = []
    for section, key, value in additions:
        lines += [] if f"{section}:" in lines else [f"{section}:"]
        lines.append(f"  {key}: {for_yaml(value) if isinstance(value, str) else 'false'}")
    return File.of("\n".join([*lines, ""]), skill.contract_path if skill.contract else skill.entry)


def _merged(library: Library, written: File, additions: list[tuple[str, str, str | bool]]) -> bytes:
    from ruamel.yaml import YAML

    content, editor, stream = library.tree.content(written), YAML(), io.BytesIO()
    editor.preserve_quotes, editor.width = True, 1 << 20
    editor.indent(mapping=2, sequence=4, offset=2)
    data = editor.load(content.decode("utf-8-sig").replace("\r\n", "\n"))
    comments = content.rstrip() + b"\n" if data is None and content.strip().startswith(b"#") else b""
    data = data or {}
    if all((data.get(section) or {}).get(key) is value for section, key, value in additions):
        return content
    for section, key, value in additions:
        data[section] = data.get(section) or {}
        data[section][key] = value
    editor.dump(data, stream)
    return comments + stream.getvalue()
