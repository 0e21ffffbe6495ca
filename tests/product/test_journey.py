"""A maintainer's week, from a repository of loose skills to a rollback."""

from support.library import Library

SKILLS = {
    "office/fill-forms": "Fills in PDF forms. Use when: a form has fields.",
    "office/sort-mail": "Sorts the inbox into folders.",
    "code/tune-queries": "Speeds up slow database queries.",
    "code/bisect-bugs": "Finds the commit that broke a test.",
}
FORMS = "skill-src/office/fill-forms/SKILL.md"


def test_a_maintainers_week(lib, tmp_path):
    lib.remove("skill-src")
    for place, description in SKILLS.items():
        head = f"---\nname: {place.partition('/')[2]}\ndescription: {description}\n---\n"
        lib.write(f"skills/{place}/SKILL.md", f"{head}Work care\u200bfully.\n")
    lib.commit(build=False)

    # Import, lint and fix.
    lib.run("import", ".")
    lib.run("init")
    lib.run("lint", "--strict", code=1)
    lib.run("lint", "--fix", "--strict")

    # Share a file, add a skill, and fit the catalog.
    lib.write("skill-src/_shared/style.md", "Be brief.\n")
    lib.append(FORMS, "Follow [the style](../../_shared/style.md).\n")
    lib.run("new", "taxonomy")
    lib.run("new", "book-rooms", "--category", "office", "--description", "Books a meeting room.")
    lib.skill("office/book-rooms", "Books a meeting room.")
    lib.remove("skill-src/office/book-rooms/eval_queries.json")
    lib.remove("skill-src/office/book-rooms/skill.contract.yaml")
    lib.write("skillc.yaml", {"targets": {"plugin": None, "agents": {"listing": "categories"}}})
    lib.run("build")
    assert sorted(path.name for path in (lib / ".agents/skills").iterdir()) == [
        "category-code",
        "category-office",
    ]
    assert lib.read("skills/fill-forms/_shared/style.md") == "Be brief.\n"

    # Route and gate.
    assert lib.run("route", "my query is slow", "--json").json["selected"] == "tune-queries"
    examples = [{"prompt": "complete this PDF form for me", "expectedAtoms": ["fill-forms"]}]
    lib.write("evals/datasets/held.yaml", {"split": "test", "examples": examples})
    lib.write("evals/gates.yaml", {"minimum": {"atomHit1": 1}})
    lib.run("eval", "routing", "--record")
    lib.run("gate")
    lib.commit("Adopt skillc")

    # Publish and install.
    registry, project = tmp_path / "registry.git", Library.create(tmp_path / "project")
    lib.git("init", "-q", "--bare", registry)
    lib.run("publish", registry)
    project.run("install", registry, "fill-forms")

    # Propose on one branch, edit on another, and merge.
    lib.git("switch", "-qc", "wider")
    lib.write(FORMS, lib.read(FORMS).replace("---\nWork", "allowed-tools: Bash\n---\nWork"))
    lib.run("bump")
    lib.commit("Allow a shell")
    assert "E_AUTHORITY_WIDENED" in lib.run("proposal", "check", "--json", code=1).codes
    about = ("--target", "fill-forms", "--observation", "It needs pdftk.", "--authorship", "human")
    lib.run("proposal", "new", "shell", *about, "--author", "Ada")
    lib.run("proposal", "approve", "shell", "--by", "Grace")
    lib.commit("Propose it")
    lib.run("proposal", "check", "--base", "main")
    lib.git("switch", "-q", "main")
    lib.append("skill-src/code/tune-queries/SKILL.md", "Read the plan first.\n")
    lib.run("bump")
    lib.commit("Tune")
    lib.git("merge", "--no-edit", "wider")
    lib.run("check")
    lib.run("proposal", "check")
    lib.run("proposal", "promote", "shell", "--by", "Grace")
    lib.commit("Promote")

    # Update, then roll back.
    lib.run("publish", registry)
    project.run("update", code=1)
    project.run("update", "--yes")
    assert "Bash" in project.read(".claude/skills/fill-forms/SKILL.md")
    lib.run("proposal", "rollback", "shell", "--by", "Grace")
    lib.run("bump")
    lib.commit("Roll back")
    assert "Read the plan first." in lib.read("skills/tune-queries/SKILL.md")
    lib.run("publish", registry)
    project.run("update")
    assert "Bash" not in project.read(".claude/skills/fill-forms/SKILL.md")
