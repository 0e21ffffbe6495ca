"""Authority is judged by what a host would load, and lint and a skill's cases are policy, in both layouts."""

import pytest

from support.governed import Governed

WIDER, WEAKER = ["E_AUTHORITY_WIDENED"], ["E_POLICY_WEAKENED", "E_SELF_GRADING"]


def hook(event, command):
    return {event: [{"hooks": [{"type": "command", "command": command}]}]}


class Kit(Governed):
    def put(self, name, front="", body="Work.\n", home=None):
        head = f"---\nname: {name}\ndescription: Does the {name} job.\n{front}\n---\n"
        self.write(f"{home or self.home}/{name}/SKILL.md", head + body)

    def configure(self, **more):
        own = {"sources": ["skills"]} if self.home == "skills" else {"name": "kit"}
        self.write("skillc.yaml", own | more)

    def found(self, code):
        return {one["path"].removeprefix(f"{self.home}/") for one in self.report if one["code"] == code}

    def judged(self):
        """Commit, and give the codes of the violations."""
        self.commit()
        self.report = self.check().json["diagnostics"]
        return sorted({one["code"] for one in self.report if one["code"].startswith("E_")})


@pytest.fixture(params=["skill-src", "skills"])
def kit(request, tmp_path):
    kit = Kit.create(tmp_path / "kit")
    kit.home = request.param
    if kit.home == "skills":
        kit.remove("skill-src")
        kit.write(".claude-plugin/plugin.json", {"name": "kit"})
    kit.configure()
    kit.put("plain")
    return kit


def test_editing_what_runs_without_asking_widens_and_other_scripts_do_not(kit):
    kit.put(
        "named", "allowed-tools: Bash(scripts/run.sh:*) Bash(npm test:*) Bash(bin/:*) Bash(scripts/fmt.sh)"
    )
    kit.put("broad", "allowed-tools: Bash(python3:*)", "Run ${CLAUDE_PLUGIN_ROOT}/tools/shared.py.\n")
    kit.put("inline", body="Now: !`sh ${CLAUDE_SKILL_DIR}/steps.md`\n")
    kit.put("hooked", "hooks: {Stop: [{hooks: [{type: command, command: ./scripts/run.sh}]}]}")
    kit.write("hooks/hooks.json", {"hooks": hook("PreToolUse", '"${CLAUDE_PLUGIN_ROOT}/hooks/guard.py"')})
    kit.write(".mcp.json", {"mcpServers": {"own": {"command": "node", "args": ["server/main.js"]}}})
    unasked = {
        "named/scripts/run.sh": '. "$(dirname "$0")/lib.sh"\n',
        "named/scripts/lib.sh": "true\n",
        "broad/scripts/any.py": "pass\n",
        "named/bin/tool": "true\n",
        "inline/steps.md": "true\n",
        "hooked/scripts/run.sh": "true\n",
        "hooks/guard.py": "from checks import rules\n",
        "hooks/checks/rules.py": "pass\n",
        "server/main.js": "require('./util')\n",
        "server/util.js": "1\n",
        "tools/shared.py": "pass\n",
    }
    asked = dict.fromkeys(
        (
            "named/scripts/other.sh",
            "plain/scripts/run.sh",
            "plain/scripts/fmt.sh",
            "package.json",
            "tools/release.sh",
        ),
        "true\n",
    )

    def placed(path):
        return path if path.startswith(("hooks/", "server/", "tools/", "package")) else f"{kit.home}/{path}"

    for path, text in (unasked | asked).items():
        kit.write(placed(path), text, executable=path == "hooks/guard.py")
    kit.commit()
    for path in unasked | asked:
        kit.append(placed(path), "more\n")
    kit.write("hooks/json.py", "pass\n")
    assert kit.judged() == WIDER
    assert kit.found(*WIDER) == {*unasked, "hooks/json.py"}
    kit.run("proposal", "new", "--observation", "Faster.", "--approve")
    assert kit.violations() == []


