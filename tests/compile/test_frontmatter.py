import pytest
from ruamel.yaml import YAML

SOURCE, OUTPUT = "skill-src/alpha/SKILL.md", "skills/alpha/SKILL.md"


def entry(lines):
    return f"---\nname: alpha\n{lines}\n---\nBody {{{{ x }}}}\n"


COPIED = {
    "crlf": entry("description: Fine.").replace("\n", "\r\n"),
    "folded": entry("description: >-\n  One: two\n  three #4"),
    "literal": entry("description: |\n  One\n  two"),
    "comment and unknown key": entry("# why\ndescription: Fine.\nodd: [1, 2]"),
    "version and date": entry("description: Fine.\nmetadata:\n  version: 1.10\n  since: 2026-01-02"),
    "one hint": entry("description: Fine.\nargument-hint: [file]"),
    "tools with spaces": entry("description: Fine.\nallowed-tools: Bash(git add:*) Read"),
    "tools with commas": entry("description: Fine.\nallowed-tools: Bash(git:*), Read"),
    "tools as a list": entry("description: Fine.\nallowed-tools:\n  - Read\n  - Bash(git:*)"),
    "other scripts": entry("description: 处理发票，مرحبا 🙂 C# and F#"),
    "anchors": entry("description: &text Fine.\nsummary: *text"),
}

REPAIRED = {
    "bom": ("\ufeff" + entry("description: Fine."), {"description": "Fine."}),
    "blank lines above": ("\n \n" + entry("description: Fine."), {"description": "Fine."}),
    "padded fences": (entry("description: Fine.").replace("---", "--- "), {"description": "Fine."}),
    "colon": (entry("description: Use when: asked"), {"description": "Use when: asked"}),
    "colon and crlf": (entry("description: A: b").replace("\n", "\r\n"), {"description": "A: b"}),
    "trailing colon": (entry("description: Use for:"), {"description": "Use for:"}),
    "colon on a later line": (entry("description: One\n  two: three"), {"description": "One two: three"}),
    "colon below the key": (entry("description:\n  Use when: asked"), {"description": "Use when: asked"}),
    "inner quotes": (entry('description: "Say "hi" to it"'), {"description": 'Say "hi" to it'}),
    "two quotations": (entry('description: "a" or "b"'), {"description": '"a" or "b"'}),
    "leading quotation": (entry('description: "Go" means go'), {"description": '"Go" means go'}),
    "apostrophe": (entry("description: 'It's fine'"), {"description": "It's fine"}),
    "windows path": (entry(r'description: "In C:\Users\me"'), {"description": r"In C:\Users\me"}),
    "escaped emoji": (entry(r'description: "Hi \ud83d\ude00"'), {"description": "Hi 😀"}),
    "time": (entry("description: 12:30"), {"description": "12:30"}),
    "aliased metadata": (
        entry("description: &d D\nmetadata: *d"),
        {"description": "D", "metadata": {"value": "D"}},
    ),
    "rule by an anchor": (
        entry("description: &d a --- b\nx: *d"),
        {"description": "a --- b", "x": "a --- b"},
    ),
    "rule in a key": (entry('description: "D" # --- note\na---b: c'), {"description": "D", "a---b": "c"}),
    "list at the margin": (entry("description: D\nx: [\na,\nb\n]"), {"description": "D", "x": ["a", "b"]}),
    "tool switches": (
        entry("allowed-tools:\n  Bash: true\n  Write: false\ndescription: D"),
        {"description": "D", "allowed-tools": ["Bash"]},
    ),
    "listed short description": (
        entry("description: D\nmetadata:\n  short-description: [a]"),
        {"description": "D", "metadata": {"short-description": "[a]"}},
    ),
    "backtick": (entry("description: `git` helper"), {"description": "`git` helper"}),
    "bold": (entry("description: **Always** use it"), {"description": "**Always** use it"}),
    "bang": (entry("description: !important thing"), {"description": "!important thing"}),
    "bracket": (entry("description: [Beta] tool"), {"description": "[Beta] tool"}),
    "number": (entry("description: 2024"), {"description": "2024"}),
    "rule in a value": (entry('description: "a --- b ----- c"'), {"description": "a --- b ----- c"}),
    "rule in a block": (
        entry("description: |\n  a\n  ---\n  b\nx: 1"),
        {"description": "a\n---\nb\n", "x": 1},
    ),
    "rule in a comment": (entry("# -----\ndescription: Fine."), {"description": "Fine."}),
    "unindented quote": (entry('description: "One\ntwo"'), {"description": "One two"}),
    "two hints": (
        entry("description: D\nargument-hint: [a] [b]"),
        {"description": "D", "argument-hint": "[a] [b]"},
    ),
    "star tools": (entry("description: D\nallowed-tools: *"), {"description": "D", "allowed-tools": "*"}),
    "glob": (entry("description: D\npaths: **/*.py"), {"description": "D", "paths": "**/*.py"}),
    "nested colon": (
        entry("description: D\nmetadata:\n  a: b: c"),
        {"description": "D", "metadata": {"a": "b: c"}},
    ),
    "text metadata": (
        entry("description: D\nmetadata: hi"),
        {"description": "D", "metadata": {"value": "hi"}},
    ),
    "list metadata": (
        entry("metadata:\n  - a\n  - 1.10\ndescription: D"),
        {"description": "D", "metadata": {"value": ["a", "1.10"]}},
    ),
    "switch": (
        entry("description: D\ndisable-model-invocation: yes"),
        {"description": "D", "disable-model-invocation": True},
    ),
    "no name": ("---\ndescription: D\n---\nBody {{ x }}\n", {"description": "D"}),
}

