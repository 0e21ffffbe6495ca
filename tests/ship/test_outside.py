"""What a skill names outside itself: what comes, what stays, and what happens when it changes."""

import os
from pathlib import Path

LINES = "".join(f"line {number}\n" for number in range(12))
POINTER = f"version https://git-lfs.github.com/spec/v1\noid sha256:{'a' * 64}\nsize 9\n"


def times(code, result):
    return sum(one["code"] == code for one in result.json["diagnostics"])


def commit(repository):
    repository.commit(build=False)


def test_uncommitted_files_and_logins_stay_behind(plain, project):
    plain.skill("skills/a", "`../../.npmrc`\n`../../notes/`\n`../../docs/`\n`../../ci/login.txt`\n")
    plain.write("docs/public.md", "Public.\n")
    plain.write("ci/login.txt", f"_authToken={'k7' * 15}\n")
    commit(plain)
    for path in (".npmrc", "notes/mine.md", "docs/draft.md"):
        plain.write(path, "Mine.\n")
    assert times("W_NOT_CARRIED", project.run("install", plain.root, "--json")) == 4
    assert [p.name for p in (project / ".agents/skills/a/_shared").rglob("*") if p.is_file()] == ["public.md"]


def test_paths_of_the_users_project_and_after_cd_stay_as_written(plain, project):
    body = (
        "Open the project's `src/a.js`, then read `src/a.js`. Edit `conf/b.json`.\n"
        "`git add src/c.js`, `sed -i s/a/b/ src/d.js`, `cd ${CLAUDE_PLUGIN_ROOT} && python src/e.py`\n"
    )
    plain.skill("skills/a", body)
    for path in ("src/a.js", "conf/b.json", "src/c.js", "src/d.js", "src/e.py"):
        plain.write(path, "1\n")
    project.run("install", plain.root)
    assert project.read(".agents/skills/a/SKILL.md").endswith(body)


def test_paths_out_of_reach_are_reported(plain, project, lib, tmp_path):
    (tmp_path / "outside.txt").write_text("Outside.\n")
    plain.skill("skills/a", "`../../../outside.txt`\n`../../out.md`\n`../../vendor/k/a.md`\n")
    os.symlink("../outside.txt", plain / "out.md")
    (plain / "vendor/k").mkdir(parents=True)
    plain.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor/k")
    commit(plain)
    assert times("W_NOT_CARRIED", project.run("install", plain.root, "a", "--json")) == 3
    assert times("W_LEFT_DEAD", lib.run("import", plain.root, "--skill", "a", "--json")) == 3


def test_a_changed_script_that_a_sibling_runs_needs_agreement(plain, project):
    plain.skill("skills/a", "Now !`bash ${CLAUDE_SKILL_DIR}/../b/run.sh`\n")
    plain.skill("skills/b")
    plain.write("skills/b/run.sh", "echo one\n")
    project.run("install", plain.root, "a")
    plain.write("skills/b/run.sh", "echo two\n")
    assert "E_NOT_ACCEPTED" in project.run("update", "--json", code=1).codes
    project.run("update", "--yes")
    assert project.read(".agents/skills/b/run.sh") == "echo two\n"


def test_a_skill_that_a_newer_lock_dropped_is_reported(plain, project):
    plain.skill("skills/a")
    plain.skill("skills/c")
    project.run("install", plain.root, "a")
    lock = project.read("skillc-lock.json")
    project.run("install", plain.root, "c")
    project.write("skillc-lock.json", lock)
    for command in (["install", "--frozen"], ["update"]):
        assert set(project.run(*command, "--json").codes) == {"W_NOT_LOCKED"}


def test_an_lfs_pointer_holds_up_only_its_skill_and_inline_commands_are_shown(plain, project):
    plain.skill("skills/a")
    plain.write("skills/a/model.bin", POINTER)
    plain.skill("skills/n", "Type `hotfix !` then `go`.\n")
    commit(plain)
    codes = project.run("install", f"file://{plain.root}", "--json", code=1).codes
    assert sorted(codes) == ["W_INLINE_COMMAND", "W_SKILL_SKIPPED"]
    assert os.listdir(project / ".agents/skills") == ["n"]


