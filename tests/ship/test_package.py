import hashlib
import os
import zipfile

import pytest

from support.samples import FAKE_TOKEN

MANIFEST = "dist/alpha/assets/manifest.json"


def test_bundles_are_the_same_in_any_clone_and_after_unrelated_commits(source, tmp_path):
    source.run("package", "alpha", "--out", "dist")
    clone = source.clone(tmp_path / "elsewhere", "-c", "core.autocrlf=true")
    clone.append("skill-src/gamma/SKILL.md", "More.\n")
    clone.commit()
    clone.run("package", "alpha", "--out", "dist", before=lambda: os.umask(0o077), env={"TZ": "Asia/Tokyo"})
    assert clone.snapshot("dist") == source.snapshot("dist")
    manifest = source.json(MANIFEST)
    assert (manifest["version"], manifest["executables"]) == ("1.0.0", ["scripts/run.sh"])


def test_the_three_forms(source):
    source.skill("gamma", front="argument-hint: <bed>\nmetadata: {beds: 3}")
    found = source.run("package", "--out", "dist", "--json").json
    assert {one["name"]: one["movedToMetadata"] for one in found["bundles"]}["gamma"] == ["argument-hint"]
    with zipfile.ZipFile(source / "dist/gamma.zip") as upload:
        assert b'metadata:\n  "beds": "3"\n  "argument-hint": "<bed>"' in upload.read("gamma/SKILL.md")
    with zipfile.ZipFile(source / "dist/alpha.zip") as upload:
        assert upload.getinfo("alpha/scripts/run.sh").external_attr >> 16 == 0o100755
    for entry in source.json("dist/.well-known/agent-skills/index.json")["skills"]:
        archive = source / f"dist/.well-known/agent-skills/{entry['url']}"
        assert entry["digest"] == "sha256:" + hashlib.sha256(archive.read_bytes()).hexdigest()
        assert "SKILL.md" in zipfile.ZipFile(archive).namelist()
    assert len(source.run("verify", "dist", "--json").json["bundles"]) == 12


def test_a_bundle_holds_what_it_links_to(source):
    source.skill("gamma", body="First see [beta](../beta/SKILL.md).\n")
    source.run("package", "gamma", "--out", "dist", "--format", "folder")
    assert "(_linked/beta/GUIDE.md)" in source.read("dist/gamma/SKILL.md")
    assert source.read("dist/gamma/_linked/beta/notes.md") == "Notes.\n"


def test_upload_rules_are_checked(source):
    source.skill("claude-helper")
    assert source.run("package", "--out", "dist", "--format", "zip", "--json", code=1).codes == ["E_UPLOAD"]
    assert source.run("package", "--out", "dist", "--json").codes == ["W_UPLOAD"]
    assert (source / "dist/claude-helper").exists() and not (source / "dist/claude-helper.zip").exists()


def test_a_secret_stops_it(source):
    source.write("skill-src/beta/notes.md", f"Log in with {FAKE_TOKEN}\n")
    refused = source.run("package", "--out", "dist", code=1)
    assert "E_SECRET" in refused.err and FAKE_TOKEN not in refused.text
    assert not (source / "dist").exists()


def test_packaging_again_removes_only_its_own_files(source):
    source.write("dist/mine.txt", "Mine.\n")
    source.run("package", "--out", "dist")
    whole = source.snapshot("dist")
    source.run("package", "gamma", "--out", "dist")
    assert source.snapshot("dist") == whole
    source.remove("packs")
    source.remove("skill-src/alpha")
    source.remove("skill-src/beta")
    source.run("package", "--out", "dist", "--format", "zip")
    assert sorted(os.listdir(source / "dist")) == [".skillc-package.json", "gamma.zip", "mine.txt"]
    source.run("package", "--out", "skill-src/out", code=2)


def test_verify_names_each_kind_of_damage(source):
    source.write("skill-src/alpha/data.txt", "Data.\n")
    source.run("package", "alpha", "--out", "dist")
    source.remove("dist/alpha/data.txt")
    source.write("dist/alpha/new.txt", "New.\n")
    source.append("dist/alpha/SKILL.md", "Altered.\n")
    (source / "dist/alpha/scripts/run.sh").chmod(0o644)
    found = source.run("verify", "dist/alpha", "--json", code=1).json["diagnostics"]
    assert {one["path"].removeprefix("dist/alpha/"): one["code"] for one in found} == {
        "data.txt": "E_BUNDLE_MISSING",
        "new.txt": "E_BUNDLE_EXTRA",
        "SKILL.md": "E_BUNDLE_ALTERED",
        "scripts/run.sh": "E_BUNDLE_MODE",
    }


@pytest.mark.parametrize("make", [os.mkfifo, lambda path: os.symlink("../../skillc.yaml", path)])
@pytest.mark.parametrize("place", [MANIFEST, "dist/alpha/SKILL.md"])
def test_verify_reads_nothing_beside_a_symlink_or_a_pipe(source, make, place):
    source.run("package", "alpha", "--out", "dist")
    source.remove(place)
    make(source / place)
    assert source.run("verify", "dist/alpha", "--json", code=1, timeout=20).codes == ["E_BUNDLE_UNSAFE"]


@pytest.mark.parametrize(
    "change",
    [{"manifestVersion": 2}, {"algorithm": "md5"}, "./x", "a\\b", "/x", "../x", "assets/manifest.json"],
)
def test_a_manifest_is_refused_not_mended(source, change):
    source.run("package", "alpha", "--out", "dist")
    manifest = source.json(MANIFEST)
    if isinstance(change, str):
        change = {"files": manifest["files"] | {change: "sha256:" + "0" * 64}}
    source.write(MANIFEST, manifest | change)
    assert source.run("verify", "dist/alpha", "--json", code=1).codes == ["E_BUNDLE_MANIFEST"]


def test_a_description_past_the_limit_of_claude_ai_is_named(lib):
    lib.skill("alpha", "Does it. " * 23)
    assert "claude.ai takes 200" in lib.run("package", "--out", "dist").err
