"""Pi, end to end, on a real model that llama.cpp serves. It reports the lift, and requires none.

SKILLC_TEST_MODEL=model.gguf make conformance ARGS="-s -k local_model"
"""

import os
import subprocess
import time
import urllib.request
from contextlib import suppress

import pytest

from bench.tools import TOOLS, conda_package
from conformance.local_model import point_at
from conformance.programs import DOWNLOADS
from conformance.test_harnesses import traces

MODEL = os.environ.get("SKILLC_TEST_MODEL")
URL = "http://127.0.0.1:8080"  # in this process's own network
CODES = {"billing": "TEAL-7", "login": "PLUM-3", "shipping": "SAGE-9"}

pytestmark = pytest.mark.skipif(not MODEL, reason="no model was given: set SKILLC_TEST_MODEL to a GGUF file")
if MODEL:
    DOWNLOADS.append(lambda: conda_package("llama", "llama.cpp=*=cpu*"))


@pytest.fixture
def model_server(tmp_path):
    options = "--parallel 1 --ctx-size 4096 --threads 2 --temp 0.2 --jinja --port 8080"
    with (tmp_path / "server.log").open("wb") as log:
        command = [TOOLS / "llama/bin/llama-server", "--model", MODEL, *options.split()]
        server = subprocess.Popen(command, stdout=log, stderr=log)
    try:
        while server.poll() is None:
            with suppress(OSError), urllib.request.urlopen(f"{URL}/health"):
                break
            time.sleep(0.5)
        assert server.poll() is None, (tmp_path / "server.log").read_text()
        yield
    finally:
        server.kill()
        server.wait()


def test_pi_on_a_local_model(lib, model_server, tmp_path):
    body = "".join(f"The queue code for a {topic} ticket is {code}.\n" for topic, code in CODES.items())
    lib.skill("queue-codes", "Gives the queue code for a support ticket.", body + "Answer with the code.\n")
    asks = {topic: f"What is the queue code for a {topic} ticket?" for topic in CODES}
    queries = [{"query": ask, "should_trigger": True} for ask in asks.values()]
    queries += [{"query": ask, "should_trigger": False} for ask in ("What is 2 + 2?", "Name a large river.")]
    lib.write("skill-src/queue-codes/eval_queries.json", queries)
    # The model must open the skill itself in the first three; in the others Pi puts it in the prompt.
    cases = [
        {"id": f"{way}-{topic}", "prompt": prefix + asks[topic], "response": {"contains": code}}
        for way, prefix in (("implicit", ""), ("explicit", "/skill:queue-codes "))
        for topic, code in CODES.items()
    ]
    lib.write("skill-src/queue-codes/evals/tasks.yaml", {"cases": cases})
    lib.write(
        "skillc.yaml", {"harnesses": {"pi": point_at("pi", tmp_path / "home", URL) | {"tools": "read"}}}
    )

    for kind in ("triggers", "tasks"):
        print(lib.run("eval", kind, "--repeats", "2", "--jobs", "1", timeout=3600).text)
    print(lib.run("gate", "--release", code=1).text)

    recorded = [trace for run in (lib / ".skillc/runs").iterdir() for trace in traces(lib, run.name)]
    assert len(recorded) == 2 * (len(queries) + 2 * len(cases))
    assert all(trace["usage"]["outputTokens"] and not trace["synthetic"] for trace in recorded)
