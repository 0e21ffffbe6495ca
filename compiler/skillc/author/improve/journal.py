"""What an unfinished `improve` has done and paid for, so that the same command resumes it."""

import json
from contextlib import suppress
from pathlib import Path

from skillc.base.errors import Refusal
from skillc.base.state import write_atomically
from skillc.core.source.model import Record
from skillc.evaluate.harness.runs import RUNS, Run, digest_of_data


class Journal:
    """With no `path` it is kept in memory. One that was saved under another `key` is not resumed."""

    def __init__(self, root: str, path: Path | None = None, key: str = "") -> None:
        self._root, self._path = root, path
        self.data: Record = {"key": key, "rounds": [], "edit": None, "runs": {}, "usd": None, "tokens": None}
        with suppress(OSError, ValueError):
            match json.loads(path.read_bytes()) if path else None:
                case {"data": {"key": saved} as data, "digest": digest}:
                    if saved == key and digest == digest_of_data(data):
                        self.data = data

    def save(self) -> None:
        if self._path:
            saved = {"data": self.data, "digest": digest_of_data(self.data)}
            write_atomically(str(self._path), json.dumps(saved).encode())

    def finished_run(self, key: str) -> Run | None:
        with suppress(KeyError, OSError, Refusal):
            run = Run(Path(self._root, RUNS, self.data["runs"][key]))
            return None if run.contents.problems else run
        return None

    def keep_run(self, key: str, run: Run) -> None:
        self.data["runs"][key] = run.id
        for trace in run.traces:
            used = trace["usage"]
            self.spend(used["costUsd"], used["inputTokens"], used["outputTokens"])
        self.save()

    def spend(self, usd: float | None, *tokens: float | None) -> None:
        """What no host has reported stays None."""
        for unit, amount in (("usd", usd), *(("tokens", number) for number in tokens)):
            if amount is not None:
                self.data[unit] = (self.data[unit] or 0) + amount
