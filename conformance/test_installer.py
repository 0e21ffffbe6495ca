"""The real `skills` installer, against the `.well-known` index that `package` writes."""

import functools
import http.server
import subprocess
import threading

from bench.tools import npm_package
from conformance.programs import DOWNLOADS
from support.library import Library

installer = functools.partial(npm_package, "skills", "1.7.4")
DOWNLOADS.append(installer)


def test_skills_add_installs_from_the_index(lib, tmp_path):
    lib.skill("alpha", body="Run [it](scripts/run.sh), then see [beta](../beta/SKILL.md).\n")
    lib.write("skill-src/alpha/scripts/run.sh", "#!/bin/sh\n", executable=True)
    lib.skill("beta", "把文档翻译成英文。")
    lib.run("package", "--out", "dist")
    project = Library.create(tmp_path / "project")
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=lib / "dist")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        command = ["env", "DISABLE_TELEMETRY=1", installer() / ".bin/skills", "add", url, "--yes"]
        subprocess.run(
            [*command, "--skill", "*", "--agent", "codex"], cwd=project.root, check=True, timeout=120
        )
        server.shutdown()

    def contents(library, folder):
        return {path.removeprefix(folder): file[0] for path, file in library.snapshot(folder).items()}

    for name in ("alpha", "beta"):
        assert contents(project, f".agents/skills/{name}") == contents(lib, f"dist/{name}")
