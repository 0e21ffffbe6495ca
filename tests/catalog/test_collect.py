import random

import pytest

from skillc.base.errors import Refusal
from skillc.explore.catalog.snapshot import decode

SOURCES = "knowledge/catalog/sources.yaml"
SNAPSHOT = "knowledge/catalog/snapshot/acme.jsonl"
TRUST = "knowledge/catalog/trust.yaml"
MAP = "knowledge/catalog/decomposition-map.yaml"
PDF, MAIL = "acme/skill-src/pdf", "acme/skill-src/mail"


def review(entry, trust):
    return {"entry": entry["id"], "fingerprint": entry["fingerprint"], "trust": trust, "reviewedBy": "Test"}


def test_an_entry_comes_from_the_commit_and_holds_only_metadata(lib, upstream, entries):
    upstream.skill("uncommitted")
    for hook in ("post-checkout", "reference-transaction"):
        upstream.write(f".git/hooks/{hook}", f"#!/bin/sh\necho >{lib / 'ran'}\n", executable=True)
    assert lib.run("catalog", "collect", "--dry-run", "--json").json["sources"][0]["added"] == 2
    assert not (lib / SNAPSHOT).exists()
    lib.run("catalog", "collect")
    (entry,) = entries("extracting a table").values()
    assert {
        key: entry[key] for key in ("id", "repository", "revision", "path", "author", "license", "trust")
    } == {
        "id": PDF,
        "repository": "../upstream",
        "revision": upstream.git("rev-parse", "HEAD"),
        "path": "skill-src/pdf",
        "author": "Acme",
        "license": "MIT",
        "trust": "unreviewed",
    }
    assert sorted(lib.snapshot("knowledge")) == [SNAPSHOT, SOURCES] and not (lib / "ran").exists()
    assert not any(b"confidential" in path.read_bytes() for path in lib.root.rglob("*") if path.is_file())
    assert lib.run("catalog", "search", "email", "--importable", "--json").json["results"] == []


def test_the_snapshot_is_deterministic_and_checked_offline(lib, upstream):
    lib.run("catalog", "collect")
    first, digest = lib.read(SNAPSHOT), lib.run("catalog", "stats", "--json").json["digest"]
    lib.remove(SNAPSHOT)
    lib.run("catalog", "collect")
    assert lib.read(SNAPSHOT) == first
    upstream.remove(".git")
    lib.write(SNAPSHOT, first.replace("\n", "\r\n").encode())
    assert lib.run("catalog", "stats", "--json", "--strict").json["digest"] == digest
    lib.write(SNAPSHOT, first.replace('"unknown"', '"MIT"').encode())
    assert lib.run("catalog", "stats", "--json", code=1).codes == ["E_CATALOG_SNAPSHOT"]


def test_a_pinned_commit_stays_and_a_branch_moves(lib, upstream, entries):
    old = upstream.git("rev-parse", "HEAD")
    upstream.skill("maps", "Draws maps.")
    upstream.write("skill-src/broken/SKILL.md", "no frontmatter")
    upstream.commit(build=False)
    sources = [{"id": "acme", "revision": old}, {"id": "tip", "revision": "main", "path": "skill-src/"}]
    lib.write(
        SOURCES, {"sources": [source | {"repository": f"file://{upstream.root}"} for source in sources]}
    )
    result = lib.run("catalog", "collect", "--json")
    assert [source["entries"] for source in result.json["sources"]] == [2, 3]
    assert result.codes == ["W_CATALOG_SKIPPED"]
    assert entries("maps")["maps"]["license"] == "MIT"


