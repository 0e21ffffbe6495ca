"""`state init|validate|apply`."""

import json
import os
from typing import BinaryIO

import click

from skillc.base import limits
from skillc.base.state import write_atomically
from skillc.cli.options import common_options, directory_option
from skillc.cli.output import say, say_json
from skillc.core.engine.views import without_skills
from skillc.core.engine.workspace import open_library
from skillc.explore.state.audit import append_entry
from skillc.explore.state.profile import Profile, Value

_pack = click.argument("pack")
_state = click.argument("current", metavar="STATE", type=click.File("rb"))


@click.group()
@directory_option
def state() -> None:
    """Keep a pack's state between stages. A state or patch is a JSON file, or - for standard input."""


@state.command()
@_pack
@common_options
def init(pack: str, as_json: bool) -> None:
    """Print the state that PACK starts from."""
    profile = _profile(pack)
    say_json(profile.validated(profile.initial))


@state.command()
@_pack
@_state
@common_options
def validate(pack: str, current: BinaryIO, as_json: bool) -> None:
    """Check STATE against the schema of PACK."""
    _profile(pack).validated(_value(current))
    if as_json:
        say_json({"ok": True})
    else:
        say("The state is valid.", "green")


@state.command()
@_pack
@_state
@click.argument("patch", type=click.File("rb"))
@click.option("--write", is_flag=True, help="Also replace the file STATE with the new state.")
@click.option(
    "--audit-log",
    "log",
    metavar="FILE",
    type=click.Path(dir_okay=False),
    help="Append the patch, and the digests of both states, as one JSON line.",
)
@common_options
def apply(pack: str, current: BinaryIO, patch: BinaryIO, write: bool, log: str | None, as_json: bool) -> None:
    """Apply the JSON Merge Patch PATCH to STATE, and print the new state.

    Both the current and the new state must be valid. A refused patch changes nothing.
    """
    files = [name for name in (current.name, patch.name) if isinstance(name, str) and os.path.isfile(name)]
    if write and current.name not in files:
        raise click.UsageError("--write needs STATE to be a file.")
    if log and os.path.exists(log) and any(os.path.samefile(log, name) for name in files):
        raise click.UsageError("The audit log must be a file of its own.")
    profile, before, change = _profile(pack), _value(current), _value(patch)
    after = profile.applied(before, change)
    # The log comes first, so that no change goes unrecorded.
    if log:
        append_entry(log, pack, before.data, change.data, after)
    if write:
        text = json.dumps(after, indent=2, ensure_ascii=False) + "\n"
        write_atomically(os.path.realpath(current.name), text.encode(errors="backslashreplace"))
    say_json(after, verbatim=True)


def _profile(pack: str) -> Profile:
    with open_library(".") as work:
        return Profile(without_skills(work), pack)


def _value(stream: BinaryIO) -> Value:
    name = stream.name if isinstance(stream.name, str) else "<stdin>"
    content = stream.read(limits.YAML_BYTES + 1)
    if os.path.isfile(name):
        stream.close()  # Windows cannot replace a file that is open
    return Value(content, name)
