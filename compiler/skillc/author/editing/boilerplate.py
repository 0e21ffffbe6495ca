"""The text of new files, from `templates/`, and the schemas that editors check them against."""

import os
import shlex
from functools import cache
from pathlib import Path
from typing import Any

from skillc.base.paths import STATE
from skillc.base.state import state_folder, write_atomically
from skillc.base.text import for_markdown, for_yaml
from skillc.core.formats.schema import SCHEMA_FOLDER

SCHEMAS = f"{STATE}/schemas"


def render(template: str, **variables: Any) -> str:
    return str(_environment().get_template(f"{template}.j2").render(variables))


def schema_line(path: str, schema: str) -> str:
    """The comment that gives the file at `path` completion in editors with the YAML language server."""
    return f"# yaml-language-server: $schema={'../' * path.count('/')}{SCHEMAS}/{schema}.json"


def install_schemas(root: str) -> None:
    """They refer to each other by file name, so an editor needs no network."""
    folder = state_folder(root, "schemas")
    for name in os.listdir(SCHEMA_FOLDER):
        content, copy = Path(SCHEMA_FOLDER, name).read_bytes(), Path(folder, name)
        if not copy.is_file() or copy.read_bytes() != content:
            write_atomically(str(copy), content)


@cache
def _environment() -> Any:
    from jinja2 import Environment, PackageLoader, StrictUndefined

    environment = Environment(
        loader=PackageLoader("skillc.author.editing"),
        undefined=StrictUndefined,
        keep_trailing_newline=True,
        trim_blocks=True,
    )
    environment.filters.update(yaml=for_yaml, markdown=for_markdown, shell=shlex.quote)
    return environment
