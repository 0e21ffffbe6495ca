"""Runs the program that skillc.yaml names, with an argument list and no shell."""

import subprocess
from typing import Any

from skillc.base.errors import Refusal, UsageError
from skillc.core.service import rules
from skillc.core.service.model import HIGH_RISK


def backend_arguments(settings: dict[str, Any], risk: str, call: list[str], *, confirmed: bool) -> list[str]:
    confirmation = settings.get("confirmed", []) if risk == HIGH_RISK and confirmed else []
    return [*settings.get("backend", ()), *call, *confirmation]


def run_action(
    name: str,
    settings: dict[str, Any],
    risk: str,
    call: list[str],
    folder: str,
    *,
    confirmed: bool,
    capture: bool,
) -> tuple[int, str, str]:
    """The backend's exit status, and with `capture` its output and errors."""
    if risk == HIGH_RISK and not confirmed:
        raise Refusal(rules.UNCONFIRMED.at("", f"{name} is a high-risk action and needs --yes"))
    if "backend" not in settings:
        raise UsageError("no backend is set; add `service: {backend: [PROGRAM, ARGUMENT]}` to skillc.yaml")
    arguments = backend_arguments(settings, risk, call, confirmed=confirmed)
    try:
        done = subprocess.run(arguments, cwd=folder, capture_output=capture, check=False)
    except (OSError, ValueError) as error:
        hint = "; write `service.backend` as a list, one argument an item" if " " in arguments[0] else ""
        reason = getattr(error, "strerror", None) or error
        raise UsageError(f'cannot run the backend "{arguments[0]}": {reason}{hint}') from None
    out, err = ((stream or b"").decode(errors="replace") for stream in (done.stdout, done.stderr))
    return done.returncode, out, err