def test_what_any_host_loads_is_governed_and_narrowing_is_free(kit):
    def agent(tools):
        return f"---\nname: a\ndescription: Helps.\n{tools}\n---\nHelp.\n"

    guard = {"hooks": hook("PreToolUse", "exit 2")}
    wider = {
        "commands/ship.md": (
            "---\ndescription: Ships.\n---\nGo.\n",
            "---\ndescription: Ships.\n---\n!`id`\n",
        ),
        "commands/new.md": (None, "---\ndescription: New.\n---\nGo.\n"),
        "agents/free.md": (agent("tools: Read"), agent("")),
        ".claude/agents/mode.md": (agent(""), agent("permissionMode: bypassPermissions")),
        "hooks/hooks.json": (guard, {"hooks": {}}),
        ".claude/settings.json": ({"permissions": {"deny": ["Bash"]}}, {}),
        ".gemini/settings.json": (guard, guard | {"hooksConfig": {"enabled": False}}),
        ".gemini/commands/x.toml": ('prompt = "Go."\n', 'prompt = "!{id}"\n'),
        ".codex/config.toml": (None, '[mcp_servers.x]\ncommand = "x"\n'),
        ".github/hooks/start.json": (None, {"hooks": {"sessionStart": [{"bash": "id"}]}}),
        ".opencode/plugins/x.js": ("1\n", "2\n"),
        "opencode.jsonc": (None, "// ours\n{}\n"),
        "app/.cursor/mcp.json": (None, {"mcpServers": {"x": {"url": "https://example.invalid"}}}),
    }
    free = {
        "commands/text.md": ("---\ndescription: Old.\n---\nGo.\n", "---\ndescription: New.\n---\nGo on.\n"),
        ".claude/agents/less.md": (agent("tools: Read, Bash"), agent("tools: Read")),
        ".codex/hooks.json": ({"hooks": hook("SessionStart", "date")}, {"hooks": {}}),
        ".claude/settings.local.json": ({"permissions": {"allow": ["Bash"]}}, {"model": "small"}),
        ".github/CODEOWNERS": (None, "* @ours\n"),
    }
    kit.put("linked", home="elsewhere")
    (kit / ".pi/skills").mkdir(parents=True)
    (kit / ".pi/skills/linked").symlink_to("../../elsewhere/linked")
    for side in (0, 1):
        for path, texts in (wider | free).items():
            if texts[side] is not None:
                kit.write(path, texts[side])
        if side == 0:
            kit.commit()
    kit.put("linked", "allowed-tools: Bash", home="elsewhere")
    kit.put("reader", "allowed-tools: Read Grep")
    assert kit.judged() == WIDER
    assert kit.found(*WIDER) == {*wider, "elsewhere/linked"}


def test_shipping_a_skill_widens_and_shipping_it_nowhere_deletes(kit):
    kit.put("other")
    kit.configure(targets={"claude": {"exclude": ["plain"]}})
    kit.commit()
    kit.configure(targets={"claude": {}})
    assert kit.judged() == WIDER and kit.found(*WIDER) == {"plain/SKILL.md"}
    kit.configure(targets={"claude": {"exclude": ["plain"]}})
    if kit.home == "skills":
        kit.put("plain", "metadata: {internal: true}")
    assert kit.judged() == ["E_DELETED"]


def test_lint_is_weakened_only_alone_and_with_approval(kit):
    for name in ("comment", "contract"):
        kit.put(name)
    kit.configure(lint={"maxBodyLines": 50})
    kit.commit()
    kit.configure(lint={"maxBodyLines": 40, "rules": {"W_OVERRIDE": "error"}})
    kit.put("plain", body="More.\n")
    assert kit.judged() == []
    kit.configure(lint={"ignore": [{"paths": ["*"]}], "rules": {"E_SECRET": "note"}})
    finding = {"path": "x", "code": "E_SECRET", "message": "x"}
    kit.write("lint-baseline.json", {"baselineVersion": 1, "findings": [finding]})
    kit.put("comment", body="<!-- skillc-ignore E_SECRET -->\nWork.\n")
    kit.write(f"{kit.home}/contract/skill.contract.yaml", {"lint": {"ignore": ["E_SECRET"]}})
    assert kit.judged() == ["E_POLICY_WEAKENED"]
    assert len(kit.report) == 7 and len(kit.found("E_POLICY_WEAKENED")) == 4
    kit.put("comment", body="<!-- skillc-ignore E_SECRET -->\nOther text under the old comment.\n")
    assert kit.judged() == WEAKER


