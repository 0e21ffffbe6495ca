import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qs, urlsplit

import pytest

SNAPSHOT = "knowledge/catalog/snapshot/mcp.jsonl"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests.append(urlsplit(self.path))
        answer = self.server.answers.pop(0) if self.server.answers[1:] else self.server.answers[0]
        self.send_response(answer if isinstance(answer, int) else 200)
        self.send_header("Retry-After", "0")
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def registry(lib):
    """A loopback registry that gives its `answers` in turn, and the last one for ever."""
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.url = [], f"http://127.0.0.1:{server.server_port}"
        lib.write("knowledge/catalog/sources.yaml", {"sources": [{"id": "mcp", "endpoint": server.url}]})
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def record(name, version="1.0.0", status="active", latest=False, **fields):
    server = {"name": f"test.acme/{name}", "description": "Forecasts weather.", "version": version, **fields}
    official = {"status": status, "isLatest": latest, "publishedAt": "2026-01-01T00:00:00Z"}
    return {"server": server, "_meta": {"io.modelcontextprotocol.registry/official": official}}


def page(*records, cursor=None):
    return {"servers": list(records), "metadata": {"nextCursor": cursor, "count": len(records)}}


def test_pages_retries_and_versions(lib, registry, entries):
    listed = {"url": f"{registry.url}/listed"}
    registry.answers = [
        page(
            record("a", "1.10.0", repository=listed, remotes=[listed]), record("a", "1.9.0"), cursor="a/b:1&"
        ),
        429,
        page(cursor="two"),
        503,
        500,
        page(record("a", "2.0.0", "deprecated", True), record("a", "3.0.0", "deleted"), cursor="three"),
        page(record("b", status="deprecated"), record("c", status="deleted"), {"server": 3}, cursor=""),
    ]
    assert lib.run("catalog", "collect", "--json").codes == ["W_CATALOG_SKIPPED"]
    assert {request.path for request in registry.requests} == {"/v0.1/servers"}
    queries = [parse_qs(request.query) for request in registry.requests]
    assert [q.get("cursor", [""])[0] for q in queries] == ["", *["a/b:1&"] * 2, *["two"] * 3, "three"]
    assert all(query["limit"] == ["100"] for query in queries)
    a, b, c = (entry for _, entry in sorted(entries("weather").items()))
    assert (a["revision"], a["deprecatedVersions"], a["deletedVersions"]) == ("1.10.0", ["2.0.0"], ["3.0.0"])
    assert [one["status"] for one in (a, b, c)] == ["active", "deprecated", "deleted"]
    assert (a["repository"], a["author"], a["importable"]) == (listed["url"], "test.acme", False)


def test_the_order_of_records_does_not_matter(lib, registry):
    records = [record("b"), record("a", "nightly", latest=True), record("a", "weekly")]
    registry.answers = [page(*records), page(*records[::-1])]
    lib.run("catalog", "collect")
    assert lib.run("catalog", "collect", "--json").json["sources"][0]["status"] == "unchanged"
    assert '"revision":"nightly"' in lib.read(SNAPSHOT)


@pytest.mark.parametrize(
    ("answer", "said", "requests"),
    [
        (page(record("b"), cursor="again"), "twice", 2),
        (429, "HTTP 429", 5),
        (502, "HTTP 502", 5),
        (404, "HTTP 404", 2),
        (302, "never followed", 2),
        (b"<html>", "not a JSON list", 2),
        (b"[" * 100_000, "not a JSON list", 2),
        ({"servers": 3}, "not a JSON list", 2),
    ],
    ids=lambda value: str(value)[:12],
)
def test_a_failure_keeps_the_last_snapshot(lib, registry, answer, said, requests):
    registry.answers = [page(record("a")), page(record("new"), cursor="again"), answer]
    lib.run("catalog", "collect")
    before, registry.requests = lib.read(SNAPSHOT), []
    assert said in lib.run("catalog", "collect", code=1).err
    assert (lib.read(SNAPSHOT), len(registry.requests)) == (before, requests)


def test_endless_empty_pages_end(lib, registry):
    registry.answers = [page(cursor=str(number)) for number in range(200)]
    assert "past the limit" in lib.run("catalog", "collect", code=1).err


def test_odd_records_never_break_the_snapshot(lib, registry):
    odd = [None, 3, "", "\ud800\x1b[2J\u2028", [], {"url": 3}, {"url": "\ud800"}, "9" * 5000]
    fields = ("description", "version", "repository", "status")
    records = [record(f"{field}{n}", **{field: value}) for field in fields for n, value in enumerate(odd)]
    registry.answers = [page(*records, *odd)]
    lib.run("catalog", "collect")
    assert lib.run("catalog", "stats", "--json").json["entries"] >= len(odd)
    assert "\x1b" not in lib.run("catalog", "search", "description3").text
