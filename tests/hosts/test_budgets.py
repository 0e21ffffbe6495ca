def budget(lib, host):
    return lib.run("hosts", "--host", host, "--json").json["budgets"][0]


def test_the_cost_is_each_hosts_own_entry_after_templates(lib):
    lib.write(
        "skill-src/alpha/SKILL.md.j2",
        '---\nname: alpha\ndescription: {{ "ab" * 1000 }}\nwhen_to_use: x\n---\n',
    )
    lib.skill("beta", "Short.", front="when_to_use: Often.")
    lib.skill("manual", front="disable-model-invocation: true")
    assert budget(lib, "codex")["costs"] == {
        name: len(f"- {name}: (file: r0/{name}/SKILL.md)\n") for name in ("alpha", "beta")
    }
    assert "name alone must attract the model" in lib.run("hosts", "--host", "codex").out
    assert budget(lib, "claude-code")["costs"] == {"alpha": 1536 + 10, "beta": len("- beta: Short. Often.\n")}
    assert "manual" in budget(lib, "gemini-cli")["costs"]
    assert budget(lib, "opencode")["listed"] == 3  # from two folders, each once


def test_build_warns_once_and_the_remedy_works(lib):
    for number in range(70):
        lib.skill(f"work/job-{number}", "Does it. " * 40)
    warning, fix = lib.run("build").err.splitlines()
    assert "W_CATALOG_BUDGET" in warning and "Codex" not in warning and "new taxonomy" in fix
    assert lib.run("build").err.splitlines() == [warning, fix]
    assert "CUT" in lib.run("hosts", "--strict", code=1).out
    lib.write("skillc.yaml", fix.split("`")[3])
    assert "no categories" in lib.run("build").err
    lib.write("skill-src/taxonomy.yaml", "nodes: [{id: other}]")
    assert "Give a category to job-0" in lib.run("build").err
    lib.write("skill-src/taxonomy.yaml", "nodes: [{id: work}]")
    assert lib.run("build", "--json").codes == []


def test_a_budget_can_be_corrected_and_undeclared_hosts_do_not_count(lib):
    for number in range(70):
        lib.skill(f"job-{number}", "Does it. " * 40)
    for settings in ("hosts: [pi]", "hosts: {declared: claude, table: {claude: {catalog: {budget: 40000}}}}"):
        lib.write("skillc.yaml", settings)
        assert lib.run("build", "--json").codes == []


def test_long_bodies_are_measured_after_templates(lib):
    lib.write("skill-src/alpha/SKILL.md.j2", '---\nname: alpha\ndescription: D\n---\n{{ "word " * 5000 }}\n')
    lib.skill("beta", body="word " * 2000)
    lib.write("skillc.yaml", "name: demo")
    assert lib.run("build", "--json").codes == []
    assert budget(lib, "claude-code")["longBodies"] == {"alpha": len(lib.read("skills/alpha/SKILL.md"))}
    assert "1 skill past 20,000 bytes in Claude Code" in lib.run("hosts").out
    lib.write("skillc.yaml", "name: demo\nagentPlugin: true")
    assert [d["code"] for d in lib.run("build", "--json").json["diagnostics"]] == ["W_BODY_CUT"] * 2


def test_more_listed_skills_than_a_host_scans(lib):
    for number in range(5):
        lib.skill(f"job-{number}")
    lib.write("skillc.yaml", "targets: [agents]\nhosts: {table: {codex: {scanLimit: 4}}}")
    assert "never loads 2 of the 5 skills in .agents/skills" in lib.run("build").err