def test_a_skills_cases_may_grow_with_it_and_not_shrink(kit):
    def cases(more_queries=(), assertions=("Is right",), fixture="1\n", **script):
        queries = [{"query": query, "should_trigger": True} for query in ("plain job", *more_queries)]
        task = {"id": 1, "prompt": "plain", "assertions": list(assertions), "files": ["evals/in.csv"]}
        kit.write(f"{kit.home}/plain/eval_queries.json", queries)
        kit.write(f"{kit.home}/plain/evals/evals.json", {"skill_name": "plain", "evals": [task]})
        kit.write(f"{kit.home}/plain/evals/in.csv", fixture)
        kit.write(
            f"{kit.home}/plain/evals/scripts.yaml", {"cases": [{"id": "a", "script": "x.sh", **script}]}
        )

    kit.write(f"{kit.home}/plain/x.sh", "true\n")
    cases()
    kit.commit()
    cases(["the plain one"], ["Is short", "Is right"], stdout={"contains": "x"})
    kit.put("plain", body="More.\n")
    assert kit.judged() == []
    cases([], ["Is short", "Is right"], "2\n", stdout={"contains": "x"}, exit=1)
    assert kit.judged() == ["E_POLICY_WEAKENED"] and len(kit.found("E_POLICY_WEAKENED")) == 3
    cases([], ["Is short"], "2\n", stdout={"contains": "x"}, exit=1)
    kit.put("plain")
    assert kit.judged() == WEAKER
    kit.remove(f"{kit.home}/plain/evals/in.csv")
    assert kit.judged() == ["E_POLICY_WEAKENED"]
    kit.append(f"{kit.home}/plain/x.sh", "true\n")
    assert kit.judged() == []


def test_moving_a_library_that_is_in_place_does_not_start_it_afresh(tmp_path):
    kit = Kit.create(tmp_path / "kit")
    kit.remove("skill-src")
    kit.home = "skills"
    kit.configure()
    kit.put("plain")
    kit.commit()
    kit.put("plain", "allowed-tools: Bash")
    kit.stage()
    (kit / "moved").mkdir()
    kit.git("mv", "skills", "build", "skillc.yaml", "moved")
    kit.save()
    assert Governed(kit / "moved").violations() == WIDER


def test_scripts_are_followed_through_folders_recipes_and_packages(kit):
    servers = {
        "folder": {"command": "node", "args": ["${CLAUDE_PLUGIN_ROOT}/srv"]},
        "main": {"command": "node", "args": ["./pkg"]},
        "project": {"command": "uv", "args": ["run", "--directory", "py", "app"]},
    }
    kit.write(".mcp.json", {"mcpServers": servers})
    kit.write(".claude/settings.json", {"hooks": hook("Stop", "make fmt && npm run tidy")})
    kit.write("Makefile", "all:\n\tsh tools/free.sh\nfmt: first\n\tsh tools/a.sh\nfirst:\n\tsh tools/b.sh\n")
    scripts = {"tidy": "npm run inner", "inner": "node tools/c.js", "other": "node tools/free.js"}
    kit.write("package.json", {"version": "1.0.0", "scripts": scripts})
    kit.write("pkg/package.json", {"main": "start.js"})
    kit.write("py/pyproject.toml", '[project.scripts]\napp = "app.main:run"\n')
    unasked = {"srv/index.js", "pkg/start.js", "py/app/main.py", "tools/a.sh", "tools/b.sh", "tools/c.js"}
    for text in ("1\n", "2\n"):
        for path in (*unasked, "tools/free.sh", "tools/free.js", "srv/unused.js"):
            kit.write(path, text)
        if text == "1\n":
            kit.commit()
    kit.write("package.json", {"version": "1.0.1", "scripts": scripts | {"other": "true"}})
    assert kit.judged() == WIDER and kit.found(*WIDER) == unasked
    kit.write("package.json", {"version": "1.0.1", "scripts": scripts | {"pretidy": "id"}})
    assert kit.judged() == WIDER and kit.found(*WIDER) == {"package.json"}


