from support.samples import FAKE_TOKEN

ENTRY = "skill-src/alpha/SKILL.md"
COST = "It costs $1.50.\n"


def codes(lib, *options):
    return lib.run("lint", "--json", *options, code=None).codes


def test_severity_is_configurable_but_cannot_hide_a_build_error(lib):
    lib.skill("alpha", body=COST)
    lib.run("lint")
    lib.run("lint", "--strict", code=1)
    for severity, code in (("error", 1), ("off", 0)):
        lib.write("skillc.yaml", f"lint:\n  rules:\n    W_POSITIONAL: {severity}\n")
        lib.run("lint", *["--strict"] * (not code), code=code)
    lib.write("skillc.yaml", {"lint": {"rules": {"E_NO_FRONTMATTER": "off", "W_POSITIONL": "off"}}})
    assert "E_LINT_SETTING" in codes(lib)


def test_a_suppression_covers_its_place_and_is_reported_when_idle(lib):
    lib.skill("alpha", body=f"<!-- skillc-ignore W_POSITIONAL -->\n{COST}")
    assert (codes(lib), codes(lib, "--no-ignore")) == ([], ["W_POSITIONAL"])
    lib.skill("alpha", body=f"<!-- skillc-ignore W_POSITIONAL -->\nFree.\n\n{COST}")
    assert codes(lib) == ["W_POSITIONAL", "W_UNUSED_SUPPRESSION"]
    lib.write("skillc.yaml", {"lint": {"ignore": [{"paths": ["skill-src/a*"]}]}})
    assert codes(lib) == []


def test_a_baseline_survives_moved_lines_and_covers_no_new_finding(lib):
    lib.skill("alpha", body=f"Use {FAKE_TOKEN}\n")
    lib.run("lint", "--write-baseline")
    assert FAKE_TOKEN not in lib.read("lint-baseline.json")
    lib.skill("alpha", body=f"First.\n\nUse {FAKE_TOKEN}\n")
    assert codes(lib) == []
    lib.skill("alpha", body=f"Use {FAKE_TOKEN[:-2]}9Q\n")
    assert codes(lib) == ["E_SECRET"]


def test_fix_changes_only_what_is_wrong(lib):
    text = "---\r\n# Keep me.\r\nname:   alpha\r\ndescription: {}\r\n---\r\n{}\r\n"
    lib.write(ENTRY, text.format("Use when: it rains", "Pay\u200bment.").encode())
    lib.run("lint", "--fix")
    assert lib.read(ENTRY) == text.format('"Use when: it rains"', "Payment.")


def test_sarif_and_github_output(lib):
    lib.skill("alpha", body=COST)
    run = lib.run("lint", "--format", "sarif").json["runs"][0]
    place = run["results"][0]["locations"][0]["physicalLocation"]
    assert (place["artifactLocation"]["uri"], place["region"]["startLine"]) == (ENTRY, 5)
    assert [rule["id"] for rule in run["tool"]["driver"]["rules"]] == ["W_POSITIONAL"]
    assert lib.run("lint", "--format", "github").out.startswith(f"::warning file={ENTRY},line=5,")


def test_named_files_and_a_warm_cache_see_the_same_findings(lib):
    lib.skill("alpha", body="See [this](../_shared/style.md).\n")
    lib.skill("beta", body=COST)
    lib.write("skill-src/_shared/style.md", "Be brief.\n")
    assert (codes(lib), codes(lib, ENTRY)) == (["W_POSITIONAL"], [])
    lib.write("skill-src/_shared/style.md", FAKE_TOKEN)
    warm = lib.run("lint", "--json", code=1).json["diagnostics"]
    lib.remove(".skillc")
    assert warm == lib.run("lint", "--json", code=1).json["diagnostics"] and len(warm) == 2


def test_sarif_has_the_fingerprint_that_github_reads(lib):
    lib.skill("alpha", body="[gone](gone.md)\n")
    [run] = lib.run("lint", "--format", "sarif", code=None).json["runs"]
    assert run["results"][0]["partialFingerprints"]["primaryLocationLineHash"]


def test_a_baseline_keeps_the_findings_of_a_skill_that_does_not_load_and_names_the_errors_it_takes(lib):
    lib.skill("alpha", body="It costs $1.\n")
    lib.run("lint", "--write-baseline")
    sound = lib.read("skill-src/alpha/SKILL.md")
    lib.write("skill-src/alpha/SKILL.md", sound.replace("name:", "name: alpha\nname:"))
    lib.skill("beta", body=f"Use {FAKE_TOKEN}\n")
    assert lib.run("lint", "--json", code=1).json["baseline"]["stale"] == 0
    said = lib.run("lint", "--write-baseline", code=1).out
    assert "accepts an error, E_SECRET at skill-src/beta/SKILL.md:5" in said
    lib.write("skill-src/alpha/SKILL.md", sound)
    assert lib.run("lint", "--strict", "--json").json["baseline"]["accepted"] == 2


def test_the_scripts_of_a_plugin_whose_manifest_is_generated_are_searched(lib):
    lib.write("skillc.yaml", "name: kit\n")
    lib.skill("alpha")
    hook = {"type": "command", "command": "sh ${CLAUDE_PLUGIN_ROOT}/scripts/start.sh"}
    lib.write("hooks/hooks.json", {"hooks": {"SessionStart": [{"hooks": [hook]}]}})
    lib.write("scripts/start.sh", f"key={FAKE_TOKEN}\n")
    assert lib.run("lint", "--json", code=1).codes == ["E_SECRET"]
