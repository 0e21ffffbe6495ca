import pytest

HEAD = "---\nname: alpha\ndescription: Alpha.\n---\n"


def test_a_link_bundles_a_shared_file_and_what_that_links_to(lib):
    code = "`[a](../../_shared/style.md)`\n\n```\n[b](../../_shared/style.md)\n```\n"
    lib.skill("group/alpha", body=f"[style](../../_shared/style.md#tone 'Title')\n\n{code}")
    lib.write(
        "skill-src/_shared/style.md",
        "![logo](<img/my logo.png>) [back](style.md) [beta][b]\n\n[b]: ../beta/SKILL.md\n",
    )
    lib.write("skill-src/_shared/img/my logo.png", b"\x89PNG")
    lib.write("skill-src/_shared/unused.md", "x")
    lib.skill("beta")
    assert lib.run("build", "--json").codes == []
    assert lib.read("skills/alpha/SKILL.md").endswith(f"[style](_shared/style.md#tone 'Title')\n\n{code}")
    assert sorted(lib.snapshot("skills/alpha/_shared")) == [
        f"skills/alpha/_shared/{p}" for p in ("img/my logo.png", "style.md")
    ]
    assert lib.read("skills/alpha/_shared/style.md").endswith("[b]: ../../beta/SKILL.md\n")


def test_links_between_skills_are_rewritten_for_the_flat_output(lib):
    links = "[a](../../two/beta/SKILL.md) [b](../../two/beta/) "
    links += '<img src="../../two/beta/a%20b.png"> [c](../beta/SKILL.md)\n'
    lib.skill("one/alpha", body=links)
    lib.skill("two/beta")
    lib.write("skill-src/two/beta/a b.png", "x")
    assert lib.run("build", "--json").codes == []
    assert lib.read("skills/alpha/SKILL.md").endswith(links.replace("../../two/", "../"))


def test_a_broken_link_is_placed_and_code_and_urls_are_not_links(lib):
    lib.skill(
        "alpha",
        body="[u](https://example.invalid) [h](#top) `[c](no.md)`\n\n    [i](no.md)\n\né [b](no.md)\n",
    )
    [found] = lib.run("build", "--json").json["diagnostics"]
    assert (found["code"], found["line"], found["column"]) == ("W_BROKEN_LINK", 9, 7)


def test_a_contract_bundles_shared_scripts(lib):
    lib.write("skill-src/_shared/scripts/run.sh", "#!/bin/sh\n", executable=True)
    lib.skill("alpha", contract={"shared": ["scripts"]})
    lib.skill("beta", body="[run](bin/go.sh)\n", contract={"shared": {"bin/go.sh": "scripts/run.sh"}})
    assert lib.run("build", "--json").codes == []
    built = lib.snapshot("skills")
    assert built["skills/alpha/scripts/run.sh"] == built["skills/beta/bin/go.sh"] == (b"#!/bin/sh\n", True)
    lib.skill("beta", contract={"shared": {"../escape.sh": "scripts/run.sh"}})
    assert lib.run("build", "--json", code=1).codes == ["E_MISSING_FILE"]


def test_templates_see_the_target_and_partials_and_other_j2_files_are_assets(lib):
    lib.write("skillc.yaml", "variables: {team: core}\n")
    lib.write("skill-src/_shared/parts/note.md", "For {{ target }}, see [style](../style.md).\n")
    lib.write("skill-src/_shared/style.md", "x")
    lib.write(
        "skill-src/alpha/SKILL.md.j2",
        HEAD + '{% include "parts/note.md" %}\n{% raw %}{{ kept }}{% endraw %} {x}\n',
    )
    lib.write("skill-src/alpha/skill.contract.yaml", "templates: [about.txt.j2]\n")
    lib.write("skill-src/alpha/about.txt.j2", "{{ skill.name }} of {{ vars.team }}\n")
    lib.write("skill-src/alpha/report.html.j2", "{{ undefined }}")
    assert lib.run("build", "--json").codes == ["W_COPIES_DIFFER"]
    for root, target in (("skills", "plugin"), (".claude/skills", "claude")):
        assert (
            lib.read(f"{root}/alpha/SKILL.md")
            == f"{HEAD}For {target}, see [style](_shared/style.md).\n{{{{ kept }}}} {{x}}\n"
        )
    assert lib.read("skills/alpha/about.txt") == "alpha of core\n"
    assert lib.read("skills/alpha/report.html.j2") == "{{ undefined }}"
    assert not (lib / "skills/alpha/SKILL.md.j2").exists()


