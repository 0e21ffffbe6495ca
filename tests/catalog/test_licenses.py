import json
import textwrap

import pytest

from skillc.explore.catalog.license_texts import recognise

SNAPSHOT = "knowledge/catalog/snapshot/acme.jsonl"


def test_every_known_text_is_recognised_however_it_is_wrapped(texts):
    for name, text in texts.items():
        assert recognise(text.encode()) == name
    title, notice, *terms = texts["MIT"].split("\n\n")
    rewrapped = [f"# The {title} (MIT)", notice, *(textwrap.fill(part, 50) for part in terms)]
    assert recognise("\n\n".join(rewrapped).replace("\n", "\r\n").encode("utf-8-sig")) == "MIT"
    assert recognise(texts["Apache-2.0"].partition("APPENDIX")[0].encode()) == "Apache-2.0"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("SOFTWARE.\n", "SOFTWARE.\nThe Software shall be used for Good, never Evil.\n"),
        ("SOFTWARE.\n", "SOFTWARE.\n禁止商用\n"),
        ("Acme, Inc.", "Acme, Inc. Non-commercial use."),
        ("is hereby granted", "is hereby not granted"),
        (", and/or sell", ""),
    ],
)
def test_changed_terms_are_not_the_licence(texts, old, new):
    assert old in texts["MIT"]
    assert recognise(texts["MIT"].replace(old, new).encode()) == ""


def test_a_skills_own_licence_comes_before_its_repositorys(lib, upstream, texts):
    cases = {
        "silent": ("", None, "MIT"),
        "stated": ("Apache License, Version 2.0", None, "Apache-2.0"),
        "filed": ("", "GPL-3.0", "GPL-3.0"),
        "later": ("GPL-3.0-or-later", "GPL-3.0", "GPL-3.0-or-later"),
        "pointing": ("Complete terms in LICENSE.txt", "Apache-2.0", "Apache-2.0"),
        "either": ("MIT OR Apache-2.0", "MIT", "MIT OR Apache-2.0"),
        "pointing-at-nothing": ("Complete terms in LICENSE.txt", None, "unknown"),
        "closed": ("Proprietary. LICENSE.txt has complete terms", "MIT", "unknown"),
        "qualified": ("MIT, for personal use", None, "unknown"),
        "custom": ("MIT", "custom", "unknown"),
        "torn": ("MIT", "GPL-3.0", "conflicting"),
        "plugin/inner": ("", None, "ISC"),
    }
    upstream.write("skill-src/plugin/COPYING", texts["ISC"].encode())
    for place, (stated, filed, _) in cases.items():
        upstream.skill(place, front=f"license: {stated}" if stated else "")
        if filed:
            upstream.write(f"skill-src/{place}/LICENSE.txt", texts.get(filed, "All mine.").encode())
    upstream.commit(build=False)
    lib.run("catalog", "collect")
    found = {e["path"]: e["license"] for e in map(json.loads, lib.read(SNAPSHOT).splitlines()[1:])}
    assert {place: found[f"skill-src/{place}"] for place in cases} == {p: c[2] for p, c in cases.items()}


def test_import_takes_the_collected_commit_with_its_licence(lib, upstream, texts):
    lib.run("catalog", "collect")
    collected = upstream.snapshot("skill-src/pdf")
    upstream.append("skill-src/pdf/SKILL.md", "Changed since.\n")
    upstream.commit(build=False)
    lib.run("import", "catalog:pdf")
    assert lib.snapshot("skill-src/pdf").items() >= collected.items()
    assert lib.read("skill-src/pdf/LICENSE") == texts["MIT"]


def test_import_refuses_what_may_not_be_copied(lib, upstream, texts, entries):
    upstream.skill("torn", front="license: MIT")
    upstream.write("skill-src/torn/LICENSE", texts["GPL-3.0"].encode())
    upstream.commit(build=False)
    lib.run("catalog", "collect")
    rejection = {
        "entry": "old/place",
        "fingerprint": entries("pdf")["pdf"]["fingerprint"],
        "trust": "rejected",
    }
    lib.write("knowledge/catalog/trust.yaml", {"reviews": [rejection | {"reviewedBy": "Test"}]})
    for name, code in (("mail", "LICENSE"), ("acme/skill-src/torn", "LICENSE"), ("acme/pdf", "ENTRY")):
        assert lib.run("import", f"catalog:{name}", "--json", code=1).codes == [f"E_CATALOG_{code}"]
    assert 'did you mean "mail"' in lib.run("import", "catalog:mails", code=2).err
    assert not any((lib / "skill-src").iterdir())
