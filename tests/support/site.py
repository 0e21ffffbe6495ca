"""What the site's tests share with conformance."""

import html
import re


def install_commands(lib, page):
    """By installer."""
    found = re.findall(r"(?s)<summary>([^<]*) <small>.*?<code>(.*?)</code>", lib.read(f"site/{page}"))
    return {installer: html.unescape(command) for installer, command in found}


def marketplace(lib):
    """Two plugins in place, each with a skill `init`; `office` has a component of each kind."""
    for name in ("office", "garden"):
        lib.write(f"plugins/{name}/.claude-plugin/plugin.json", {"name": name, "version": "1.0.0"})
        lib.write(
            f"plugins/{name}/skills/init/SKILL.md", f"---\nname: init\ndescription: For {name}.\n---\nGo.\n"
        )
    entries = [{"name": name, "source": f"./plugins/{name}"} for name in ("office", "garden")]
    lib.write(
        ".claude-plugin/marketplace.json", {"name": "shop", "owner": {"name": "Us"}, "plugins": entries}
    )
    lib.write(
        "plugins/office/commands/convert.md", "---\ndescription: Changes a format.\n---\nConvert the file.\n"
    )
    lib.write(
        "plugins/office/agents/proofreader.md", "---\nname: proofreader\ndescription: Reads.\n---\nRead.\n"
    )
    hook = {"hooks": [{"type": "command", "command": "echo done"}]}
    lib.write("plugins/office/hooks/hooks.json", {"hooks": {"Stop": [hook]}})
    lib.write("plugins/office/.mcp.json", {"mcpServers": {"docs": {"command": "true"}}})
    lib.write("skillc.yaml", {"sources": ["plugins/*/skills"]})
