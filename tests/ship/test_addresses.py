"""Addresses as people type them. Git sends each forge's to a folder, and may use no other protocol."""

import os
import zipfile

import pytest

from support.library import Library


@pytest.fixture
def forge(plain, tmp_path):
    plain.skill("skills/proof", "From main.\n")
    plain.skill("skills/draft", "See `../proof/SKILL.md`.\n")
    plain.skill("skills/other")
    plain.commit(build=False)
    plain.git("switch", "-qc", "fix/typo")
    plain.skill("skills/proof", "From the branch.\n")
    plain.commit(build=False)
    plain.git("switch", "-q", "main")
    plain.clone(tmp_path / "forge/acme/kit.git", "--bare").git("config", "uploadpack.allowFilter", "true")
    env = {"GIT_ALLOW_PROTOCOL": "file", "GIT_CONFIG_COUNT": "2"}
    for number, base in enumerate(("https://github.com/", "https://gitlab.example.com/")):
        env[f"GIT_CONFIG_KEY_{number}"] = f"url.file://{tmp_path}/forge/.insteadOf"
        env[f"GIT_CONFIG_VALUE_{number}"] = base
    return env


@pytest.mark.parametrize(
    ("address", "names", "text"),
    [
        ("acme/kit", "draft other proof", "main"),
        ("acme/kit#fix/typo", "draft other proof", "the branch"),
        ("github.com/acme/kit/blob/fix/typo/skills/proof/SKILL.md#L3", "proof", "the branch"),
        (
            "https://gitlab.example.com/acme/kit/-/tree/main/skills/draft?ref_type=heads",
            "draft proof",
            "main",
        ),
    ],
)
def test_an_address_gives_what_it_names(forge, project, address, names, text):
    project.run("install", address, env=forge)
    project.remove(".agents")
    project.run("install", "--frozen", env=forge)
    assert project.run("update", "--json", env=forge).codes == []
    assert sorted(os.listdir(project / ".agents/skills")) == names.split()
    assert project.read(".agents/skills/proof/SKILL.md").endswith(f"From {text}.\n")


def test_other_commands_take_the_same_addresses(forge, project, lib):
    page = "https://github.com/acme/kit/tree/fix/typo/skills/proof"
    project.run("install", "acme/kit", env=forge)
    assert "3 skills unchanged" in project.run("install", "https://github.com/acme/kit.git", env=forge).out
    assert [s["name"] for s in project.run("list", "--remote", page, "--json", env=forge).json["skills"]] == [
        "proof"
    ]
    lib.run("import", page, env=forge)
    assert os.listdir(lib / "skill-src") == ["proof"]
    lib.write("knowledge/catalog/sources.yaml", {"sources": [{"id": "kit", "repository": page}]})
    lib.run("catalog", "collect", env=forge)
    entry = lib.run("catalog", "search", "proof", "--json").json["results"][0]
    review = {"entry": entry["id"], "fingerprint": entry["fingerprint"], "trust": "metadata-reviewed"}
    lib.run("import", "catalog:proof", "--as", "second", env=forge, code=1)
    lib.write("knowledge/catalog/trust.yaml", {"reviews": [review | {"reviewedBy": "me", "license": "MIT"}]})
    lib.run("import", "catalog:proof", "--as", "second", env=forge)
    assert lib.json("skillc-imports.json")["skills"]["second"]["license"] == "MIT"


def test_a_terminal_gets_a_picker(plain, project):
    for number in range(12):
        plain.skill(f"skills/s{number:02}")
    controller, terminal = os.openpty()
    os.write(controller, b"99\n2-3 s07\n")
    project.run("install", plain.root, before=lambda: [os.dup2(terminal, stream) for stream in (0, 2)])
    os.close(controller), os.close(terminal)
    assert sorted(os.listdir(project / ".agents/skills")) == ["s01", "s02", "s07"]


def test_a_zip_whose_names_are_not_utf8_is_refused(project, tmp_path):
    with zipfile.ZipFile(path := tmp_path / "old.zip", "w") as archive:
        archive.writestr("weekly/XXXX.md", "Text.\n")
    path.write_bytes(path.read_bytes().replace(b"XXXX", "周报".encode("gbk")))
    assert "is not UTF-8" in project.run("install", path, code=1).err


def test_a_variable_that_moves_a_hosts_folder_is_honoured(plain, project, tmp_path):
    plain.skill("skills/proof")
    home = Library(tmp_path / "me")
    home.write(".profile", "")
    env = {"HOME": str(home.root), "CLAUDE_CONFIG_DIR": str(tmp_path / "work")}
    env["COPILOT_HOME"] = str(tmp_path / "pilot")
    project.run("install", plain.root, "--user", "--dry-run", env=env)
    project.run("install", plain.root, "--user", env=env)
    plain.skill("skills/proof", "Newer.\n")
    project.run("update", "proof", "--user", env=env)
    for copy in (
        tmp_path / "work/skills/proof",
        tmp_path / "pilot/skills/proof",
        home / ".agents/skills/proof",
    ):
        assert (copy / "SKILL.md").read_text().endswith("Newer.\n")
        project.run("verify", copy, env=env)
    assert not (home / ".claude").exists()
    project.run("uninstall", "--all", "--user", env=env)
    assert not list(tmp_path.glob("work/**/SKILL.md"))
