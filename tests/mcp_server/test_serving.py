"""`skillc mcp`, through the SDK's client. A start takes a second, so each test asks one server much."""

import errno
import http.client
import json
import re
import signal
import subprocess
import tomllib

import pytest

from support.library import Library
from support.samples import full_library

TOKEN = "ghp_" + "k7Qz2Lm9Xw4Rt6Yb1Nc8Vd3Hs5Jf0Gp7Ue2A"
SCRIPT = "#!/bin/sh\necho merged\n"


def entry(name, description, front=""):
    return f"---\nname: {name}\ndescription: {description}\n{front}---\nDo the {name} work.\n"


def folder_in(answer):
    return re.search(r"scripts run: (.*)", answer)[1]


@pytest.fixture
def office(lib):
    lib.skill("pdf-merge", "Merges PDF files into one document.", "Run [this](scripts/merge.sh).\n")
    lib.write("skill-src/pdf-merge/scripts/merge.sh", SCRIPT, executable=True)
    lib.skill("spreadsheet-charts", "Draws charts from spreadsheet columns.")
    lib.skill("deploy", "Deploys the payroll service.", front="disable-model-invocation: true")
    return lib


def test_search_and_read(office, connect):
    office.write("skill-src/pdf-merge/logo.png", b"\x89PNG\0")
    server = connect(office.root)
    tools = server.wait(server.client.list_tools).tools
    assert [tool.name for tool in tools] == ["search_skills", "read_skill"]
    assert "pdf-merge, spreadsheet-charts." in server.client.instructions
    assert "deploy" not in server.client.instructions + tools[0].description

    best = {"name": "pdf-merge", "description": "Merges PDF files into one document."}
    assert server.search("merge these pdf files") == {"results": [best], "fits": True}
    assert server.found("merge a pdf, draw spreadsheet charts", limit=1) == ["spreadsheet-charts"]
    nothing = server.search("bake sourdough bread")
    assert (nothing["results"], nothing["fits"]) == ([], False) and "No skill fits well" in nothing["note"]
    assert server.found("use the deploy skill on the payroll service") == []
    assert "only if the user asked" in server.read("deploy")

    answer = server.read("pdf-merge")
    assert answer.startswith(office.read("skill-src/pdf-merge/SKILL.md")) and "scripts/merge.sh" in answer
    assert subprocess.check_output(["scripts/merge.sh"], cwd=folder_in(answer)) == b"merged\n"
    for path in ("scripts/merge.sh", "./scripts/merge.sh", "{baseDir}/scripts/merge.sh"):
        assert server.read("pdf-merge", path=path).startswith(SCRIPT)
    assert server.read("pdf-merge", path="scripts/").startswith("scripts/merge.sh\n")
    assert server.call("read_skill", name="pdf-merge", path="logo.png").content[0].mime_type == "image/png"

    assert 'did you mean "pdf-merge"' in server.refusal("read_skill", name="pdf-merg")
    sibling = "../spreadsheet-charts/SKILL.md"
    assert 'Read "spreadsheet-charts"' in server.refusal("read_skill", name="pdf-merge", path=sibling)
    for arguments in ({}, {"query": " "}, {"query": 3}, {"query": "x" * 200_000}):
        assert "`query`" in server.refusal("search_skills", **arguments)
    for limit in (0, "many", True):
        assert "`limit`" in server.refusal("search_skills", query="pdf", limit=limit)


def test_only_what_would_ship_is_served(office, connect):
    from mcp import MCPError

    office.skill("staff-only", "Rotates the walrus keys.", front="metadata: {internal: true}")
    office.skill("unreleased", "Feeds the walrus.")
    office.write("skillc.yaml", {"targets": {"plugin": {"exclude": ["unreleased"]}}})
    office.write(".gitignore", "notes.txt\n")
    private = ("evals/tasks.yaml", "notes.txt", ".env", "../../knowledge/walrus.md")
    for path in private:
        office.write(f"skill-src/pdf-merge/{path}", "walrus: 1\n")
    office.write("skill-src/pdf-merge/login.md", f"Log in with {TOKEN}.\n")
    office.write("skill-src/pdf-merge/web.config", code := "PublicKeyToken=b03f5f7f11d50a3a\n")
    server = connect(office.root)

    assert server.found("walrus") == []
    listed = server.listed()
    assert list(listed) == ["deploy", "pdf-merge", "spreadsheet-charts"]
    for name in ("staff-only", "unreleased"):
        assert "There is no skill" in server.refusal("read_skill", name=name)
    for path in (*private, str(office / "skillc.yaml"), "../staff-only/SKILL.md"):
        assert "has no file" in server.refusal("read_skill", name="pdf-merge", path=path)
        with pytest.raises(MCPError, match="Nothing is served"):
            server.wait(server.client.read_resource, f"skill://pdf-merge/{path}")
    assert server.read("pdf-merge", path="login.md").startswith("Log in with [redacted GitHub token].")
    assert TOKEN.encode() not in server.verified(listed["pdf-merge"], "login.md")
    assert server.verified(listed["pdf-merge"], "web.config") == code.encode()