REFUSED = {
    "comment": (entry("description: Fixes issue #12 fast"), "E_COMMENT_CUTS_TEXT", 3),
    "comment and colon": (entry("description: Use: issue #12"), "E_COMMENT_CUTS_TEXT", 3),
    "repeated key": (entry("description: A\ndescription: B"), "E_DUPLICATE_KEY", 4),
    "no frontmatter": ("# Alpha\n", "E_NO_FRONTMATTER", 1),
    "empty": ("", "E_NO_FRONTMATTER", 1),
    "text above": ("<!-- hi -->\n" + entry("description: D"), "E_NO_FRONTMATTER", 1),
    "never closed": ("---\nname: alpha\ndescription: D\n", "E_NO_FRONTMATTER", 1),
    "no description": (entry("license: MIT"), "E_NO_DESCRIPTION", 1),
    "empty description": (entry("description:"), "E_NO_DESCRIPTION", 3),
    "illegal name": ("---\nname: My_Skill\ndescription: D\n---\n", "E_NAME", 2),
    "climbing name": ("---\nname: ../../x\ndescription: D\n---\n", "E_NAME", 2),
    "long name": (f"---\nname: {'a' * 65}\ndescription: D\n---\n", "E_NAME", 2),
    "latin-1": (entry("description: D").encode() + b"caf\xe9\n", "E_ENCODING", 6),
    "utf-16": (entry("description: D").encode("utf-16"), "E_ENCODING", 1),
    "open quote": (entry('description: "Never ends'), "E_YAML", 3),
    "open list": (entry("description: D\nallowed-tools: [Read, Bash"), "E_YAML", 4),
    "indented key": (entry("description: D\n  allowed-tools: Bash"), "E_YAML", 4),
    "tab": (entry("description: D\nmetadata:\n\ta: b"), "E_YAML", 5),
    "deep": (entry("description: D\nx: " + "[" * 5000 + "]" * 5000), "E_LIMIT", 4),
    "huge": (entry("description: D") + "x" * (9 << 20), "E_LIMIT", 1),
    "alias bomb": (
        entry(
            "description: D\na0: &a0 [x]\n"
            + "\n".join(f"a{n}: &a{n} [{f'*a{n - 1}, ' * 9}]" for n in range(1, 30))
        ),
        "E_LIMIT",
        9,
    ),
}


@pytest.mark.parametrize("case", COPIED)
def test_what_every_host_loads_is_copied_byte_for_byte(lib, case):
    lib.write(SOURCE, COPIED[case].encode())
    assert lib.run("build", "--json").codes == []
    assert lib.read(OUTPUT) == COPIED[case]


@pytest.mark.parametrize("case", REPAIRED)
def test_a_repair_keeps_the_meaning_and_the_body(lib, case):
    text, expected = REPAIRED[case]
    lib.write(SOURCE, text.encode())
    lib.run("build")
    before, head, body = lib.read(OUTPUT).split("---", 2)
    assert (before, body.strip("\r\n")) == ("", "Body {{ x }}")
    assert YAML(typ="safe", pure=True).load(head) == {"name": "alpha", **expected}
    assert lib.json("build/index.json")["skills"][0]["description"] == expected["description"].strip()
    assert lib.read(SOURCE) == text


@pytest.mark.parametrize("case", REFUSED)
def test_what_is_ambiguous_is_an_error_with_a_place_and_a_fix(lib, case):
    content, code, line = REFUSED[case]
    lib.write(SOURCE, content if isinstance(content, bytes) else content.encode())
    [found] = lib.run("build", "--json", code=1).json["diagnostics"]
    assert (found["code"], found["path"], found["line"]) == (code, SOURCE, line)
    assert found["fix"]
    assert not (lib / "skills").exists()


def test_a_repair_touches_only_its_own_line(lib):
    lib.write(SOURCE, entry("# note\ndescription: A: b\nmetadata:\n    version:   1.10  # kept"))
    lib.run("build")
    assert lib.read(OUTPUT) == lib.read(SOURCE).replace("A: b", '"A: b"')
    assert lib.json("build/index.json")["skills"][0]["version"] == "1.10"


def test_a_numeric_name_is_quoted(lib):
    lib.write("skill-src/123/SKILL.md", "---\nname: 123\ndescription: D\n---\n")
    lib.run("build")
    assert 'name: "123"' in lib.read("skills/123/SKILL.md")
