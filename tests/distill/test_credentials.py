"""A password of plain letters is known by where a trace uses it."""

import json

import pytest

from skillc.author.distill.credentials import Credentials
from skillc.author.distill.traces.model import Call, Transcript


def found_in(given, text):
    return Credentials([Transcript("", [Call("bash", given)])]).within(text)


@pytest.mark.parametrize(
    "given",
    [
        "vault kv put billing pass=marzipan",
        "vault kv put billing db=marzipan",
        "mysql -uroot -pmarzipan billing",
        "PGPASSWORD='marzipan' psql",
        "deploy --api-key marzipan",
        "sshpass -p marzipan ssh db",
        "curl -u admin:marzipan localhost",
        "psql postgres://admin:marzipan@db/billing",
        "echo marzipan | docker login --password-stdin",
        "ALTER USER app IDENTIFIED BY 'marzipan'",
        '{"clientSecret": "marzipan"}',
        "The password for the database is marzipan.",
        {"login": {"password": "marzipan"}},
        {"command": ["redis-cli", "-a", "marzipan"]},
    ],
)
def test_where_a_credential_is_used(given):
    assert found_in(given, "Store Marzipan in the billing vault") == ["Marzipan"]


@pytest.mark.parametrize(
    "text", ["mkdir -p reports", "The token is expired", "token = parse(line)", "bypass=cache", "token: str"]
)
def test_other_words_are_left(text):
    assert not found_in(text, text)


def test_it_reaches_no_brief_candidate_or_report(lib, tmp_path):
    commands = {
        "mysql -uroot -pswordfish billing": "Connect to billing as swordfish allows",
        "vault kv put billing pass=tigerlily": "Store tigerlily in the billing vault",
    }
    messages = [{"role": "user", "content": "Rotate the database, and login with swordfish"}]
    for command, description in commands.items():
        arguments = json.dumps({"command": command, "description": description})
        call = {"id": command, "function": {"name": "bash", "arguments": arguments}}
        messages.append({"role": "assistant", "content": f"Now I run {command}", "tool_calls": [call]})
        messages.append({"role": "tool", "tool_call_id": command, "content": "new secret is moonbeam"})
    messages.append({"role": "assistant", "content": "We now use moonbeam"})
    runs = [{"family": "rotate", "trial": n, "reward": 1, "messages": messages} for n in range(3)]
    (path := tmp_path / "runs.json").write_text(json.dumps(runs))
    shown = lib.run("distill", path, "--brief").out + lib.run("distill", path).out
    shown += lib.read("knowledge/distill/candidates/rotate/SKILL.md")
    assert "Store in the billing vault" in shown and "kv put" not in shown
    for secret in ("swordfish", "tigerlily", "moonbeam"):
        assert secret not in shown
        entry = f"---\nname: rotate\ndescription: Rotates a login.\n---\n1. Unlock the vault by {secret}.\n"
        lib.write("skillc.yaml", {"harnesses": {"mock": {"replies": [{"write": {"SKILL.md": entry}}]}}})
        assert "FAIL redaction" in lib.run("distill", path, "--harness", "mock", code=1).out