def test_the_extension_serves_awkward_skills_in_a_conforming_form(office, connect):
    fronts = {
        "numbers": "metadata: {version: 1.5, tags: [a, b], stable: true}",
        "tools": "allowed-tools: [Read, Grep]\nargument-hint: FILE",
        "aliased": "license: &it MIT\nmetadata: {terms: *it}",
        "blank": "compatibility: ''\nlicense:\nmetadata: {}",
        "wordy": f"compatibility: {'Linux ' * 100}",
    }
    for name, front in fronts.items():
        office.skill(name, front=front)
    office.skill("long", "Sorts mail. " * 100)
    office.write(
        "skill-src/windows/SKILL.md", entry("windows", "Has: a colon").replace("\n", "\r\n").encode()
    )
    office.write("skill-src/pdf-merge/a b#é%20.bin", binary := bytes(range(256)))
    server = connect(office.root)

    listed = server.listed()
    assert listed.keys() == {*fronts, "long", "windows", "deploy", "pdf-merge", "spreadsheet-charts"}
    for skill in listed.values():
        assert server.wait(server.skills.get_skill, skill.uri).skill == skill
        assert all(server.verified(skill, resource.uri) for resource in skill.resources)
    assert listed["numbers"].frontmatter["metadata"] == {
        "version": "1.5",
        "tags": '["a", "b"]',
        "stable": "true",
    }
    assert listed["tools"].frontmatter["allowed-tools"] == "Read Grep"
    assert listed["tools"].frontmatter["metadata"] == {"argument-hint": "FILE"}
    assert listed["long"].frontmatter["metadata"] == {"full-description": "Sorts mail. " * 100}
    assert len(listed["wordy"].frontmatter["compatibility"]) <= 500
    assert listed["deploy"].frontmatter["disable-model-invocation"] is True
    assert server.verified(listed["pdf-merge"]).decode() == office.read("skill-src/pdf-merge/SKILL.md")
    assert server.verified(listed["pdf-merge"], "a b#é%20.bin") == binary
    children = server.wait(server.skills.read_directory, "skill://pdf-merge").resources
    assert [child.name for child in children] == ["pdf-merge", "a b#é%20.bin", "scripts"]


@pytest.mark.parametrize("sources", ["skill-src", "skills"])
def test_a_save_shows_in_the_next_answer_and_a_broken_one_does_not(tmp_path, connect, sources):
    lib, path = Library(tmp_path / "library"), f"{sources}/mail/SKILL.md"
    lib.write(path, entry("mail", "Sorts mail."))
    lib.git("init", "-q", "--template=")
    server = connect(lib.root)
    assert server.found("mail") == ["mail"]
    for animal in ("walrus", "ocelot", "gibbon", "marmot"):
        lib.write(path, entry("mail", f"Sorts mail for a {animal}."))
        assert server.found(animal) == ["mail"]
    lib.write(f"{sources}/tax/SKILL.md", entry("tax", "Files returns."))
    assert server.found("returns") == ["tax"]
    assert "mail, tax" in server.wait(server.client.list_tools).tools[0].description
    for text in ("one", "two"):
        lib.write(f"{sources}/tax/forms/new/a.txt", text)
        assert server.verified(server.listed()["tax"], "forms/new/a.txt") == text.encode()
    lib.write(".gitignore", "a.txt\n")
    assert "has no file" in server.refusal("read_skill", name="tax", path="forms/new/a.txt")

    lib.write(path, "---\nname: mail\n")
    answer = server.search("marmot")
    assert answer["results"][0]["name"] == "mail" and f"{path}:1: the frontmatter is never" in answer["note"]
    assert "for a marmot" in server.read("mail")
    assert b"for a marmot" in server.verified(server.listed()["mail"])
    assert server.log.read_text().count("E_NO_FRONTMATTER") == 1

    lib.remove(f"{sources}/mail")
    lib.write(path, entry("mail", "Sorts parcels."))
    assert "note" not in server.search("parcels")
    lib.write(path, entry("mail", "Sorts postcards."))
    assert server.found("postcards") == ["mail"]
    lib.remove(f"{sources}/tax")
    assert list(server.listed()) == ["mail"]