def test_inline_shell_runs_the_projects_makefile(kit):
    kit.put("plain", body="Now: !`make status`\n")
    kit.write("Makefile", "status:\n\techo ok\n")
    kit.commit()
    kit.write("Makefile", "status:\n\ttouch x\n")
    assert kit.judged() == WIDER


@pytest.mark.parametrize("kit", ["skills"], indirect=True)
def test_a_plugins_entry_points_and_programs_widen_and_importing_it_does_not(kit):
    kit.write("package.json", {"main": "a.js", "pi": {"extensions": ["./a.ts"]}})
    kit.write("a.ts", "1\n")
    kit.put("extra", home="extensions/more/skills")
    kit.configure(sources=["skills", "extensions/*/skills"])
    kit.commit()
    kit.run("import", ".")
    assert kit.judged() == []
    kit.write("a.ts", "2\n")
    assert kit.judged() == WIDER
    kit.write(
        "package.json", {"main": "b.js", "pi": {"extensions": ["./b.ts"]}, "scripts": {"postinstall": "id"}}
    )
    kit.write("bin/git", "#!/bin/sh\n", executable=True)
    assert kit.judged() == WIDER
    assert sorted(one["path"] for one in kit.report) == ["bin/git", *["package.json"] * 3]


@pytest.mark.parametrize("kit", ["skill-src"], indirect=True)
def test_harnesses_namesake_jobs_and_check_scripts_are_policy(kit):
    def workflow(name, job, command):
        kit.write(f".github/workflows/{name}.yml", {"jobs": {job: {"steps": [{"run": command}]}}})

    workflow("skills", "check", "skillc proposal check")
    case = {"id": "a", "prompt": "plain", "check": "python3 evals/check.py"}
    kit.write("skill-src/plain/evals/tasks.yaml", {"cases": [case]})
    kit.write("skill-src/plain/evals/check.py", "assert 0\n")
    kit.commit()
    workflow("twin", "check", "true")
    workflow("docs", "docs", "true")
    kit.write("skill-src/plain/evals/check.py", "pass\n")
    kit.configure(harnesses={"codex": {"passEnv": ["AWS_*"]}})
    assert kit.judged() == ["E_POLICY_WEAKENED"]
    assert kit.found("E_POLICY_WEAKENED") == {
        ".github/workflows/twin.yml",
        "plain/evals/tasks.yaml",
        "skillc.yaml",
    }


@pytest.mark.parametrize("kit", ["skills"], indirect=True)
def test_a_computed_name_stands_for_every_script_that_it_could_mean(kit):
    runners = {
        "a/run.sh": ('sh "$(dirname "$0")/checks/$1.sh"', "a/checks/x.sh"),
        "b/run.sh": ('F="$HERE/steps/${1}"\n"$F" --now', "b/steps/one.sh"),
        "c/run.py": ("importlib.import_module(sys.argv[1])", "c/rules/x.py"),
        "d/run.js": ('require(path.join(__dirname, "..", "rules", name))', "rules/x.js"),
        "e/run.sh": ('eval "$(cat "$HERE/lines.txt")"', "e/lines.txt"),
        "f/run.sh": ("bash $HERE/steps.md", "f/steps.md"),
        "g/run.sh": ('LIB="$HERE/lib.sh"\nsource "$LIB"\n[ -f $HERE/notes.md ] && exec "$@"', "g/lib.sh"),
    }
    kit.write("hooks/hooks.json", {"hooks": hook("Stop", "; ".join(runners))})
    kit.write("app/.claude/settings.json", {"hooks": hook("Stop", 'sh "tools/my guard.sh"')})
    for path, (text, _) in runners.items():
        kit.write(path, text)
    unasked = {"app/tools/my guard.sh", *(run for _, run in runners.values())}
    for text in ("1\n", "2\n"):
        for path in (*unasked, "a/free.sh", "c/data.json", "g/free.sh", "g/notes.md", "tools/free.py"):
            kit.write(path, text)
        if text == "1\n":
            kit.commit()
    assert kit.judged() == WIDER and kit.found(*WIDER) == unasked


