import hashlib


def test_a_bare_skill_reaches_all_three_targets_byte_for_byte(lib):
    lib.skill("tools/deep/alpha", body="Keep {{ braces }} and {% tags %}.\n", front="# a comment\nodd-key: 1")
    lib.write("skill-src/tools/deep/alpha/scripts/run.sh", "#!/bin/sh\n", executable=True)
    lib.write("skill-src/tools/deep/alpha/assets/logo.bin", bytes(range(256)))
    lib.run("build")
    source = {p.partition("alpha/")[2]: v for p, v in lib.snapshot("skill-src").items()}
    for root in ("skills", ".agents/skills", ".claude/skills"):
        assert {p.partition("alpha/")[2]: v for p, v in lib.snapshot(root).items()} == source
    lib.run("check")


def test_the_manifest_lists_every_generated_file(lib):
    lib.skill("alpha")
    lib.write("skill-src/alpha/run.sh", "#!/bin/sh\n", executable=True)
    lib.write("skillc.yaml", "name: demo\n")
    lib.run("build")
    expected = {
        path: {"digest": f"sha256:{hashlib.sha256(content).hexdigest()}", "mode": "100755" if x else "100644"}
        for path, (content, x) in lib.snapshot().items()
        if not path.startswith(("skill-src", "skillc.yaml", "build/manifest.json"))
    }
    assert lib.json("build/manifest.json")["files"] == expected