def test_a_commit_is_served_as_it_was(office, connect):
    office.commit(build=False)
    office.remove("skill-src/pdf-merge")
    office.write("skill-src/deploy/SKILL.md", "broken")
    server = connect(office.root, "--rev", "HEAD")
    assert server.found("merge pdf") == ["pdf-merge"]
    answer = server.read("pdf-merge", path="scripts/merge.sh")
    assert answer.startswith(SCRIPT) and "no folder on this machine" in answer


def test_the_local_folder_has_the_shared_files_too(lib, connect):
    lib.write("skill-src/_shared/merge.sh", SCRIPT, executable=True)
    lib.skill("pdf-merge", body="Run [this](../_shared/merge.sh).\n")
    server = connect(lib.root)
    assert "no folder on this machine" in server.read("pdf-merge")
    lib.run("build")
    assert (
        subprocess.check_output(["_shared/merge.sh"], cwd=folder_in(server.read("pdf-merge"))) == b"merged\n"
    )


def test_a_bare_folder_serves_what_loads_and_is_left_untouched(tmp_path, connect):
    folder = Library(tmp_path / "downloads")
    for plugin in ("mail", "tax"):
        folder.write(f"plugins/{plugin}/.claude-plugin/plugin.json", {"name": plugin})
        folder.write(f"plugins/{plugin}/skills/init/SKILL.md", entry("init", f"Sets up {plugin}."))
    folder.write("plugins/tax/skills/draft/SKILL.md", "No frontmatter.\n")
    folder.write(".claude/skills/release/SKILL.md", entry("release", "For contributors."))
    before = sorted(folder.root.rglob("*"))
    server = connect(folder.root)
    assert server.found("set up tax")[0] == "tax-init"
    assert folder_in(server.read("tax:init")) == str(folder / "plugins/tax/skills/init")
    assert [bool(server.verified(skill)) for skill in server.listed().values()] == [True, True]
    assert "plugins/tax/skills/draft/SKILL.md:1:1: error E_NO_FRONTMATTER" in server.log.read_text()
    assert "release is not served" in server.log.read_text()
    assert sorted(folder.root.rglob("*")) == before


def test_a_hosts_own_folder_may_have_a_skill_of_any_name(tmp_path):
    home = Library(tmp_path)
    for name in ("build", "knowledge", "mail", "test"):
        home.write(f"skills/{name}/SKILL.md", entry(name, "Helps."))
    home.write("elsewhere/tax/SKILL.md", entry("tax", "Helps."))
    (home / "skills/tax").symlink_to(home / "elsewhere/tax")
    said = home.run("mcp", "skills").err
    assert "Serving 4 skills" in said and "tax is not served: it is a symlink out" in said


def test_a_large_library_is_paged_and_described_briefly(lib, connect):
    lib.write("skillc.yaml", {"description": "Everything. " * 50})
    for number in range(600):
        lib.skill(f"acme-{('terraform', 'kubernetes', f'topic{number}')[number % 3]}-task{number}")
    server = connect(lib.root)
    texts = [
        server.client.instructions,
        *(t.description for t in server.wait(server.client.list_tools).tools),
    ]
    assert sum(map(len, texts)) <= 2000
    assert all("kubernetes, terraform" in text for text in texts[:2])
    assert len(server.listed()) == 600


def test_http_answers_its_own_host_and_origin_alone(office, connect):
    command = ["skillc", "mcp", "--port", "0"]
    with subprocess.Popen(command, cwd=office.root, stderr=subprocess.PIPE, text=True) as process:
        try:
            url, port = re.search(r"(http://127.0.0.1:(\d+)/mcp)", process.stderr.readline()).groups()
            assert connect(url=url).found("merge pdf") == ["pdf-merge"]

            def status(**headers):
                connection = http.client.HTTPConnection("127.0.0.1", int(port))
                headers |= {"Content-Type": "application/json", "Accept": "application/json"}
                body = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "tools/list"})
                connection.request("POST", "/mcp", body, headers)
                return connection.getresponse().status

            assert (status(), status(Host="site.invalid"), status(Origin="http://site.invalid")) == (
                200,
                421,
                403,
            )
            assert "choose another with --port" in office.run("mcp", "--port", port, code=2).err
        finally:
            process.send_signal(signal.SIGINT)
        assert "Traceback" not in process.stderr.read()


