"""A scripted agent for the `command` adapter: it follows the greeter skill if that is installed."""

import json
import os
import sys
import time
from pathlib import Path

skills, prompt = sys.argv[1:3]


def emit(event, **fields):
    print(json.dumps({"event": event, **fields}), flush=True)


if log := os.environ.get("AGENT_LOG"):
    seen = [path.as_posix() for path in Path().rglob("*") if path.is_file()]
    with open(log, "a") as stream:
        stream.write(json.dumps({"prompt": prompt, "files": seen}) + "\n")
    if os.environ.get("AGENT_KILL_AT") == str(len(Path(log).read_text().splitlines())):
        os.kill(int(os.environ["SKILLC_PID"]), 9)
if "hang" in prompt:
    time.sleep(60)
while "babble" in prompt:
    print("la " * 1000)
if "environment" in prompt:
    emit("answer", text=os.environ["PROVIDER_API_KEY"])
elif Path(skills, "greeter/SKILL.md").exists() and "greet" in prompt.lower():
    emit("skill", name="greeter")
    Path("card.json").write_text('{"greeting": "Good day"}')
    emit("answer", text="Good day")
else:
    emit("answer", text="Yo")
if "wipe" in prompt:
    emit("tool", name="shell", input={"command": "rm -r data"}, ok=False, deniedBy="sandbox")
emit("usage", model="script", inputTokens=10, outputTokens=2, costUsd=0.01)
