"""Asks before a command goes to a remote that the user did not name."""

import sys
from collections.abc import Callable
from functools import cache

import click


def remote_consent(yes: bool, as_json: bool) -> Callable[[str], bool]:
    """Each remote is asked about once. With nobody to ask, the answer is `yes`."""

    @cache
    def consent(url: str) -> bool:
        if yes or as_json or not sys.stdin.isatty():
            return yes
        return click.confirm(f"The source refers to {url!r}, which you did not name. Fetch it?", err=True)

    return consent
