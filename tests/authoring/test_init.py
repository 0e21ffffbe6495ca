import json
import os
import subprocess
import sys
import zipfile

import pytest

from skillc.core.formats.yaml import parse_yaml

WORKFLOW = ".github/workflows/skillc.yml"


def steps_of(repo, path=WORKFLOW):
    return parse_yaml(repo.read(path)).data["jobs"]["check"]["steps"]


def test_a_new_library_builds_with_make_and_hides_its_outputs_from_review(repo):
    repo.write(".gitignore", b"*.log\r\nbuild/")
    repo.run("init", "--name", "ours")
    repo.run("new", "first")
    subprocess.run(["make", "-s", "build"], cwd=repo.root, check=True, capture_output=True)
    repo.commit(build=False)
    repo.clone(repo.root.parent / "clone").run("check")
    assert repo.read(".gitignore").startswith("*.log\r\nbuild/\r\n")
    generated = {*repo.json("build/manifest.json")["files"], "build/manifest.json"}
    marked = repo.git("ls-files", ":(attr:linguist-generated)").split()
    assert set(marked) == generated


def test_nothing_is_overwritten_and_a_second_run_changes_nothing(repo):
    ours = {"skillc.yaml": "targets: {claude: {path: out}}\n", "GNUmakefile": "all:\n", WORKFLOW: "ours\n"}
    for path, text in (ours | {".gitattributes": "* text=auto\n", ".git/hooks/pre-commit": "ours\n"}).items():
        repo.write(path, text)
    repo.run("init", "--github", "--hook")
    assert {path: repo.read(path) for path in ours} == ours and repo.read(".git/hooks/pre-commit") == "ours\n"
    assert repo.read(".gitattributes").startswith("* text=auto\n") and "/out/** " in repo.read(
        ".gitattributes"
    )
    before = repo.snapshot()
    assert "Makefile" not in before
    repo.run("init", "--github", "--hook")
    assert repo.snapshot() == before


def test_a_gitignore_is_mended_before_git_init_and_a_dry_run_writes_nothing(repo):
    repo.remove(".git")
    repo.write(".gitignore", "/build\n")
    repo.run("init", "--dry-run", "--github")
    repo.run("init", "--hook", code=2)
    assert os.listdir(repo.root) == [".gitignore"]
    repo.run("init")
    repo.git("init", "-q")
    assert repo.run("build", "--json").json["diagnostics"] == []


def test_the_hook_refuses_drift_in_a_library_in_a_subfolder(repo):
    (folder := repo / "my skills").mkdir()
    for command in (("init", "--hook", "--install-from", "./tools/skillc"), ("new", "one"), ("build",)):
        repo.run(*command, cwd=folder)
    repo.commit(build=False)
    repo.append("my skills/skill-src/one/SKILL.md", "More.\n")
    repo.git("commit", "-qam", "Drift", check=False)
    assert repo.git("rev-list", "--count", "HEAD") == "1"
    workflow = parse_yaml(repo.read(".github/workflows/skillc-my-skills.yml")).data
    assert workflow["jobs"]["check"]["defaults"]["run"]["working-directory"] == "my skills"


def test_a_hooks_folder_that_other_repositories_share_is_left_alone(repo, tmp_path):
    repo.git("config", "core.hooksPath", tmp_path / "hooks")
    repo.run("init", "--hook", code=2)
    assert not (tmp_path / "hooks").exists()


def test_the_workflow_is_green_on_a_bare_library(repo):
    repo.run("init", "--install-from", "git+https://example.invalid/skillc@v1")
    first = repo.commit()
    repo.put("skill-src/bare", description="Checks spelling. Use when asked to proofread.")
    repo.commit()
    clone = repo.clone(repo.root.parent / "runner")
    commands = [step["run"] for step in steps_of(repo) if step.get("run", "").startswith("skillc")]
    commands = [command.partition(" >>")[0] for command in commands]
    assert [command.split()[1] for command in commands] == ["check", "lint", "gate", "proposal", "diff"]
    for base in (first, "0" * 40):
        for command in commands:
            clone.run(*command.replace('"$BASE"', base).split()[1:])


@pytest.mark.parametrize("source", ["skillc", "skillc==0.1.0", "git+https://user:pass@example.invalid/s"])
def test_the_workflow_takes_no_bare_name_and_no_credentials(repo, source):
    repo.run("init", "--install-from", source, code=2)
    assert repo.snapshot() == {}


def test_with_no_public_source_the_workflow_gets_a_wheel_that_runs(repo, tmp_path):
    repo.run("init", "--github")
    [source] = [step["env"]["SKILLC_SOURCE"] for step in steps_of(repo) if "env" in step]
    zipfile.ZipFile(repo / source).extractall(site := tmp_path / "site")
    code = "import sys, skillc.cli.main as m; print(m.__file__); sys.exit(m.run(['new', 'one']))"
    done = subprocess.run(
        [sys.executable, "-c", code],
        cwd=repo.root,
        env=os.environ | {"PYTHONPATH": str(site)},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and done.stdout.startswith(str(site)), done.stderr


def test_editors_find_every_schema_without_a_network(repo):
    repo.run("init")
    repo.run("new", "one")
    repo.run("new", "flow", "--type", "pack", "--skill", "one")
    pending = [
        path.parent / path.read_text().partition("\n")[0].partition("$schema=")[2]
        for path in repo.root.rglob("*.yaml")
    ]
    assert len(pending) == 4
    for schema in pending:
        json.loads(
            text := schema.read_text(), object_hook=lambda node, folder=schema.parent: refers(node, folder)
        )
        assert '"properties"' in text


def refers(node, folder):
    assert (folder / node.get("$ref", "").partition("#")[0]).exists()
    return node


def test_shell_completion_offers_commands_and_skills(lib):
    lib.skill("report")
    for words, expected in (("skillc ren", "rename"), ("skillc rename rep", "report")):
        env = {"_SKILLC_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        assert lib.run(env=env).out.split() == [f"plain,{expected}"]
