import http.server
import json
import threading

import pytest

# The cases of RFC 7396, appendix A: original, patch, result.
RFC_CASES = [
    ({"a": "b"}, {"a": "c"}, {"a": "c"}),
    ({"a": "b"}, {"b": "c"}, {"a": "b", "b": "c"}),
    ({"a": "b"}, {"a": None}, {}),
    ({"a": "b", "b": "c"}, {"a": None}, {"b": "c"}),
    ({"a": ["b"]}, {"a": "c"}, {"a": "c"}),
    ({"a": "c"}, {"a": ["b"]}, {"a": ["b"]}),
    ({"a": {"b": "c"}}, {"a": {"b": "d", "c": None}}, {"a": {"b": "d"}}),
    ({"a": [{"b": "c"}]}, {"a": [1]}, {"a": [1]}),
    (["a", "b"], ["c", "d"], ["c", "d"]),
    ({"a": "b"}, ["c"], ["c"]),
    ({"a": "foo"}, None, None),
    ({"a": "foo"}, "bar", "bar"),
    ({"e": None}, {"a": 1}, {"e": None, "a": 1}),
    ([1, 2], {"a": "b", "c": None}, {"a": "b"}),
    ({}, {"a": {"bb": {"ccc": None}}}, {"a": {"bb": {}}}),
]
COUNTER = {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}


def profile(lib, schema, current):
    lib.skill("alpha")
    lib.write("packs/runtime/schema.json", schema)
    lib.write("packs/runtime/start.json", {"n": 0})
    state = {"stateSchema": "packs/runtime/schema.json", "initialState": "packs/runtime/start.json"}
    lib.write("packs/flow.yaml", {"atoms": ["alpha"], "runtimeState": state})
    lib.write("now.json", current)


def apply(lib, patch, *options, code=0):
    return lib.run("state", "apply", "flow", "now.json", "-", "--json", *options, stdin=patch, code=code)


@pytest.mark.parametrize(("original", "patch", "result"), RFC_CASES)
def test_merge_patch(lib, original, patch, result):
    profile(lib, {}, original)
    assert apply(lib, json.dumps(patch)).json == result


def test_a_patch_is_printed_and_on_request_written_and_logged(lib):
    profile(lib, COUNTER, {"n": 1})
    assert lib.run("state", "init", "flow").json == {"n": 0}
    lib.run("state", "validate", "flow", "now.json")
    assert apply(lib, '{"n": 2}').json == {"n": 2} and lib.json("now.json") == {"n": 1}
    for number in (2, 3):
        apply(lib, json.dumps({"n": number}), "--write", "--audit-log", "log.jsonl")
    first, second = map(json.loads, lib.read("log.jsonl").splitlines())
    assert lib.json("now.json") == second["patch"] == {"n": 3}
    assert first["after"] == second["before"] != first["before"]
    apply(lib, "{}", "--audit-log", "now.json", code=2)


@pytest.mark.parametrize(
    ("current", "patch", "code"),
    [
        ({"n": 1}, '{"n": "two"}', "E_STATE"),
        ({"n": 1}, '{"n": null}', "E_STATE"),
        ({"n": "broken"}, '{"n": 2}', "E_STATE"),
        ({"n": 1}, "", "E_STATE"),
        ({"n": 1}, '{"x": 1e999}', "E_STATE"),
        ({"n": 1}, '{"n": 2, "n": 3}', "E_STATE"),
        ({"n": 1}, '{"__proto__": {"admin": true}}', "E_STATE_KEY"),
        ({"n": 1}, '{"list": [{"constructor": null}]}', "E_STATE_KEY"),
        ({"n": 1, "prototype": 1}, '{"n": 2}', "E_STATE_KEY"),
    ],
)
def test_a_refused_patch_changes_nothing(lib, current, patch, code):
    profile(lib, COUNTER, current)
    before = lib.snapshot()
    assert apply(lib, patch, "--write", "--audit-log", "log.jsonl", code=1).codes == [code]
    assert lib.snapshot() == before


def test_a_remote_reference_is_never_fetched(lib):
    asked = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(404)

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        profile(lib, {"$ref": f"http://127.0.0.1:{server.server_port}/schema.json"}, {"n": 1})
        assert apply(lib, "{}", code=1).codes == ["E_STATE_SCHEMA"]
        server.shutdown()
    assert asked == []
