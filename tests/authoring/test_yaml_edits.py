import copy
import json
import random

import pytest

from skillc.base.errors import Refusal
from skillc.core.formats.editing import REMOVE, NewKey, edit_frontmatter, edit_yaml
from skillc.core.formats.yaml import parse_yaml

SAMPLE = """\
# head
id: 'café'   # stays
version: 1.0.0
empty:
notes: |
  one
  two

# about routing
routing:
    near: [a, "b"]  # flow
    far:
    - x: 1
      y: 2
    - z
# tail
"""


@pytest.mark.parametrize(
    ("edits", "old", "new"),
    [
        ({("id",): "it's"}, "'café'", "'it''s'"),
        ({("version",): "1.10"}, "1.0.0", '"1.10"'),
        ({("version",): "1.0.1"}, "1.0.0", "1.0.1"),
        ({("empty",): "a: b"}, "empty:", 'empty: "a: b"'),
        ({("empty", "key"): True}, "empty:", "empty:\n  key: true"),
        ({("notes",): "short"}, "|\n  one\n  two", "short"),
        ({("routing", "near", 1): "c"}, '"b"', '"c"'),
        ({("routing", "near", 2): "c"}, '"b"]', '"b", "c"]'),
        ({("routing", "near", 0): REMOVE}, 'a, "b"', '"b"'),
        ({("routing", "far", 2): {"k": ["v"]}}, "- z", "- z\n    - k:\n        - v"),
        ({("routing", "far", 0, "x"): REMOVE}, "x: 1\n      y", "y"),
        ({("routing", "far", 1): REMOVE}, "    - z\n", ""),
        ({("new", "deep"): "x"}, "- z", "- z\nnew:\n  deep: x"),
        ({("version",): REMOVE}, "version: 1.0.0\n", ""),
        ({("routing",): NewKey("routes")}, "\nrouting:", "\nroutes:"),
    ],
)
@pytest.mark.parametrize("saved", [str.encode, lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")])
def test_only_the_value_changes(edits, old, new, saved):
    assert edit_yaml(saved(SAMPLE), edits) == saved(SAMPLE.replace(old, new))


def test_json_stays_json():
    edited = edit_yaml(json.dumps({"a": [1], "b": "x"}, indent=2).encode(), {("b",): "z", ("c", "d"): "e"})
    assert json.loads(edited) == {"a": [1], "b": "z", "c": {"d": "e"}}


def test_a_file_of_comments_gains_a_key():
    assert edit_yaml(b"# nothing yet", {("a",): 1}) == b"# nothing yet\na: 1\n"


def test_frontmatter_keeps_unquoted_prose_and_its_body():
    before = b"---\nname: old\ndescription: Use when: asked\n  twice\n---\nname: old\n"
    assert edit_frontmatter(before, {("name",): "new"}) == before.replace(b"old", b"new", 1)


def test_a_value_that_an_alias_shares_is_refused():
    with pytest.raises(Refusal) as caught:
        edit_yaml(b"a: &v one\nb: *v\n", {("a",): "two"}, "file.yaml")
    assert caught.value.diagnostics[0][:4] == ("file.yaml", 1, 1, "E_NOT_EDITABLE")


def test_random_edits_mean_what_was_asked_and_keep_the_outer_comments():
    chance = random.Random(1)
    values = ["plain", "no", "a #b", "", "two\nlines", "---", 7, None, ["x"], {"k": {"l": []}}, REMOVE]
    for _ in range(150):
        content = SAMPLE.encode()
        for step in range(4):
            document = parse_yaml(content.decode())
            keys, value = chance.choice([k for k in document.places if k]), chance.choice(values)
            owner = expected = copy.deepcopy(document.data)
            for key in keys[:-1]:
                owner = owner[key]
            if value is REMOVE:
                del owner[keys[-1]]
            elif isinstance(owner, dict) and chance.random() < 0.4:
                keys = (*keys[:-1], f"added{step}")
                owner[keys[-1]] = value
            else:
                owner[keys[-1]] = value
            content = edit_yaml(content, {keys: value})
            assert parse_yaml(content.decode()).data == expected
            assert content.startswith(b"# head\n") and content.endswith(b"# tail\n")
