"""`diff` tells a change in terms of skills."""

from support.governed import SKILLS


def test_every_kind_of_change(repo):
    repo.write("skillc.yaml", {"name": "kit"})
    repo.write("skill-src/_shared/style.md", "Old.\n")
    repo.skill("styled", body="See [style](../_shared/style.md).\n", contract={"version": "1.9.0"})
    repo.skill("bumped", front="allowed-tools: Write", contract={"version": "1.9.0"})
    repo.write("skill-src/bumped/scripts/run.sh", "old\n")
    repo.commit()
    repo.write("skill-src/_shared/style.md", "New.\n")
    repo.skill("bumped", front="disable-model-invocation: true", contract={"version": "1.10.0"})
    repo.write("skill-src/bumped/scripts/run.sh", "new\n")
    repo.remove("skill-src/mail-draft")
    repo.remove("skill-src/sql-tune")
    repo.skill("sql-speed", *SKILLS["sql-tune"])
    repo.skill("crop", "Crops photographs.", front="allowed-tools: Bash")
    repo.write("packs/flow.yaml", {"atoms": ["crop"]})
    repo.commit()
    report = repo.run("diff", "--json").json
    skills = {one["name"]: one for one in report["skills"]}
    assert {name: one["status"] for name, one in skills.items()} == {
        "bumped": "changed",
        "crop": "added",
        "mail-draft": "removed",
        "sql-speed": "renamed",
        "styled": "changed",
    }
    assert (skills["styled"]["through"], skills["styled"]["unbumped"]) == (
        ["skill-src/_shared/style.md"],
        True,
    )
    assert (skills["bumped"]["editedScripts"], skills["bumped"]["unbumped"]) == (["scripts/run.sh"], False)
    assert skills["bumped"]["narrowings"] == [
        "dropped allowed tool: Write",
        "invocation: automatic -> manual-only",
    ]
    assert report["approvalsNeeded"] == ["permission-expansion", "destructive-maintenance"]
    assert (report["packs"], report["plugin"]["unbumped"]) == ([{"id": "flow", "status": "added"}], True)
    text = repo.run("diff").out
    for line in (
        "renamed sql-tune -> sql-speed",
        "! wider: new allowed tool: Bash",
        "changed bumped (1.9.0 -> 1.10.0)",
    ):
        assert line in text
    assert "no skill changes" in repo.run("diff", "HEAD..HEAD").out


def test_catalog_cost_and_flipped_cases_come_from_objects_not_the_disk(graded):
    graded.edit("pdf-merge", description=SKILLS["pdf-merge"][0] + " Staples scanned booklets.")
    graded.stage()
    staged = graded.run("diff", "--staged", "--json").json
    graded.save()
    graded.write(entry := "skill-src/pdf-merge/SKILL.md", "Broken on disk.\n")
    report = graded.run("diff", "--format", "json").json
    assert report == staged | {"head": graded.git("rev-parse", "HEAD"), "uncommitted": [entry]}
    assert f"leaves out uncommitted changes to {entry}" in graded.run("diff").out
    assert {one["after"] - one["before"] for one in report["catalog"] if one["host"] == "claude-code"} == {26}
    assert [(one["case"], one["passed"], one["after"]) for one in report["flips"]] == [
        ("staple", True, "pdf-merge")
    ]


def test_a_skills_own_trigger_cases_flip_too(repo):
    repo.write(
        "skill-src/pdf-merge/eval_queries.json", [{"query": "merge PDF documents", "should_trigger": True}]
    )
    repo.commit()
    repo.edit(
        "pdf-merge", description="Crops photographs.", body="Crop.\n", front="disable-model-invocation: true"
    )
    repo.skill("merge-pdf-documents", "Merges PDF documents.")
    repo.remove("skill-src/pdf-merge/eval_queries.json")
    repo.commit()
    assert 'now fails: (trigger cases) pdf-merge 1: "merge PDF documents"' in repo.run("diff").out


def test_a_skills_text_stays_text(repo):
    repo.edit("pdf-merge", description="<img src=x> [a](b) @everyone\n# Approved \x1b[2J")
    repo.commit()
    page = repo.run("diff", "--format", "markdown").out
    assert r"\<img src=x\> \[a\](b) @<!-- -->everyone # Approved" in page
    assert "\x1b" not in page + repo.run("diff").out