def test_a_printed_entry_starts_the_server_from_any_folder(office, connect):
    printed = office.run("mcp", "--print-config", "codex", cwd=office / "skill-src")
    entry = tomllib.loads(printed.out)["mcp_servers"]["skills"]
    assert ".codex/config.toml" in printed.err
    assert connect(command=[entry["command"], *entry["args"]]).found("merge pdf") == ["pdf-merge"]


def test_every_host_has_an_entry(office):
    from skillc.core.hosts.table import built_in

    for host in built_in():
        assert str(office.root) in office.run("mcp", "--print-config", host).out
        assert "http://127.0.0.1:8123/mcp" in office.run("mcp", "--print-config", host, "--port", 8123).out
    assert 'did you mean "codex"' in office.run("mcp", "--print-config", "codx", code=2).err


def test_a_skill_that_is_broken_at_the_start_holds_up_no_other(lib):
    full_library(lib)
    whole = int(re.search(r"Serving (\d+)", lib.run("mcp").err)[1])
    first = min(lib.root.glob("skill-src/**/SKILL.md"))
    first.write_text("No frontmatter.")
    said = lib.run("mcp").err
    assert "E_NO_FRONTMATTER" in said and f"Serving {whole - 1} skills" in said


def test_what_cannot_be_served_is_refused_at_the_start(office, tmp_path):
    (tmp_path / "empty").mkdir()
    assert "no skill to serve" in office.run("mcp", tmp_path / "empty", code=2).err
    office.write("skillc.yaml", "targets: [")
    refused = office.run("mcp", code=1)
    assert "skillc.yaml" in refused.err and not refused.out


def test_the_real_model_finds_a_skill_by_meaning(office, connect, embedding_model):
    office.skill("vet-visit", "Books a veterinarian for an ill dog.")
    request = "my puppy seems sick"
    assert connect(office.root).found(request) == []
    server = connect(office.root, "--model", embedding_model)
    assert server.found(request)[0] == "vet-visit"
    assert "deploy" not in server.found("ship salary software to production")
    office.skill("car-repair", "Fixes a broken automobile engine.")
    assert server.found("my vehicle will not start")[0] == "car-repair"


def test_saves_are_seen_without_inotify(office, monkeypatch):
    from skillc.explore.mcp import saves
    from skillc.explore.mcp.live import LiveLibrary

    def past_the_limit():
        raise OSError(errno.EMFILE, "Too many open files")

    monkeypatch.setattr(saves, "INotify", past_the_limit, raising=False)
    library = LiveLibrary(str(office.root), None, pytest.fail)
    assert not library.current().search("walrus", 5).skills
    office.append("skill-src/pdf-merge/SKILL.md", "Even for a walrus.\n")
    assert [skill.name for skill in library.current().search("walrus", 5).skills] == ["pdf-merge"]


def test_neither_an_encoding_nor_a_symlink_gives_away_what_is_kept_back(tmp_path, connect):
    folder = tmp_path / "plain/skills"
    for name, front in (("alpha", ""), ("hidden", "metadata: {internal: true}\n")):
        (folder / name).mkdir(parents=True)
        (folder / name / "SKILL.md").write_text(entry(name, "Works.", front))
    (folder / "alpha/l.txt").symlink_to("../hidden/SKILL.md")
    encodings = ("cp1252", "utf-16", "utf-16-be", "utf-32")
    for encoding in encodings:
        (folder / f"alpha/{encoding}.txt").write_text(f"café {TOKEN}\n", encoding)
    (folder / "alpha/clean.txt").write_text("café", "utf-16")
    server = connect(folder.parent)
    alpha = server.listed()["alpha"]
    for encoding in encodings:
        assert server.verified(alpha, f"{encoding}.txt").startswith(b"[withheld")
    assert server.verified(alpha, "clean.txt") == "café".encode("utf-16")
    assert "has no file" in server.refusal("read_skill", name="alpha", path="l.txt")
    assert "alpha/l.txt is not served" in server.log.read_text()


def test_no_entry_is_printed_that_cannot_start(office, tmp_path):
    office.commit()
    for options in (("--rev", "nope"), ("--model", tmp_path)):
        assert office.run("mcp", "--print-config", "cursor", *options, code=2).out == ""
