import copy
import json
import random
import shutil
import sys
from pathlib import Path

import pytest

from skillc.base.errors import Refusal
from skillc.core.formats.frontmatter import read_frontmatter
from skillc.core.formats.yaml import parse_yaml
from skillc.core.service.importing import service_skills
from skillc.core.service.manifest import load_service
from skillc.core.service.pages import entry_page, reference_page
from skillc.core.trees.tree import digest_of

EXAMPLE = Path(__file__).parents[2] / "docs/examples/service"
MANIFEST = "skill-src/shop/skill.service.yaml"
REFERENCE = "skills/shop/references/service-commands.md"
RECORDER = "import json, sys; open('called', 'w').write(json.dumps(sys.argv[1:])); print('done')"


@pytest.fixture
def shop(lib):
    shutil.copytree(EXAMPLE, lib.root, dirs_exist_ok=True)
    backend = {"backend": [sys.executable, "-c", RECORDER], "confirmed": ["--sure"]}
    lib.write("skillc.yaml", {"service": backend | {"tables": {"order_notes": "d2"}}})
    return lib


def with_action(action, name="go", **top):
    return {
        "service": "shop",
        **top,
        "resources": {"order": {"datasetCode": "d1", "actions": {name: action}}},
    }


def call(lib, *words):
    return lib.run("service", "run", "--dry-run", "--json", "shop", *words).json["arguments"]


def params(arguments):
    return json.loads(arguments[arguments.index("--params") + 1])


def test_the_example_resolves_as_documented(lib):
    shutil.copytree(EXAMPLE, lib.root, dirs_exist_ok=True)
    printed = lib.run("service", "run", "shop", "order", "list", "--state", "open", "--dry-run").out
    assert (
        printed
        == """echo data filter --code d1 --params '{"where":{"state":{"$eq":"open"}},"pageSize":50}'\n"""
    )


def test_build_generates_the_entry_and_reference_and_follows_edits(shop):
    shop.run("build")
    assert "`--yes` only after they confirm" in shop.read("skills/shop/SKILL.md")
    assert "| `--owner-id` | number | no | `where.owner_id.$eq` |" in shop.read(REFERENCE)
    assert shop.read("skills/shop/skill.service.yaml") == shop.read(MANIFEST)
    shop.write(MANIFEST, with_action(None))
    shop.run("check", code=1)
    shop.run("build")
    assert "--yes" not in shop.read("skills/shop/SKILL.md")


def test_hand_written_files_are_never_replaced(shop):
    shop.skill("shop", body="Mine. See [the commands](references/service-commands.md).\n")
    assert shop.run("build", "--json", "--strict").codes == []
    assert shop.read("skills/shop/SKILL.md") == shop.read("skill-src/shop/SKILL.md")
    assert "go on only if they agree" in shop.read(REFERENCE)
    shop.write("skill-src/shop/references/service-commands.md", "Mine too.\n")
    assert shop.run("build", "--json", code=1).codes == ["E_SERVICE"]


def test_discovery_gives_the_source_and_digest(shop):
    shop.write("skill-src/broken/SKILL.md", "no frontmatter")
    (listed,) = shop.run("service", "list", "--json").json["services"]
    assert (listed["source"], listed["digest"]) == (MANIFEST, digest_of((shop / MANIFEST).read_bytes()))
    shown = shop.run("service", "show", "shop", "order", "note", "--json").json
    assert [command["usage"] for command in shown["commands"]] == ["shop order note list <order>"]
    assert 'did you mean "shop"' in shop.run("service", "show", "shoe", code=2).err


def test_a_code_used_twice_stops_the_build_and_the_run(shop):
    shop.write("skill-src/store/skill.service.json", with_action(None))
    assert shop.run("service", "run", "shop", "order", "list", "--json", code=1).codes == ["E_DUPLICATE_ID"]
    assert shop.run("build", "--json", code=1).codes == ["E_DUPLICATE_ID"]


@pytest.mark.parametrize("text", ["$(touch made); `touch made` \"'", "--yes", "-Cnowhere", "已付"])
def test_values_reach_the_backend_as_data(shop, text):
    assert shop.run("service", "run", "shop", "order", "list", "--state", text).out == "done\n"
    assert params(shop.json("called"))["where"] == {"state": {"$eq": text}}
    assert not (shop / "made").exists()


