"""Seeded mutations of the JSON that people write for plugins."""

import copy
import json
import random

from skillc.core.formats import json_edit

VALUES = [
    None,
    True,
    0,
    1.5,
    "",
    "x",
    "./",
    "../..",
    "/",
    "\0",
    "1.0.0",
    "é\ud800",
    [],
    [[]],
    [0, "x"],
    {},
    {"a": {}},
]
HANDLER = {"type": "command", "command": "${CLAUDE_PLUGIN_ROOT}/run.sh", "timeout": 5}
FILES = {
    ".claude-plugin/marketplace.json": {
        "name": "market",
        "metadata": {"pluginRoot": "./plugins"},
        "plugins": [
            {"name": "red", "source": "./plugins/red", "version": "1.0.0", "skills": ["./skills"]},
            {"name": "blue", "source": {"source": "local", "path": "./plugins/blue"}},
        ],
    },
    "plugins/red/.claude-plugin/plugin.json": {
        "name": "red",
        "version": "1.1.0",
        "description": "Red.",
        "author": {"name": "Us"},
        "commands": ["./commands"],
        "hooks": {"Stop": [{"hooks": [HANDLER]}]},
    },
    "plugins/red/hooks/hooks.json": {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [HANDLER]}]}},
    "plugins/red/.mcp.json": {"mcpServers": {"db": {"command": "db", "args": ["-v"], "env": {"A": "${B}"}}}},
}


def places(value, keys=()):
    items = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, item in items:
        yield (*keys, key)
        yield from places(item, (*keys, key))


def with_value(data, keys, value):
    data = holder = copy.deepcopy(data)
    for key in keys[:-1]:
        holder = holder[key]
    holder[keys[-1]] = value
    return data


def test_an_edit_changes_one_value_whatever_the_layout():
    rng = random.Random(1)
    for _ in range(2000):
        data = rng.choice(list(FILES.values()))
        keys, value = rng.choice(list(places(data))), rng.choice(VALUES)
        text = json.dumps(data, indent=rng.choice([None, 0, 2, "\t"])).replace(
            "\n", rng.choice(["\n", "\r\n"])
        )
        assert json.loads(json_edit.replaced(text, keys, value)) == with_value(data, keys, value)
        if "plugins" in data:
            index, entries = rng.randrange(2), data["plugins"]
            added = json.loads(json_edit.with_item(text, ("plugins",), index + 1, value))
            assert added["plugins"] == [*entries[: index + 1], value, *entries[index + 1 :]]
            assert json.loads(json_edit.without_item(text, ("plugins",), index))["plugins"] == [
                entries[1 - index]
            ]


def test_a_value_of_any_type_gives_no_traceback(market):
    rng = random.Random(1)
    market.write("plugins/red/run.sh", "#!/bin/sh\n", executable=True)
    for _ in range(25):
        for path, data in FILES.items():
            for _ in range(rng.randrange(3)):
                data = with_value(data, rng.choice(list(places(data))), rng.choice(VALUES))
            market.write(path, json.dumps(data))
        for command in ("build", rng.choice(["lint", "list", "graph", "bump", "hosts"])):
            assert market.run(command, code=None).code in (0, 1)
