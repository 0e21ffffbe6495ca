import random
import shutil
from base64 import b64decode

from bench.libraries import Prose
from bench.suites.catalog import reworded
from skillc.explore.catalog import duplicates
from skillc.explore.catalog.fingerprints import similarity, text_marks


def entry(name, body):
    digest, sketch = text_marks("", f"---\n---\n{body}".encode())
    return {
        "id": name,
        "kind": "skill",
        "name": name,
        "fingerprint": name,
        "textDigest": digest,
        "sketch": sketch,
    }


def test_copies_across_the_catalog_and_the_library(lib, upstream):
    prose = Prose(1)
    bodies = {name: prose.page(2000) for name in ("same", "old-name", "edited", "unrelated")}
    for name, body in bodies.items():
        upstream.skill(name, "Does a job.", body)
    upstream.commit(build=False)
    shutil.copytree(upstream / "skill-src/same", lib / "skill-src/same")
    lib.skill("new-name", "Does a job.", bodies["old-name"].replace("\n", "\r\n"))
    lib.skill("mine", "Does a job.", reworded(prose, bodies["edited"], 0.03))
    lib.skill("unrelated", "Does a job.", prose.page(2000))
    lib.run("catalog", "collect")
    before = lib.snapshot()
    clusters = lib.run("catalog", "duplicates", "--json").json["clusters"]
    assert [(c["kind"], *(member["id"] for member in c["members"])) for c in clusters] == [
        ("near", "local:mine", "acme/skill-src/edited"),
        ("renamed", "local:new-name", "acme/skill-src/old-name"),
        ("exact", "local:same", "acme/skill-src/same"),
    ]
    assert "2 clusters among 10 skills" in lib.run("catalog", "duplicates", "--threshold", "1").out
    assert lib.snapshot() == before
    lib.skill("mine", "Does a job.", prose.page(2000))
    assert len(lib.run("catalog", "duplicates", "--json").json["clusters"]) == 2


def test_chinese_near_copies_need_no_catalog(lib):
    rng = random.Random(1)
    text, other = ("".join(chr(rng.randrange(0x4E00, 0x5E00)) for _ in range(400)) for _ in range(2))
    for name, body in (("a", text), ("b", f"{text[:100]}改{text[110:]}"), ("c", other)):
        lib.skill(name, body=body)
    (cluster,) = lib.run("catalog", "duplicates", "--json").json["clusters"]
    assert [member["name"] for member in cluster["members"]] == ["a", "b"]


def test_the_estimate_follows_the_true_overlap_for_short_and_long_texts():
    prose = Prose(2)
    for length in (30, 300, 3000):
        gaps = []
        for _ in range(30):
            text = prose.sentence(length).lower()[:-1]
            pair = (text, reworded(prose, text, 0.1))
            runs = [{tuple(w[at : at + 3]) for at in range(len(w) - 2)} for w in map(str.split, pair)]
            estimate = similarity(*(int.from_bytes(b64decode(entry("", one)["sketch"])) for one in pair))
            gaps.append(estimate - len(runs[0] & runs[1]) / len(runs[0] | runs[1]))
        assert abs(sum(gaps) / len(gaps)) < 0.04


def test_stored_sketches_keep_their_meaning():
    digest, sketch = text_marks("Does a job.", b"---\n---\nRead the file, then write the report.\n")
    assert (digest, sketch[:16]) == ("84d834bf819c6601", "7LrdqnhFEuCtekgD")


def test_shared_boilerplate_costs_a_bounded_number_of_comparisons(monkeypatch):
    prose, calls = Prose(3), []
    shared = prose.sentence(100)
    entries = [entry(f"s{number}", f"{shared} {prose.sentence(150)}") for number in range(1500)]
    monkeypatch.setattr(duplicates, "similarity", lambda *pair: calls.append(1) or similarity(*pair))
    assert duplicates.find_clusters(entries, 0.5) == []
    assert 0 < len(calls) < 50 * len(entries)


def test_skills_made_from_one_template_are_not_copies():
    prose = Prose(4)
    template = prose.sentence(400)
    family = [entry(f"s{number}", f"{template} {prose.sentence(60)}") for number in range(12)]
    assert duplicates.find_clusters(family, 0.5) == []
    text = f"{template} {prose.sentence(80)}"
    copies = [entry("kept", text), entry("forked", f"{text} And more.")]
    (cluster,) = duplicates.find_clusters(family + copies, 0.5)
    assert {member["name"] for member in cluster["members"]} == {"kept", "forked"}
    pair = [
        entry(f"convert-{kind}", f"{template} {prose.sentence(60)}")
        | {"description": f"Converts {kind} files."}
        for kind in ("pdf", "word")
    ]
    assert duplicates.find_clusters(pair, 0.5) == []
