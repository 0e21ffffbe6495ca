"""Runs the program that skillc.yaml names, with an argument list and no shell."""

import subprocess

from skillc.base.errors import UsageError


def run_backend(arguments: list[str], folder: str, *, capture: bool) -> tuple[int, str, str]:
    """Its exit status, and with `capture` its output and errors."""
    try:
        done = subprocess.run(arguments, cwd=folder, capture_output=capture, check=False)
    except (OSError, ValueError) as error:
        hint = "; write `service.backend` as a list, one argument an item" if " " in arguments[0] else ""
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f'cannot run the backend "{arguments[0]}": {reason}{hint}') from None
    out, err = ((stream or b"").decode(errors="replace") for stream in (done.stdout, done.stderr))
    return done.returncode, out, err
