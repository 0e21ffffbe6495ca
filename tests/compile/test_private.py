"""What Git would not commit, and what looks like a credential, reaches no output, bundle, page or message."""

import zipfile

import pytest

from support.library import Library
from support.samples import FAKE_TOKEN

SECRET = "xK9fQ2mZ7pL4vB8nR5tY"
KEY = (
    "-----BEGIN "
    + f"OPENSSH PRIVATE KEY-----\n{SECRET * 3}\n{SECRET[::-1] * 3}\n-----END OPENSSH PRIVATE KEY-----\n"
)


def leaks(lib):
    """Build, package and make the site; give the outputs that hold the secret."""
    said = [lib.run(*command).text for command in (["build"], ["package", "--out", "dist"], ["site"])]
    found = {path: file[0] for path, file in lib.snapshot().items() if isinstance(file, tuple)}
    for path in [path for path in found if path.endswith(".zip")]:
        with zipfile.ZipFile(lib / path) as archive:
            found[path] = b"".join(map(archive.read, archive.namelist()))
    assert "skills/alpha/SKILL.md" in found and SECRET not in "".join(said)
    return [
        p for p, content in found.items() if SECRET.encode() in content and not p.startswith("skill-src/")
    ]


def test_credential_files_stay_behind_and_samples_do_not(lib):
    lib.skill("alpha")
    for name in (".envrc", "prod.env", ".env.local", ".netrc", ".pgpass", "a/id_rsa", ".aws/config", "x.p12"):
        lib.write(f"skill-src/alpha/{name}", f"value {SECRET}\n")
    for name in ("deploy", "tls/server.pem", "backup.txt"):
        lib.write(f"skill-src/alpha/{name}", KEY)
    lib.write("skill-src/alpha/account.json", {"private_key": KEY})
    lib.write("skill-src/alpha/.npmrc", f"//host/:_authToken={SECRET}\n")
    lib.write("skill-src/alpha/short/.npmrc", "//host/:_password=aHVudGVy\n")
    harmless = ("ci/.npmrc", ".env.example", "sample.env", "ca.pem", "id_rsa.pub", "env.py")
    for name in harmless:
        lib.write(f"skill-src/alpha/{name}", "//host/:_authToken=${NPM_TOKEN}\n")
    assert leaks(lib) == []
    assert sorted(lib.snapshot("skills")) == sorted(
        f"skills/alpha/{name}" for name in (*harmless, "SKILL.md")
    )
    assert len(lib.run("check", "--strict", "--json").json["diagnostics"]) == 14


@pytest.mark.parametrize(
    "rules", [".gitignore", "skill-src/alpha/deep/.gitignore", ".git/info/exclude", "../global"]
)
def test_any_ignore_rule_hides_an_untracked_file(lib, git_config, rules):
    git_config("core.excludesFile", lib / "../global")
    lib.skill("alpha")
    lib.write("skill-src/alpha/deep/tracked.conf", "shared")
    lib.commit()
    lib.write("skill-src/alpha/deep/local.conf", SECRET)
    lib.write("skill-src/alpha/deep/other.conf", SECRET)
    lib.write(rules, "*.conf\n")
    assert leaks(lib) == []
    assert (lib / "skills/alpha/deep/tracked.conf").exists()
    notes = [d for d in lib.run("build", "--json").json["diagnostics"] if d["severity"] == "note"]
    assert [note["code"] for note in notes] == ["W_PERSONAL_IGNORE"] * (".gitignore" not in rules)


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_a_nested_clone_has_its_own_rules(lib, rules):
    lib.skill("vendor/alpha")
    inner = Library(lib / "skill-src/vendor")
    inner.git("init", "-q")
    inner.write("alpha/tracked.conf", "shared")
    inner.commit(build=False)
    inner.write("alpha/local.conf", SECRET)
    inner.write(rules, "*.conf\n")
    assert leaks(lib) == []
    assert (lib / "skills/alpha/tracked.conf").exists()


def test_an_ignored_record_is_no_source(lib):
    lib.skill("alpha")
    lib.write("packs/mine.yaml", {"atoms": ["alpha"]})
    lib.write(".git/info/exclude", "mine.yaml\n")
    assert lib.run("build", "--json").codes == ["W_PERSONAL_IGNORE"]
    assert not (lib / "skills/pack-mine").exists()


def test_a_library_in_a_folder_that_another_repository_ignores(lib):
    lib.write(".gitignore", "*\n")
    inner = Library.create(lib / "scratch", git=False)
    inner.skill("alpha")
    assert inner.run("build", "--json").json["skills"] == 1


def test_import_exposes_only_what_it_brings(lib, tmp_path):
    upstream = Library.create(tmp_path / "upstream")
    upstream.skill("research")
    upstream.write("skill-src/research/lib/code.py", "pass\n")
    upstream.commit(build=False)
    lib.write(".gitignore", "research/\nlib/\n")
    for path in ("research/customers.csv", "other/research/lib/code.py", "skills/research/lib/mine.txt"):
        lib.write(path, SECRET)
    lib.run("import", upstream / "skill-src/research")
    lib.remove("skills/research/lib/mine.txt")
    lib.commit()
    lib.write("skills/research/lib/mine.txt", SECRET)
    lib.git("add", "-A")
    assert lib.git("grep", "--cached", SECRET, check=False) == ""
    lib.run("check", "--staged")
    assert "skills/research/lib/code.py" in lib.git("ls-files")


@pytest.mark.parametrize("options", [(), ("--json",)])
@pytest.mark.parametrize(
    "text", ["x" * 140 + f" {FAKE_TOKEN}", f"password: {SECRET}", KEY, f"[a]({FAKE_TOKEN})"]
)
def test_diffs_and_messages_mask_secrets(lib, text, options):
    lib.skill("alpha")
    lib.run("build")
    lib.append("skill-src/alpha/SKILL.md", f"{text}\n")
    said = lib.run("check", *options, code=1).text
    assert "[redacted" in said and SECRET not in said and FAKE_TOKEN[:12] not in said


def test_a_credential_file_stays_behind_however_it_was_saved(lib):
    lib.skill("alpha")
    lib.write("skill-src/alpha/marked.key", KEY.encode("utf-8-sig"))
    lib.write("skill-src/alpha/wide.key", KEY.encode("utf-16"))
    for name in (".env copy", "credentials (1).json", "secrets.yaml", "secrets (1).json", "prod.tfvars"):
        lib.write(f"skill-src/alpha/{name}", f"password: {SECRET}\n")
    lib.write("skill-src/alpha/sample/secrets.yaml", "password: <your-password>\n")
    lib.run("build")
    assert sorted(lib.snapshot("skills")) == ["skills/alpha/SKILL.md", "skills/alpha/sample/secrets.yaml"]


@pytest.mark.parametrize("rules", [".gitignore", ".git/info/exclude"])
def test_ignored_settings_stop_the_build(lib, rules):
    lib.write("skillc.yaml", "name: kit\n")
    lib.skill("alpha")
    lib.run("build")
    lib.write(rules, "*.yaml\n")
    before = lib.snapshot()
    assert lib.run("build", "--json", code=1).codes == ["E_NO_SOURCE"]
    assert lib.snapshot() == before
