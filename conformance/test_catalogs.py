"""What `skillc hosts` predicts of a catalog, against the request that the host really sends."""

import json
import re

import pytest

from conformance.local_model import point_at
from conformance.scripted_endpoint import serve
from skillc.base.process import Limits, execute
from skillc.core.hosts.probes import bare_environment
from skillc.core.hosts.table import host_table

ABOUT = "Does it well. " * 20 + "END"
RUN = {
    "claude-code": "claude -p",
    "codex": "codex exec --skip-git-repo-check -m m",
    "copilot": "copilot",
}
WHOLE_ENTRY = {
    "claude-code": rf"- job-\d+: {ABOUT}\\n",
    "codex": r"- job-\d+: \(file: r\d/job-\d+/SKILL.md\)\\n",
    "copilot": rf"<skill>\\n  <name>job-\d+</name>\\n  <description>{ABOUT}.*?</skill>\\n",
}


@pytest.mark.parametrize("share", [0.95, 1.1])
@pytest.mark.parametrize("case", [*RUN, "claude-code --model claude-haiku-4-5"])
def test_a_catalog_is_cut_when_that_is_predicted(lib, tmp_path, case, share):
    host, *options = case.split()
    rule = host_table()[host].catalog
    room = rule.small_budget if options else rule.budget
    each = len(rule.entry.format(name="job-100", description=ABOUT))
    skills = int(room * share / each) + (share > 1) * (1 + bool(options))
    for number in range(skills):
        lib.skill(f"job-{100 + number}", ABOUT)
    lib.write("skillc.yaml", {"targets": ["claude" if host == "claude-code" else "agents"]})
    lib.run("build")
    [predicted] = lib.run("hosts", "--host", host, "--json").json["budgets"]
    with serve(lambda *_: "Done.") as server:
        env = (
            bare_environment(tmp_path)
            | point_at(host, tmp_path / "home", f"http://127.0.0.1:{server.server_port}")["env"]
        )
        execute([*RUN[host].split(), *options], str(lib.root), env, Limits(180), "hi")
    whole = re.findall(WHOLE_ENTRY[host], json.dumps(server.requests[-1]))
    assert (predicted["characters"] > room) == (share > 1) == (len(whole) < skills), (len(whole), skills)
    if share < 1:
        assert predicted["characters"] == len("".join(whole).replace("\\n", "\n"))
