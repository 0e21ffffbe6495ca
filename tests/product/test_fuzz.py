"""Seeded mutations of what the compiler reads: no traceback, no hang, no write outside the library."""

import random

import pytest
from ruamel.yaml import YAML

from skillc.base.errors import Refusal
from skillc.core.formats.frontmatter import body_of, read_frontmatter, split, with_frontmatter
from skillc.core.formats.markdown import find_links, rewrite_links
from support.samples import full_library

PIECES = [
    *"\"'[]{}()<>#&*!|%@`\\,:-?\t\n\r\0é\u2028\ufeff\x85",
    *(
        "---",
        ": ",
        " #",
        "\n  ",
        "\n- ",
        "\r\n",
        "../",
        "/",
        "](",
        "null",
        "1e999",
        "<<: ",
        "&a ",
        "*a",
        "\\ud800",
    ),
    *("\nname: ", "\ndescription: ", "\nmetadata:", "```\n", "%00", "%ff", "&#0;", "{{", "!!binary "),
]
ENTRY = (
    b"---\nname: alpha\ndescription: >-\n  Does a thing\nargument-hint: [a] [b]\n"
    b"allowed-tools: Bash(git:*), Read\nmetadata:\n  version: 1.10\n  tags: [a, 'b']\n---\n"
    b"See [a](ref/a.md#x 'T'), ![b](<b c.png>), [c] and `[d](d.md)`.\n\n[c]: ../beta/SKILL.md\n"
)


def mutate(content, rng):
    for _ in range(rng.randint(1, 4)):
        at = rng.randrange(len(content) + 1)
        piece = rng.choice([rng.choice(PIECES).encode()] * 6 + [b"", b"\xff", content[at // 2 : at][:40]])
        content = content[:at] + piece + content[at + rng.choice([0, 0, 1, 8]) :]
    return content


def test_frontmatter_is_refused_or_comes_out_stable_and_loadable():
    rng, loaded = random.Random(1), 0
    for _ in range(6000):
        content = mutate(ENTRY, rng)
        try:
            first = read_frontmatter(content)
        except Refusal as refusal:
            assert refusal.diagnostics
            continue
        output = content if first.repaired is None else with_frontmatter(content, first.repaired)
        second = read_frontmatter(output)
        assert (second.data, second.repaired, body_of(output)) == (first.data, None, body_of(content)), (
            content
        )
        if (loaded := loaded + 1) % 10 == 0:
            start, end, _ = split(output)
            assert (
                YAML(typ="base").load(output[start:end].decode())["description"] == first.data["description"]
            )
    assert loaded > 1000


def test_rewriting_a_link_to_itself_changes_nothing():
    rng, found = random.Random(2), 0
    for _ in range(4000):
        content = mutate(ENTRY[ENTRY.index(b"See") :], rng).decode(errors="replace").encode()
        links = find_links(content)
        found += len(links)
        assert all(content[link.start : link.end].decode() == link.destination for link in links)
        assert rewrite_links(content, {link.destination: link.destination for link in links}) == content
    assert found > 4000


@pytest.mark.parametrize(
    "path",
    [
        "skill-src/alpha/SKILL.md",
        "skill-src/alpha/skill.contract.yaml",
        "skill-src/taxonomy.yaml",
        "packs/flow.yaml",
        "skillc.yaml",
        "build/manifest.json",
    ],
)
def test_a_build_survives_a_mutated_input(lib, path):
    full_library(lib)
    lib.write("skill-src/alpha/SKILL.md", ENTRY)
    lib.write("skillc.yaml", "name: demo\ntargets:\n  agents: {path: out/skills, exclude: [b*]}\n")
    lib.write("../neighbour/SKILL.md", "Not ours.")
    lib.run("build")
    rng, original = random.Random(path), (lib / path).read_bytes()
    for _ in range(25):
        lib.write(path, mutate(original, rng))
        assert lib.run("build", "--force", "--json", code=None, timeout=30).code in (0, 1)
    outside = {
        name: found for name, found in lib.snapshot("..").items() if not name.startswith("../library/")
    }
    assert outside == {"../neighbour/SKILL.md": (b"Not ours.", False)}


@pytest.mark.parametrize(
    ("path", "command"),
    [
        ("dist/beta/assets/manifest.json", "verify dist/beta"),
        ("dist/beta.zip", "install dist/beta.zip --dry-run"),
        ("project/skillc-lock.json", "-C project update --force"),
        ("state.json", "state apply kept state.json state.json"),
        ("batch.jsonl", "route --batch batch.jsonl"),
        ("evals/datasets/dev.yaml", "eval routing"),
        ("skill-src/alpha/diagram.mmd", "site"),
    ],
)
def test_other_commands_survive_a_mutated_input(lib, path, command):
    full_library(lib)
    lib.write("packs/any/schema.json", {})
    profile = dict.fromkeys(("stateSchema", "initialState"), "packs/any/schema.json")
    lib.write("packs/kept.yaml", {"atoms": ["beta"], "runtimeState": profile})
    lib.write("state.json", {"stage": ["one", 2], "checks": {"audit": None}})
    lib.write("batch.jsonl", '{"id": 1, "query": "do not use alpha"}\n')
    lib.write("evals/datasets/dev.yaml", "examples:\n  - {prompt: the alpha job, expectedAtoms: [alpha]}\n")
    lib.write("skill-src/alpha/diagram.mmd", 'flowchart LR\nsubgraph s\na["A"] -- x --> b{B}\nend\nb --> a\n')
    lib.run("package", "beta", "--out", "dist")
    lib.git("init", "-q", "project")
    lib.run("-C", "project", "install", "../dist/beta")
    rng, original = random.Random(path), (lib / path).read_bytes()
    for _ in range(20):
        lib.write(path, mutate(original, rng))
        assert lib.run(*command.split(), code=None, timeout=30).code in (0, 1, 2)
