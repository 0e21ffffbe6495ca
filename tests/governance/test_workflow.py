"""The workflow from `init --github`, replayed for each event as GitHub would run it."""

import re
import shlex
import shutil
from types import SimpleNamespace

import pytest

from support.governed import Governed

WORKFLOW, ZEROS, DEFAULT = ".github/workflows/skillc.yml", "0" * 40, "production"


def evaluated(expression, github):
    """GitHub's expressions, as far as the workflow uses them."""
    source = re.fullmatch(r"\$\{\{(.*)\}\}", expression)[1].replace("&&", "and").replace("||", "or")
    value = eval(source, {"github": github, "format": str.format})
    return str(value).lower() if isinstance(value, bool) else value


class Hosted(Governed):
    def event(self, branch, before=ZEROS, *, pull=False, steps=("proposal",)):
        """The codes with which the job fails, on a runner's checkout, which has no origin/HEAD."""
        shutil.rmtree(folder := self.root.parent / "runner", ignore_errors=True)
        runner = Governed.create(folder)
        runner.git("fetch", "-q", self.root, "+refs/heads/*:refs/remotes/origin/*")
        runner.git("checkout", "-q", "--detach", f"origin/{DEFAULT if pull else branch}")
        if pull:
            runner.git("merge", "-q", "--no-ff", "--no-edit", f"origin/{branch}")
        github = SimpleNamespace(
            ref="refs/pull/1/merge" if pull else f"refs/heads/{branch}",
            base_ref=DEFAULT if pull else "",
            event=SimpleNamespace(before=before, repository=SimpleNamespace(default_branch=DEFAULT)),
        )
        job, failures = runner.load(WORKFLOW)["jobs"]["check"], []
        env = {name: evaluated(value, github) for name, value in job["env"].items()}
        for step in job["steps"]:
            command, _, target = step.get("run", "").partition(" >> ")
            words = shlex.split(command.replace("$BASE", env["BASE"]))
            if words[:1] == ["skillc"] and words[1] in steps:
                result = runner.run(*words[1:], env=env, code=None)
                failures += re.findall(r"error (E_\w+)", result.text) or [result.text] if result.code else []
                if "GITHUB_STEP_SUMMARY" in target:
                    self.summary = result.out
        return sorted(set(failures))


@pytest.fixture
def hosted(repo):
    hosted = Hosted(repo.root)
    hosted.git("branch", "-m", DEFAULT)
    hosted.run("init", "--install-from", "https://example.invalid/skillc.whl")
    hosted.commit()
    return hosted


def propose(repo):
    repo.run("proposal", "new", "--observation", "It needs a shell.", "--approve", "--base", DEFAULT)
    return repo.commit()


def test_the_life_of_a_branch(hosted):
    every = ("check", "lint", "gate", "proposal", "diff")
    assert hosted.event(DEFAULT, steps=every) == []
    hosted.git("switch", "-qc", "topic")
    hosted.widen()
    first = hosted.commit()
    assert hosted.event("topic", steps=every) == ["E_AUTHORITY_WIDENED"]
    assert "new allowed tool: Bash" in hosted.summary
    hosted.write("README.md", "Innocent.\n")
    second = hosted.commit()
    assert hosted.event("topic", first) == hosted.event("topic", "f" * 40) == ["E_AUTHORITY_WIDENED"]
    third = propose(hosted)
    assert hosted.event("topic", second) == []
    hosted.edit("pdf-merge", front="allowed-tools: Bash Write")
    redrafted = propose(hosted)
    assert hosted.event("topic", third) == [] and len(list((hosted / "knowledge/proposals").iterdir())) == 1
    hosted.git("switch", "-q", DEFAULT)
    hosted.settings(requireReview=True)
    before = hosted.commit()
    assert hosted.event("topic", pull=True) == []
    hosted.git("switch", "-q", "topic")
    hosted.git("merge", "-q", "--no-edit", DEFAULT)
    assert hosted.event("topic", redrafted) == []
    hosted.git("switch", "-q", DEFAULT)
    hosted.git("merge", "-q", "--no-ff", "--no-edit", "topic")
    assert hosted.event(DEFAULT, before, steps=every) == []


def test_one_push_to_the_default_branch_may_bring_several_changes(hosted):
    before = hosted.git("rev-parse", "HEAD")
    hosted.widen()
    propose(hosted)
    hosted.write("README.md", "Innocent.\n")
    hosted.commit()
    assert hosted.event(DEFAULT, before) == []
    hosted.edit("sql-tune", front="allowed-tools: Bash")
    hosted.commit()
    hosted.write("README.md", "Still innocent.\n")
    hosted.commit()
    assert "E_AUTHORITY_WIDENED" in hosted.event(DEFAULT, before)


def test_an_unknown_default_branch_is_no_fresh_start(hosted, tmp_path):
    clone = Governed(hosted.clone(tmp_path / "clone").root)
    clone.git("remote", "set-head", "origin", "-d")
    clone.git("switch", "-qc", "topic")
    clone.widen()
    clone.commit()
    assert "which branch is the default" in clone.run("proposal", "check", "--base", ZEROS, code=2).err


@pytest.mark.parametrize("folder", ["", "library"])
def test_the_workflow_is_policy_wherever_the_library_is(tmp_path, folder):
    top = Governed.create(tmp_path / "top")
    top.remove("skill-src")
    repo = Governed.create(top / folder, git=False)
    repo.edit("pdf-merge")
    repo.run("init", "--install-from", "https://example.invalid/skillc.whl")
    repo.commit()
    [path] = (top / ".github/workflows").iterdir()
    path.write_text(path.read_text().replace("checkout@v5", "checkout@v9") + "# A remark.\n")
    repo.save()
    assert repo.violations() == []
    path.write_text(re.sub("(proposal check.*)", r"\1 || true", path.read_text()))
    repo.save()
    assert repo.violations() == ["E_POLICY_WEAKENED"]
    repo.draft()
    repo.decide("approve")
    assert repo.violations() == []