def test_high_risk_needs_yes_and_a_dry_run_runs_nothing(shop):
    words = ("service", "run", "shop", "order", "remove", "7", "--json")
    assert shop.run(*words, code=1).codes == ["E_UNCONFIRMED"]
    shop.run(*words, "--yes", "--dry-run")
    assert not (shop / "called").exists()
    assert shop.run(*words, "--yes", "-C", shop.root, cwd="/").json["stdout"] == "done\n"
    assert shop.json("called") == [
        "data",
        "delete",
        "--code",
        "d1",
        "--params",
        '{"id":7,"pageSize":50}',
        "--sure",
    ]


def test_a_backend_that_fails_or_is_missing(shop):
    words = ("service", "run", "shop", "order", "list", "--json")
    shop.write("skillc.yaml", {"service": {"backend": ["sh", "-c", "exit 3"]}})
    assert shop.run(*words, code=1).json["exitCode"] == 3
    shop.write("skillc.yaml", "service:\n  backend: sh -c true\n")
    assert "as a list" in shop.run(*words, code=2).err
    shop.remove("skillc.yaml")
    assert "no backend is set" in shop.run(*words, code=2).err


def test_an_installed_skill_runs_from_its_manifest(shop, tmp_path):
    words = ("shop", "order", "close", "3", "--dry-run")
    printed = shop.run("service", "run", "--manifest", shop / MANIFEST, *words, cwd=tmp_path).out
    assert printed == """data update --code d1 --params '{"id":3,"state":"closed","pageSize":50}'\n"""


@pytest.mark.parametrize(
    ("words", "said"),
    [
        ("list --stat x", "Did you mean '--state'"),
        ("list --owner-id nan", "--owner-id must be a number"),
        ("list --owner-id 1e999", "--owner-id must be a number"),
        ("list --state a --state b", "given twice"),
        ("list extra", 'Unexpected argument "extra"'),
        ("close", "needs <id>"),
        ("lst", 'did you mean "order list"'),
    ],
)
def test_wrong_input_runs_nothing(shop, words, said):
    assert said in shop.run("service", "run", "shop", "order", *words.split(), code=2).err
    assert not (shop / "called").exists()


def test_a_nested_table_does_not_fall_back_to_the_outer_dataset(shop):
    assert "d2" in call(shop, "order", "note", "list", "1")
    shop.remove("skillc.yaml")
    refused = shop.run("service", "run", "shop", "order", "note", "list", "1", "--json", code=1)
    assert refused.codes == ["E_UNRESOLVED_TABLE"]


def test_maps_types_and_inherited_defaults(lib):
    action = {
        "args": ["id", {"name": "note", "required": False}],
        "flags": {"urgent": {"type": "boolean"}, "tags": {"type": "csv"}, "size": {"to": "pageSize"}},
        "params": {"where": {"kind": "a"}, "page": 2},
        "mapTo": {"args.id": {"target": "where.id", "operator": "$eq", "transform": "integer"}},
        "map": {"size": {"transform": "number"}, "ctx.userId": "where.owner", "extra": {"transform": "json"}},
    }
    lib.write(MANIFEST, with_action(action, defaults={"where": {"live": True}, "page": 1, "pageSize": 5}))
    typed = ["9007199254740993", "--tags", "a, b", "--size", "7", "--extra", "[1]", "--urgent"]
    assert "--context userId" in lib.run("service", "run", "shop", "order", "go", *typed, code=2).err
    assert params(call(lib, "order", "go", *typed, "--context", "userId=u1")) == {
        "where": {"id": {"$eq": 9007199254740993}, "owner": "u1", "live": True, "kind": "a"},
        "urgent": True,
        "tags": ["a", "b"],
        "pageSize": 7,
        "extra": [1],
        "page": 2,
    }


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", "--appcode app-1 --env test"),
        ("--env live", "--appcode app-1 --env live"),
        ("--app back", "--appcode app-2 --env live"),
        ("--app Other", "--app Other --env test"),
        ("--appcode app-9 --env dev", "--appcode app-9 --env dev"),
    ],
)
def test_explicit_options_beat_the_manifest(lib, options, expected):
    apps = {"front": {"appcode": "app-1", "env": "test"}, "back": {"appcode": "app-2", "env": "live"}}
    lib.write(MANIFEST, with_action({"appRef": "front"}, appBindings=apps))
    assert call(lib, "order", "go", *options.split())[6:] == expected.split()


def test_the_flat_form(lib):
    commands = [
        {"path": "order list", "target": {"kind": "data", "command": "filter", "datasetCode": "d1"}},
        {"path": "order total", "target": {"kind": "sql", "command": "exec", "sqlCode": "q1"}},
        {"path": "ship", "action": "bff.exec", "functionName": "shipOrder"},
    ]
    lib.write("skill-src/shop/skill.service.json", {"service": {"code": "shop"}, "commands": commands})
    assert [" ".join(call(lib, *command["path"].split())[:4]) for command in commands] == [
        "data filter --code d1",
        "sql exec --sqlcode q1",
        "bff exec --name shipOrder",
    ]


