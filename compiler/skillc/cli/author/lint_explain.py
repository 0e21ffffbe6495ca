"""`explain`, and the whole registry of rules. It is here because only the CLI may import every package."""

import importlib
from typing import Any

import click

import skillc
from skillc.base.diagnostics import RULES, Rule
from skillc.base.errors import UsageError
from skillc.base.text import did_you_mean
from skillc.cli.options import common_options
from skillc.cli.output import say, say_json, say_table


def all_rules() -> dict[str, Rule]:
    """Every package's rules, by code."""
    from pathlib import Path

    package = Path(skillc.__file__).parent
    for file in sorted(package.rglob("rules.py")):
        importlib.import_module(".".join(file.relative_to(package.parent).with_suffix("").parts))
    return dict(sorted(RULES.items()))


@click.command()
@click.argument("code", required=False)
@common_options
def explain(code: str | None, as_json: bool) -> None:
    """Say what a diagnostic code of any command means, and how to fix it. With no CODE, list them all."""
    from skillc.evaluate.lint.fixes import FIXABLE

    rules = all_rules()
    records: list[dict[str, Any]] = [
        {"code": rule.code, "summary": rule.summary, "fix": rule.fix}
        | {"severity": rule.severity, "fixable": rule.code in FIXABLE}
        for rule in ([_named(code, rules)] if code else rules.values())
    ]
    if as_json:
        say_json({"ok": True} | (records[0] if code else {"rules": records}))
    elif code:
        record = records[0]
        say(f"{record['code']} ({record['severity']})", bold=True)
        say(f"{record['summary']}\nfix: {record['fix']}")
        if record["fixable"] and "--fix" not in record["fix"]:
            say("`skillc lint --fix` repairs the cases that have one meaning.")
    else:
        say_table(("Code", "Meaning"), ((record["code"], record["summary"]) for record in records))


def _named(typed: str, rules: dict[str, Rule]) -> Rule:
    code = typed.strip().rstrip(":").upper().replace("-", "_")
    for spelling in (code, f"E_{code}", f"W_{code}"):
        if spelling in rules:
            return rules[spelling]
    raise UsageError(f'there is no rule "{typed}"{did_you_mean(code, rules)}; `skillc explain` lists them')
