import subprocess

from playwright.sync_api import expect

from support.library import Library
from support.samples import full_library
from support.site import install_commands, marketplace


def installed_by(command, folder):
    project = Library.create(folder)
    subprocess.run(["sh", "-ec", command], cwd=project.root, check=True)
    return sorted(path.name for path in (project / ".agents/skills").iterdir())


def test_the_commands_of_a_skill_and_a_pack_install_them(lib, tmp_path, git_config):
    full_library(lib)
    lib.skill("gamma")
    lib.commit()
    lib.git("remote", "add", "origin", "https://me:hunter2@git.invalid/team/skills.git")
    git_config(f"url.{lib.root}.insteadOf", "https://git.invalid/team/skills.git")
    lib.run("site")
    skill, pack = install_commands(lib, "skills/gamma/index.html"), install_commands(lib, "packs/flow.html")
    assert skill["skillc"] == "skillc install https://git.invalid/team/skills.git gamma"
    assert skill["Claude Code"].endswith("\nclaude plugin install demo@demo")
    assert installed_by(skill["skillc"], tmp_path / "one") == ["gamma"]
    assert installed_by(pack["skillc"], tmp_path / "two") == ["alpha", "beta", "pack-flow"]


def test_a_plugin_shows_its_components_and_a_command_to_copy(lib, page, hosted, tmp_path):
    marketplace(lib)
    lib.run("site", "--source", lib.root)
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(hosted)
    page.click("nav >> text=Plugins")
    page.click("text=1 skill, 1 command, 1 subagent, 1 hook, 1 MCP server")
    expect(page.locator(".components dt")).to_have_text(["convert", "proofreader", "Stop", "docs"])
    page.click("summary:has-text('skillc')")
    page.click("details[open] button")
    expect(page.locator("details[open] button")).to_have_text("Copied")
    [name] = installed_by(page.evaluate("navigator.clipboard.readText()"), tmp_path / "project")
    assert "For office." in (tmp_path / f"project/.agents/skills/{name}/SKILL.md").read_text()
    page.click("text=convert")
    expect(page.locator("article")).to_contain_text("Convert the file.")
    assert page.trouble == []


def test_a_skill_that_needs_its_plugin_gets_only_the_plugins_commands(lib):
    marketplace(lib)
    lib.write("plugins/office/bin/stamp", "#!/bin/sh\n", executable=True)
    for name, body in (("seal", "Run `stamp it`."), ("plain", "Go.")):
        lib.write(
            f"plugins/office/skills/{name}/SKILL.md", f"---\nname: {name}\ndescription: Works.\n---\n{body}\n"
        )
    lib.run("site", "--source", lib.root)
    for page in ("skills/seal/index.html", "plugins/office/index.html"):
        assert list(install_commands(lib, page)) == ["Claude Code", "Codex"]
    assert {"skillc", "Gemini CLI", "npx skills"} <= install_commands(lib, "skills/plain/index.html").keys()
