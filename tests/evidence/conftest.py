import importlib
import json
import sys
from pathlib import Path

import pytest

from support.library import Library

for module in ("cli.evaluate.eval_hosts", "cli.evaluate.gate_release"):
    importlib.import_module(f"skillc.{module}")

AGENT = [sys.executable, "-I", str(Path(__file__).with_name("agent.py")), "{skills}", "{prompt}"]


class Evaluated(Library):
    def agent(self, **settings):
        own = {"command": AGENT, "model": "script", "versionCommand": [sys.executable, "--version"]}
        own["passEnv"] = ["AGENT_*", "SKILLC_PID", "PROVIDER_API_KEY"]
        self.write("skillc.yaml", {"harnesses": {"agent": own | settings}})

    def tasks(self, *cases):
        numbered = [{"id": f"task-{number}"} | case for number, case in enumerate(cases)]
        self.write("skill-src/greeter/evals/tasks.yaml", {"cases": numbered})

    def scripts(self, *cases):
        numbered = [{"id": f"run-{n}", "script": "scripts/greet.sh"} | case for n, case in enumerate(cases)]
        self.write("skill-src/greeter/evals/scripts.yaml", {"cases": numbered})

    def evaluate(self, kind, *options, **more):
        repeats = () if kind == "scripts" or "--repeats" in options else ("--repeats", "1")
        return self.run("eval", kind, *repeats, *options, "--json", **more)

    def runs(self, arm):
        """The folders of this arm's runs, oldest first."""
        return sorted(
            (self / ".skillc/runs").glob(f"*-{arm}"), key=lambda run: (run / "run.json").stat().st_mtime_ns
        )

    def traces(self, arm="with"):
        files = sorted(self.runs(arm)[-1].glob("traces/*.json"))
        return sorted(
            (json.loads(file.read_text()) for file in files), key=lambda t: (t["case"], t["repeat"])
        )


@pytest.fixture
def greeter(tmp_path):
    """One skill with a script, and every kind of case."""
    lib = Evaluated.create(tmp_path / "library")
    lib.skill("greeter", "Greets a visitor politely.", body="Run [it](scripts/greet.sh), and say good day.\n")
    lib.write("skill-src/greeter/scripts/greet.sh", '#!/bin/sh\necho "Good day, $1"; cat\n', executable=True)
    queries = {"Greet this visitor": True, "Welcome my guest": True, "Add two numbers": False}
    lib.write(
        "skill-src/greeter/eval_queries.json", [{"query": q, "should_trigger": s} for q, s in queries.items()]
    )
    lib.tasks(*({"prompt": f"Greet visitor {n}", "response": {"contains": "Good day"}} for n in range(3)))
    lib.scripts({"args": ["Ada"], "stdout": {"contains": "Good day, Ada"}, "safety": "verification"})
    lib.agent()
    return lib