def test_a_failed_source_keeps_its_snapshot_and_an_unlisted_one_goes(lib, upstream):
    lib.run("catalog", "collect")
    before = lib.read(SNAPSHOT)
    other = {"id": "other", "repository": "../upstream"}
    lib.write(SOURCES, {"sources": [other | {"id": "acme", "revision": "gone"}, other]})
    result = lib.run("catalog", "collect", "--json", code=1)
    assert [(s["status"], s["entries"]) for s in result.json["sources"]] == [("failed", 2), ("updated", 2)]
    assert lib.read(SNAPSHOT) == before
    lib.write(SOURCES, {"sources": [other]})
    lib.write("knowledge/catalog/snapshot/notes.jsonl", "mine\n")
    lib.run("catalog", "collect")
    assert sorted(path.name for path in (lib / SNAPSHOT).parent.iterdir()) == ["notes.jsonl", "other.jsonl"]


@pytest.mark.parametrize(
    ("sources", "code"),
    [
        ([{"id": "a"}], "E_CATALOG_SOURCE"),
        ([{"id": "a", "repository": "missing"}], "E_CATALOG_SOURCE"),
        ([{"id": "a", "repository": "x"}] * 2, "E_DUPLICATE_ID"),
        ([{"id": "../a", "repository": "x"}], "E_SCHEMA"),
        ([{"id": "a", "endpoint": "file:///missing"}], "E_SCHEMA"),
    ],
)
def test_mistakes_in_the_sources(lib, sources, code):
    lib.write(SOURCES, {"sources": sources})
    assert lib.run("catalog", "collect", "--json", code=1).codes == [code]


def test_collecting_never_raises_trust(lib, upstream, entries):
    upstream.skill("maps", "Draws maps.", front="trust: sandbox-tested")
    upstream.commit(build=False)
    lib.run("catalog", "collect")
    found = entries("pdf email maps")
    lib.write(TRUST, {"reviews": [review(found["pdf"], "sandbox-tested"), review(found["mail"], "rejected")]})
    lib.run("catalog", "collect")

    def trust():
        return {name: entry["trust"] for name, entry in entries("pdf email maps").items()}

    assert trust() == {"pdf": "sandbox-tested", "mail": "rejected", "maps": "unreviewed"}
    upstream.append("skill-src/pdf/run.sh", "more\n")
    upstream.append("skill-src/mail/SKILL.md", "more\n")
    upstream.commit(build=False)
    lib.run("catalog", "collect")
    assert trust() == {"pdf": "unreviewed", "mail": "rejected", "maps": "unreviewed"}
    assert lib.run("catalog", "stats", "--json", "--strict", code=1).codes == ["W_CATALOG_STALE"]


def test_the_map_is_bound_to_the_digest(lib, upstream):
    lib.skill("tables")
    lib.write("packs/office.yaml", {"description": "Office work.", "atoms": ["tables"]})
    lib.run("catalog", "collect")
    digest = lib.run("catalog", "stats", "--json").json["digest"]

    def check(skill="tables", entry=MAIL, usage="design-evidence-only", code=1):
        skills = [{"capability": skill, "evidence": [{"catalogEntry": entry, "usage": usage}]}]
        packs = [{"pack": "office", "evidence": [{"catalogEntry": PDF, "usage": "copied"}]}]
        lib.write(MAP, {"snapshotDigest": digest, "capabilityMappings": skills, "packMappings": packs})
        return lib.run("catalog", "stats", "--json", code=code)

    assert check(code=0).json["informedBy"] == {"skill:tables": [MAIL], "pack:office": [PDF]}
    assert check(skill="table").codes == check(entry="acme/none").codes == ["E_UNKNOWN_ID"]
    assert check(usage="adapted").codes == ["E_CATALOG_MAP"]
    upstream.commit(build=False)
    lib.run("catalog", "collect")
    assert check().codes == ["E_CATALOG_MAP"]


def test_a_damaged_snapshot_is_always_refused(lib, upstream):
    lib.run("catalog", "collect")
    content, rng = (lib / SNAPSHOT).read_bytes().strip(), random.Random(1)
    for _ in range(200):
        at = rng.randrange(len(content))
        with pytest.raises(Refusal):
            decode(content[:at] + rng.choice([b"", b"\xff", b"\n[]\n", b"~"]) + content[at + 1 :], "acme")
