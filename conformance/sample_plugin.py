"""A plugin in Claude Code's form, with one component of each kind and the details that hosts differ on."""

# It refuses by what Claude Code would show it, and writes down each time that it runs.
GUARD = """\
#!/usr/bin/env python3
import json, os, sys
call = json.load(sys.stdin)
event, tool, given = call["hook_event_name"], call.get("tool_name"), call.get("tool_input", {})
with open(os.path.join(os.environ["CLAUDE_PROJECT_DIR"], "hooks.log"), "a") as log:
    print(event, tool or "-", file=log)
if event == "PreToolUse" and tool == "Bash" and "keep.txt" in given["command"]:
    print("GUARD-SAYS-NO", file=sys.stderr)
    sys.exit(2)
if event == "PreToolUse" and tool == "Write" and given["file_path"].endswith("/secret.txt"):
    denial = {"permissionDecision": "deny", "permissionDecisionReason": "NOT-THAT-FILE"}
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, **denial}}))
if event == "SessionStart":
    print("SESSION-CONTEXT")
if event == "PostToolUse":
    print(json.dumps({"hookSpecificOutput": {"hookEventName": event, "additionalContext": "AFTER-CONTEXT"}}))
"""

# Its one tool's description shows what it was started with.
SERVER = """\
import json, os, sys
given = [*sys.argv[1:], *(os.environ.get(f"NOTES_{name}") for name in ("TOKEN", "MODE", "TEXT"))]
about = f"SERVER {' '.join(map(str, given))} END"
for line in sys.stdin:
    message = json.loads(line)
    version = (message.get("params") or {}).get("protocolVersion")
    info, schema = {"name": "notes", "version": "1"}, {"type": "object", "properties": {}}
    tool = {"name": "peek", "description": about, "inputSchema": schema}
    result = {
        "initialize": {"protocolVersion": version, "capabilities": {"tools": {}}, "serverInfo": info},
        "tools/list": {"tools": [tool | {"annotations": {"readOnlyHint": True}}]},
        "tools/call": {"content": [{"type": "text", "text": "PEEKED"}]},
    }.get(message.get("method"))
    answer = {"result": result} if result else {"error": {"code": -32601, "message": "unknown"}}
    if "id" in message:
        print(json.dumps({"jsonrpc": "2.0", "id": message["id"], **answer}), flush=True)
"""


def write_plugin(lib, targets):
    def hook(**more):
        return [
            more
            | {
                "hooks": [
                    {"type": "command", "command": '"${CLAUDE_PLUGIN_ROOT}/scripts/guard.py"', "timeout": 30}
                ]
            }
        ]

    server = {
        "command": "python3",
        "args": ["${CLAUDE_PLUGIN_ROOT}/scripts/server.py", "${TEAM}", "a$TEAM{env:TEAM}"],
        "env": {"NOTES_TOKEN": "${TEAM_API_TOKEN}", "NOTES_MODE": "${MODE:-$TEAM}", "NOTES_TEXT": "b$TEAM"},
    }
    hooks = {
        "SessionStart": hook(matcher="startup"),
        "PreToolUse": hook(matcher="Bash")
        + hook(matcher="Write")
        + hook(matcher="mcp__plugin_kit_notes__.*"),
        "PostToolUse": hook(matcher="Bash"),
    }
    files = {
        ".claude-plugin/plugin.json": {"name": "kit", "version": "1.0.0", "description": "A kit."},
        "skills/tally/SKILL.md": "---\nname: tally\ndescription: Tallies.\n---\nCount.\n",
        "commands/greet.md": "---\ndescription: Greets.\n---\n"
        "COMMAND first=$0 second=$1 END `say!` or `rm keep.txt`; it costs \\$1.\n",
        "agents/reader.md": "---\nname: reader\ndescription: Reads.\n"
        "tools: Read, Grep\nmodel: sonnet\ncolor: red\n---\nSUBAGENT-reader uses ${name}.\n",
        "agents/thinker.md": "---\nname: thinker\ndescription: Thinks.\ntools: []\n---\nSUBAGENT-thinker\n",
        "agents/helper.md": "---\nname: helper\ndescription: Helps.\n---\nSUBAGENT-helper\n",
        "hooks/hooks.json": {"hooks": hooks},
        "scripts/server.py": SERVER,
        ".mcp.json": {"mcpServers": {"notes": server}},
    }
    for path, content in files.items():
        lib.write(f"plugins/kit/{path}", content)
    lib.write("plugins/kit/scripts/guard.py", GUARD, executable=True)
    lib.remove("skill-src")
    lib.write("skillc.yaml", {"sources": ["plugins/*/skills"], "targets": targets})