def test_editing_a_partial_rebuilds_exactly_its_users(lib):
    lib.write("skillc.yaml", "targets: [agents]\n")
    lib.write("skill-src/_shared/note.md", "One\n")
    lib.write("skill-src/alpha/SKILL.md.j2", HEAD + '{% include "note.md" %}')
    lib.write("skill-src/beta/SKILL.md.j2", HEAD.replace("alpha", "beta"))
    lib.run("build")
    lib.write("skill-src/_shared/note.md", "Two\n")
    assert lib.run("build", "--explain").out.splitlines()[:-1] == [
        "update .agents/skills/alpha/SKILL.md: skill-src/_shared/note.md changed",
        "update build/manifest.json: it lists the other files",
    ]


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("{{ nope }}", "E_TEMPLATE"),
        ("{% if %}", "E_TEMPLATE"),
        ("{{ ''.__class__.__mro__ }}", "E_TEMPLATE"),
        ("{% include '../../secret.txt' %}", "E_TEMPLATE"),
        ("{% include '.env' %}", "E_TEMPLATE"),
        ("{{ [1, 2] | random }}", "E_TEMPLATE"),
        ("{% include 'SKILL.md.j2' %}", "E_TEMPLATE"),
        ("{{ vars.items }}", "E_TEMPLATE"),
        ("{{ 'a' ~ vars.keys }}", "E_TEMPLATE"),
        ("{{ [vars.get] }}", "E_TEMPLATE"),
        ("{{ [1] | map('string') }}", "E_TEMPLATE"),
        ("{{ cycler(1) | string }}", "E_TEMPLATE"),
        ("{{ '{}'.format(''.upper) }}", "E_TEMPLATE"),
        ("{{ '{0.upper}'.format('') }}", "E_TEMPLATE"),
        ("{{ ['a'] | map(attribute='title') | join }}", "E_TEMPLATE"),
        ("{{ ['a'] | join(attribute='title') }}", "E_TEMPLATE"),
        ("{% set r = range(99999) | list %}{% for a in r %}{{ r | sort | length }}{% endfor %}", "E_LIMIT"),
        ("{% set r = range(99999) | list %}{% for a in r %}{{ -1 in r }}{% endfor %}", "E_LIMIT"),
        ("{% set r = range(99999) | list %}{% for a in r %}{{ r.count(a) }}{% endfor %}", "E_LIMIT"),
        ("{% set s = 'a' * 99999 %}{{ s | replace('a', s) }}", "E_LIMIT"),
        ("{% set s = 'a' * 99999 %}{{ s.join(s) }}", "E_LIMIT"),
        ("{{ '{:9999999999}'.format(1) }}", "E_LIMIT"),
        (
            "{% set n = namespace(a=1) %}{% for i in range(60) %}{% set n.a = [n.a, n.a] %}{% endfor %}",
            "E_LIMIT",
        ),
        ("{{ 'a' * 10**10 }}", "E_LIMIT"),
        ("{{ 'a' | center(10**10) }}", "E_LIMIT"),
        ("{% set r = range(99999) %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}", "E_LIMIT"),
        (
            "{% set n = namespace(s='ab') %}{% for a in range(99) %}{% set n.s = n.s ~ n.s %}{% endfor %}",
            "E_LIMIT",
        ),
    ],
)
def test_a_template_error_points_at_its_own_line(lib, text, code):
    lib.write("secret.txt", "secret")
    lib.write("skill-src/alpha/.env", "secret")
    lib.write("skill-src/alpha/SKILL.md.j2", f"{HEAD}\n{text}\n")
    [_, found] = lib.run("build", "--json", code=1, timeout=30).json["diagnostics"]
    assert (found["code"], found["path"], found["line"]) == (code, "skill-src/alpha/SKILL.md.j2", 6)


def test_an_error_in_a_partial_points_at_the_partial(lib):
    lib.write("skill-src/_shared/note.md", "One\n{{ nope }}\n")
    lib.write("skill-src/alpha/SKILL.md.j2", HEAD + '{% include "note.md" %}')
    assert "skill-src/_shared/note.md:2:1: error E_TEMPLATE" in lib.run("build", code=1).err


def test_ordinary_filters_and_methods_still_work(lib):
    lib.write("skillc.yaml", {"variables": {"items": [{"n": "b", "k": 2}, {"n": "a", "k": 1}]}})
    text = (
        "{{ vars['items'] | sort(attribute='k') | map(attribute='n') | map('upper') | join(', ') }}"
        " {{ vars['items'] | selectattr('k', 'gt', 1) | list | length }} {{ '{:>3}'.format(7) }}"
        " {{ vars['items'] | join('+', attribute='n') }} {{ 'a b'.split() | last }} {{ nope | default('d') }}"
    )
    lib.write("skill-src/alpha/SKILL.md.j2", HEAD + text)
    lib.run("build")
    assert lib.read("skills/alpha/SKILL.md").endswith("A, B 1   7 b+a b d")


def test_thousands_of_broken_links_are_all_reported(lib):
    lib.skill("alpha", body="".join(f"[l](old/{number}.txt)\n" for number in range(3000)))
    lib.write("skillc.yaml", "targets: []\n")
    for number in range(3000):
        lib.write(f"skill-src/alpha/new/{number}.txt", "x")
    assert len(lib.run("build", "--json").json["diagnostics"]) == 3000


VERSIONED = "---\nname: alpha\ndescription: Does it.\n---\nThis is {{ skill.version }}.\n"


def test_a_template_has_the_version_of_the_manifests_when_the_settings_state_none(lib):
    lib.write("skill-src/alpha/SKILL.md.j2", VERSIONED)
    lib.write(".claude-plugin/plugin.json", {"name": "kit", "version": "6.2.0"})
    lib.run("build")
    assert "This is 6.2.0." in lib.read("skills/alpha/SKILL.md")
    lib.write("plugins/other/.claude-plugin/plugin.json", {"name": "other", "version": "1.0.0"})
    assert "set `version` in the skill's contract" in lib.run("build", code=1).text
    lib.write("skill-src/alpha/skill.contract.yaml", "version: 2.0.0\n")
    lib.run("build")
    assert "This is 2.0.0." in lib.read("skills/alpha/SKILL.md")


def test_a_variable_that_is_not_set_is_named_with_its_place(lib):
    lib.write("skill-src/alpha/SKILL.md.j2", VERSIONED.replace("skill.version", "vars.team"))
    assert "`vars.team` is not set; set `team` under `variables`" in lib.run("build", code=1).text
    lib.write("skill-src/alpha/SKILL.md.j2", VERSIONED.replace("skill.version", "vars.team | default('us')"))
    lib.run("build")
