"""Entry files as people write them: those of the compiler's own tests, and more for the hosts' parsers."""

import re

from compile.test_frontmatter import COPIED, REPAIRED, entry

_MORE = {
    "bom and crlf": "\ufeff" + entry("description: A: b").replace("\n", "\r\n"),
    "mixed line ends": "---\r\nname: alpha\ndescription: Fine.\r\n---\nBody\r\n",
    "no body": "---\nname: alpha\ndescription: Fine.\n---\n",
    "no final newline": "---\nname: alpha\ndescription: Fine.\n---",
    "tab after a fence": entry("description: Fine.").replace("---", "---\t"),
    "indented throughout": "---\n  name: alpha\n  description: Fine.\n---\nBody\n",
    "indented with no name": "---\n  description: Fine.\n---\nBody\n",
    "blank lines inside": "---\n\nname: alpha\n\ndescription: Fine.\n\n---\nBody\n",
    "quoted keys": "---\n\"name\": alpha\n'description': Fine.\n---\nBody\n",
    "space before a colon": entry("description : Fine."),
    "tab after a colon": entry("description:\tFine."),
    "tab in a text": entry("description: One\ttwo"),
    "rule in the body": entry("description: Fine.") + "\n---\nname: other\n---\n",
    "rule in plain text": entry("description: a --- b"),
    "rule in a trailing comment": entry('description: "Fine." # --- note'),
    "rule in a list": entry('description: D\ntags:\n  - "a --- b"'),
    "rule in a flow list": entry("description: D\ntags: [a---b, c]"),
    "rule in a key": entry("description: D\nmetadata:\n  a---b: c"),
    "rule in an anchored text": entry("description: &d a --- b"),
    "rule in a folded block": entry("description: >\n  a --- b\n  c"),
    "date": entry("description: 2026-01-02"),
    "boolean": entry("description: true"),
    "old boolean": entry("description: yes"),
    "decimal": entry("description: 1.10"),
    "hexadecimal": entry("description: 0x1F"),
    "time": entry("description: 12:30"),
    "at sign": entry("description: @team helper"),
    "percent": entry("description: %d helper"),
    "ampersand": entry("description: R&D: helper"),
    "braces": entry("description: {{ x }} helper"),
    "only a list": entry("description: [one, two]"),
    "only a mapping": entry("description: {one: two}"),
    "angle brackets": entry("description: Makes <div> & <span>"),
    "question": entry("description: Why? Because: reasons"),
    "two colons and an apostrophe": entry("description: It's for: a: b"),
    "colon in when to use": entry("description: D\nwhen_to_use: When: asked"),
    "colon in compatibility": entry("description: D\ncompatibility: Needs: git"),
    "long": entry("description: " + "word " * 300 + "end"),
    "long and chinese": entry("description: " + "处理发票" * 250),
    "kept block": entry("description: |+\n  One\n\nlicense: MIT"),
    "indent indicator": entry("description: >2\n    One\n  two"),
    "unindented single quote": entry("description: 'One\ntwo'"),
    "unindented nested quote": entry('description: D\nmetadata:\n  a: "One\n  two"'),
    "unindented flow list": entry("description: D\nallowed-tools: [\nRead,\nBash\n]"),
    "flow list closed at the margin": entry("description: D\nallowed-tools: [\n  Read,\n  Bash\n]"),
    "flow metadata": entry('description: D\nmetadata: {"a":"b","c":{"d":[1,2]}}'),
    "metadata as json below": entry('description: D\nmetadata:\n  {\n    "a": { "b": ["c"], },\n  }'),
    "url in a flow list": entry("description: D\nlinks: [https://example.invalid/a?b=c]"),
    "no-break space": entry("description: One\u00a0two"),
    "line separator": entry('description: "One\\Ltwo"'),
    "escapes": entry(r'description: "a\/b \x41 \u00e9 \U0001F600"'),
    "tagged text": entry("description: !!str Fine."),
    "merge key": entry("description: D\nbase: &b {x: y}\nmetadata:\n  <<: *b"),
    "aliased description": entry("summary: &s Fine.\ndescription: *s"),
    "aliased metadata": entry("description: &d D\nmetadata: *d"),
    "number as a key": entry("description: D\n2024: x\nmetadata:\n  1: y"),
    "empty metadata": entry("description: D\nmetadata:"),
    "null metadata": entry("description: D\nmetadata: null"),
    "number metadata": entry("description: D\nmetadata: 3"),
    "flow list metadata": entry("description: D\nmetadata: [a, b]"),
    "short description as a list": entry("description: D\nmetadata:\n  short-description: [a]"),
    "short description as a number": entry("description: D\nmetadata:\n  short-description: 3"),
    "long short description": entry("description: D\nmetadata:\n  short-description: " + "word " * 300),
    "empty keys": entry("description: D\nlicense:\nallowed-tools:\nargument-hint:"),
    "tools as a mapping": entry("description: D\nallowed-tools:\n  Bash: true"),
    "tools with a colon": entry("description: D\nallowed-tools: Bash(git: *), Read"),
    "hint with a bar": entry("description: D\nargument-hint: <a|b> [--flag]"),
    "hint with a colon": entry("description: D\nargument-hint: [mode: fast] [file]"),
    "switch in quotes": entry('description: D\ndisable-model-invocation: "true"'),
    "switch off": entry("description: D\nuser-invocable: no"),
    "switch in capitals": entry("description: D\ndisable-model-invocation: True"),
    "end of document": entry("description: D\n..."),
}


def awkward_entries():
    """Skill name to its SKILL.md."""
    cases = COPIED | {case: text for case, (text, _) in REPAIRED.items()} | _MORE
    names = {case: re.sub(r"[^a-z0-9]+", "-", case) for case in cases}
    entries = {names[case]: text.replace("alpha", names[case]) for case, text in cases.items()}
    # Names that YAML reads as something other than text.
    for name in ("123", "007", "1e3", "true", "null", "no", "2026-01-02", "0x1f"):
        entries[name] = entry("description: D").replace("alpha", name)
    entries["456"] = "---\ndescription: No name.\n---\nBody\n"
    entries["a" * 64] = entry("description: D").replace("alpha", "a" * 64)
    return entries