@pytest.mark.parametrize(
    ("action", "risk"),
    [
        ({}, "read"),
        ({"action": "getOne"}, "read"),
        ({"action": "create"}, "write"),
        ({"action": "sql.exec", "sqlCode": "q"}, "write"),
        ({"command": "archive"}, "write"),
        ({"action": "delete"}, "high-risk-write"),
        ({"command": "batchDelete"}, "high-risk-write"),
        ({"action": "delete", "risk": "write"}, "write"),
    ],
)
def test_default_risk(action, risk):
    assert load_service(json.dumps(with_action(action)).encode())["commands"][0]["risk"] == risk


@pytest.mark.parametrize(
    ("action", "said"),
    [
        ({"action": "sql.exec"}, "needs `sqlCode`"),
        ({"functionName": "f"}, "needs `action: bff.exec`"),
        ({"action": "delete", "command": "filter"}, "says one thing"),
        ({"action": "delete", "risk": "read"}, "cannot be `read`"),
        ({"appRef": "nope"}, 'no alias "nope"'),
        ({"flags": {"yes": None}}, "--yes is an option"),
        ({"flags": {"ownerId": None, "owner-id": None}}, "declared twice"),
        ({"map": {"args.id": "id"}}, 'no argument "id"'),
        ({"map": {"const.x": "x"}}, "needs a `value`"),
        ({"datasetCode": "--all"}, "does not start with a hyphen"),
        ({"flgs": {}}, 'did you mean "flags"'),
    ],
)
def test_mistakes_are_placed(action, said):
    with pytest.raises(Refusal) as refusal:
        load_service(json.dumps(with_action(action), indent=1).encode(), "m.json")
    (found,) = refusal.value.diagnostics
    assert said in found.message
    assert found.path == "m.json" and found.line >= 7


def test_prose_stays_text():
    prose = "a --- b\n---\nname: x | !`id` [l](x.md) <b>"
    service = load_service(json.dumps(with_action({"description": prose}, description=prose * 99)).encode())
    page = entry_page(service, "shop", "skill.service.json")
    frontmatter = read_frontmatter(page.encode())
    assert frontmatter.repaired is None and len(frontmatter.data["description"]) <= 1024
    assert "!`" not in page.split("\n---\n")[1] + reference_page(service)


def test_import_takes_a_manifest_or_a_registry():
    one, other = with_action(None), with_action(None) | {"service": "crm"}
    content = (EXAMPLE / MANIFEST).read_bytes()
    assert service_skills(content, "x.yml") == {"shop": {"skill.service.yaml": content}}
    for registry in (
        {"services": [one, {"manifest": other}]},
        {"services": {"a": {"manifest": one}, "b": other}},
    ):
        skills = service_skills(json.dumps(registry).encode(), "service.json")
        assert [json.loads(files["skill.service.json"]) for files in skills.values()] == [one, other]
    for bad in ({"services": [one, one]}, {"services": [one, {"service": "x"}]}, {"name": "x"}, [3]):
        with pytest.raises(Refusal):
            service_skills(json.dumps(bad).encode(), "service.json")


def test_fuzzed_manifests_load_or_are_refused():
    rng, original = random.Random(1), parse_yaml((EXAMPLE / MANIFEST).read_text()).data
    loaded = 0
    for _ in range(300):
        holder = data = copy.deepcopy(original)
        while True:
            key = rng.choice(list(holder) if isinstance(holder, dict) else range(len(holder)))
            if not isinstance(holder[key], dict | list) or rng.random() < 0.15:
                break
            holder = holder[key]
        holder[key] = rng.choice([None, "", "x", "a.b", 3, True, [], {}, [None], {"x": None}, ["x", "x"]])
        try:
            loaded += bool(reference_page(load_service(json.dumps(data).encode())))
        except Refusal as refusal:
            assert refusal.diagnostics
    assert 30 < loaded < 270


def test_the_import_command_takes_a_registry(lib, tmp_path):
    services = [{"manifest": with_action(None) | {"service": code}} for code in ("shop", "crm")]
    (tmp_path / "service.json").write_text(json.dumps({"services": services}))
    lib.run("import", tmp_path / "service.json")
    lib.run("build")
    assert "skillc service run crm order go" in lib.read("skills/crm/references/service-commands.md")
    assert call(lib, "order", "go")[:4] == ["data", "filter", "--code", "d1"]