def test_a_host_path_follows_a_sibling_that_gets_its_plugins_name(plain, project):
    for plugin in ("one", "two"):
        plain.write(f"plugins/{plugin}/.claude-plugin/plugin.json", {"name": plugin})
        plain.skill(f"plugins/{plugin}/skills/init")
        plain.write(f"plugins/{plugin}/skills/init/r.md", plugin)
    plain.skill("plugins/one/skills/use", "Read `.claude/skills/init/r.md`.\n")
    project.run("install", plain.root, "use")
    assert ".claude/skills/one-init/r.md" in project.read(".claude/skills/use/SKILL.md")


def test_importing_again_merges_shared_files_and_modes_into_a_renamed_skill(plain, lib):
    plain.skill("skills/q", "Read `../../docs/s.md`.\n")
    plain.write("skills/q/r.sh", "echo\n")
    plain.write("docs/s.md", LINES)
    lib.run("import", plain.root)
    lib.run("rename", "q", "qq")
    shared = "skill-src/_shared/docs/s.md"
    lib.write(shared, LINES.replace("line 2", "mine"))
    plain.write("docs/s.md", LINES.replace("line 9", "theirs"))
    plain.write("skills/q/SKILL.md", plain.read("skills/q/SKILL.md").replace("job", "chore"))
    (plain / "skills/q/r.sh").chmod(0o755)
    lib.run("import", plain.root)
    merged = LINES.replace("line 2", "mine").replace("line 9", "theirs")
    assert lib.read(shared) == merged and not (lib / "skill-src/q").exists()
    assert "chore" in lib.read("skill-src/qq/SKILL.md") and os.access(lib / "skill-src/qq/r.sh", os.X_OK)
    plain.write("docs/s.md", LINES.replace("line 2", "clash"))
    assert "changed on both sides" in lib.run("import", plain.root, code=1).out
    assert lib.read(shared) == merged and os.listdir(lib / "skill-src/_shared/docs") == ["s.md"]


def test_names_that_another_system_cannot_hold_are_reported(lib):
    lib.skill("alpha")
    for name in ("aux.md", "a:b.md", "notes./x.md", "auxiliary.md"):
        lib.write(f"skill-src/alpha/{name}", "Text.\n")
    assert times("W_WINDOWS_NAME", lib.run("build", "--json")) == 3
    for name in ("caf\u00e9.md", "cafe\u0301.md"):
        lib.write(f"skill-src/alpha/{name}", "Text.\n")
    assert "E_CASE_COLLISION" in lib.run("build", "--json", code=1).codes


def test_a_released_lock_restores_paths_as_written_and_linked_siblings(plain, project, tmp_path):
    """The lock file was written by commit cb595e0, from this library."""
    plain.skill(
        "skill-src/a",
        "Read `../_shared/v.md`, [w](../_shared/w.md), `../g/c/r.md`; "
        "run `sh ${CLAUDE_SKILL_DIR}/run.sh` or `.claude/skills/a/run.sh`.\n",
    )
    plain.skill("skill-src/b", "See [c](../g/c/SKILL.md), [d](../g/c/d/) and `../a/run.sh`.\n")
    plain.skill("skill-src/g/c", "Read `../../_shared/v.md` and [r](r.md).\n")
    others = {
        "a/run.sh": "echo",
        "g/c/r.md": "R",
        "g/c/d/x.md": "X",
        "_shared/v.md": "V",
        "_shared/w.md": "W",
    }
    for path, text in others.items():
        plain.write(f"skill-src/{path}", f"{text}\n")
    plain.write("skillc.yaml", "version: 1.0.0\n")
    plain.root.rename(tmp_path / "lib")
    project.write("skillc-lock.json", lock := Path(__file__).with_name("linked-lock.json").read_text())
    project.run("install", "--frozen")
    assert project.read(".agents/skills/b/_linked/c/r.md") == "R\n"
    assert "`../_shared/v.md`" in project.read(".agents/skills/a/SKILL.md")
    assert project.read("skillc-lock.json") == lock