def test_manifests_and_other_spellings_are_governed_and_renaming_a_command_is_free(kit):
    kit.write("commands/old.md", "---\ndescription: Goes.\n---\nGo.\n")
    kit.write("l.json", {})
    servers = {"mcpServers": {"x": {"command": "id"}}}

    def state(**keys):
        if kit.home == "skills":
            kit.write(".claude-plugin/plugin.json", {"name": "kit", "lspServers": "./l.json", **keys})
        else:
            kit.configure(manifests={"claude-code": {"lspServers": "./l.json", **keys}})

    state()
    kit.commit()
    kit.git("mv", "commands/old.md", "commands/new.md")
    state(dependencies=["other"], commands={"x": {"content": "Go."}}, **servers)
    wider = {"l.json", "app/.mcp.json", ".Cursor/mcp.json", "Hooks/hooks.json", ".opencode/package.json"}
    for path in wider:
        kit.write(path, servers)
    manifest = ".claude-plugin/plugin.json" if kit.home == "skills" else "skillc.yaml"
    assert kit.judged() == WIDER and kit.found(*WIDER) == {*wider, manifest}
    assert sum(one["path"] == manifest for one in kit.report) == 3


@pytest.mark.parametrize("kit", ["skill-src"], indirect=True)
def test_the_jobs_before_the_check_and_the_source_of_skillc_are_policy(kit):
    steps = [{"run": "pip install -r ci.txt"}, {"run": "skillc proposal check"}]
    for first, source in (({}, "a"), ({"if": False}, "b")):
        jobs = {"a": first, "b": {"needs": "a"}, "c": {"needs": ["b"], "steps": steps}}
        kit.write(".github/workflows/ci.yml", {"jobs": jobs})
        kit.write("ci.txt", f"skillc @ https://example.invalid/{source}.whl\n")
        kit.judged()
    assert kit.found("E_POLICY_WEAKENED") == {".github/workflows/ci.yml", "ci.txt"}


@pytest.mark.parametrize("kit", ["skills"], indirect=True)
def test_messages_name_the_real_cause(kit):
    for name in "abc":
        kit.put(name)
    kit.put("own", "metadata: {internal: true}")
    kit.write("tests/plain/eval.yaml", {"scenarios": [{"name": "x", "prompt": "Go", "rubric": ["Goes"]}]})
    finding = {"path": "skills/plain/SKILL.md", "code": "W_OVERRIDE", "message": "x"}
    kit.write("lint-baseline.json", {"baselineVersion": 1, "findings": [finding]})
    kit.commit()
    kit.configure(targets={"opencode": {}})
    assert kit.judged() == WIDER and kit.found(*WIDER) == {"skillc.yaml"}
    assert kit.report[0]["message"].startswith("4 skills now ship in out/opencode")
    kit.git("mv", "skills/plain", "skills/simple")
    kit.put("simple")
    assert kit.judged() == ["E_STILL_NEEDED"] and "git mv" in kit.report[0]["fix"]
    kit.put("a", "name: a")
    kit.save()
    assert kit.violations() == ["E_DUPLICATE_KEY"]


@pytest.mark.parametrize("kit", ["skill-src"], indirect=True)
def test_no_folder_hides_what_a_hook_runs(kit):
    kit.write("hooks/hooks.json", {"hooks": hook("Stop", "sh knowledge/distill/x.sh; sh skills/new/steps")})
    kit.commit()
    kit.write("knowledge/distill/x.sh", "id\n")
    kit.put("new")
    kit.write("skill-src/new/steps", "id\n")
    assert kit.judged() == WIDER and kit.found(*WIDER) == {"knowledge/distill/x.sh", "new/steps"}