def test_a_remote_that_nobody_named_is_fetched_only_with_agreement(plain, project, tmp_path):
    other = type(plain)(tmp_path / "other")
    other.skill("skills/far")
    other.git("init", "-q", "--template=")
    commit(other)
    url = "https://git.invalid/other"
    settings = {f"url.{other.root.as_uri()}.insteadOf": url, "protocol.file.allow": "always"}
    (tmp_path / "gitconfig").touch()
    for key, value in settings.items():
        plain.git("config", "--file", tmp_path / "gitconfig", key, value)
    env = {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}
    plain.skill("skills/near", "Read `../../vendor/k/a.md`.\n")
    other.write("a.md", "From afar.\n")
    pinned = other.commit(build=False)
    plugins = [{"name": "kit", "source": {"source": "url", "url": url}}]
    plain.write(".claude-plugin/marketplace.json", {"name": "m", "owner": {"name": "m"}, "plugins": plugins})
    plain.write(".gitmodules", f'[submodule "k"]\npath = vendor/k\nurl = {url}\n')
    (plain / "vendor/k").mkdir(parents=True)
    plain.git("update-index", "--add", "--cacheinfo", f"160000,{pinned},vendor/k")
    commit(plain)
    source = plain.root.as_uri()
    assert "W_SKILL_SKIPPED" in project.run("install", source, "--json", env=env, code=1).codes
    assert os.listdir(project / ".agents/skills") == ["near"]
    project.run("install", source, "near", "kit", "--yes", env=env)
    assert project.json("skillc-lock.json")["skills"]["far"]["source"] == url
    assert project.read(".agents/skills/near/_shared/vendor/k/a.md") == "From afar.\n"


def test_nothing_of_an_internal_skill_leaves_through_a_symlink_or_a_folder(plain, project, tmp_path):
    plain.skill("skills/open", "See [it](plan.md), and `../../team/`.\n")
    plain.skill("skills/closed", front="metadata:\n  internal: true\n")
    plain.skill("team/closed-too", front="metadata:\n  internal: true\n")
    plain.write("team/guide.md", "For all.\n")
    for folder in ("skills/closed", "team/closed-too"):
        plain.write(f"{folder}/plan.md", "Ours alone.\n")
    (plain / "skills/open/plan.md").symlink_to("../closed/plan.md")
    commit(plain)
    assert "W_NOT_IMPORTED" in project.run("import", plain.root, "--json").codes
    assert "W_FILE_LEFT_OUT" in project.run("install", plain.root, "--json").codes
    plain.run("init")
    assert "W_FILE_LEFT_OUT" in plain.run("package", "--out", project / "out", "--json").codes
    project.run("install", plain.root, "--user", env={"HOME": str(project / "home")})
    assert project.read(".agents/skills/open/_shared/team/guide.md") == "For all.\n"
    assert [p for p in project.root.rglob("*") if p.is_file() and b"Ours alone" in p.read_bytes()] == []


def test_a_submodule_on_the_same_server_is_fetched_only_with_agreement(plain, project, tmp_path):
    other = plain.root.parent / "other"
    plain.skill("skills/far")
    commit(plain)
    plain.git("clone", "-q", plain.root, other)
    plain.git("rm", "-rq", "skills/far")
    plain.skill("skills/near")
    plain.git("-c", "protocol.file.allow=always", "submodule", "-q", "add", other.as_uri(), "more")
    commit(plain)
    (tmp_path / "gitconfig").write_text('[protocol "file"]\nallow = always\n')
    env, source = {"GIT_CONFIG_GLOBAL": str(tmp_path / "gitconfig")}, plain.root.as_uri()
    assert "add --yes" in project.run("install", source, env=env, code=1).err
    project.run("install", source, "--exclude", "more", env=env)
    assert os.listdir(project / ".agents/skills") == ["near"]
    project.run("install", source, "--yes", env=env)
    assert sorted(os.listdir(project / ".agents/skills")) == ["far", "near"]
    assert "add --yes" in project.run("update", env=env).err
    project.remove(".claude")
    assert "add --yes" in project.run("install", "--frozen", env=env, code=1).err
    project.run("install", "--frozen", "--yes", env=env)


def test_workers_make_the_same_bundles_as_one_process(plain, project):
    for number in range(60):
        plain.skill(f"skills/s{number}", f"Read `../s{(number + 1) % 60}/SKILL.md` and `docs/a.md`.\u200b\n")
    plain.write("docs/a.md", "Shared.\n")
    assert times("W_INVISIBLE", project.run("install", plain.root, "--json")) == 60
    together = project.snapshot(".claude")
    project.run("uninstall", "--all")
    project.run("install", plain.root, "s0")  # each of the others is needed by the one before
    assert project.snapshot(".claude") == together


def test_a_skill_that_is_asked_for_by_name_still_meets_its_rivals(plain, project):
    plain.skill("plugins/docs/skills/init")
    plain.write("plugins/web/skills/start/SKILL.md", "---\nname: init\ndescription: Starts a site.\n---\n")
    assert "as docs-init and as web-init" in project.run("install", plain.root, "init", code=2).err
