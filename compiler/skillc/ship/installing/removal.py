"""Removes skill folders that hold nothing but what the lock file lists, which nearly all do.

The general comparison asks Git's rules about every path, and takes several times as long as `rm -r`.
A folder that differs in any way is left to it.
"""

import hashlib
import os
from collections.abc import Mapping, Sequence
from contextlib import suppress

from skillc.base.errors import TreeChanged
from skillc.base.parallel import parallel_map
from skillc.core.engine.journal import Journal
from skillc.core.trees.stat_cache import stamp
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.steps import Step

Stamps = dict[str, int]  # by path, of each file as it was read and of each folder (0), innermost first


def intact_skills(destination: Destination, steps: Sequence[Step]) -> dict[str, Stamps]:
    """Those that the steps remove, and whose copies have no edited or added file."""
    if any(step.after and step.is_plugin for step in steps):
        return {}  # one of its commands may be about to take a skill's folder
    root = destination.root

    def look(step: Step) -> Stamps | None:
        found: Stamps = {}
        for place, entry in destination.copies(step.name, step.before or {}).items():
            listed = {f"{place}/{path}": digest for path, digest in entry["files"].items()}
            try:
                is_link = os.path.islink(f"{root}/{place}")
                is_intact = not is_link and _holds_only(root, place, listed, found)
            except OSError:
                return None
            if not is_intact:
                return None
        return found

    leaving = [step for step in steps if step.before and not step.after and not step.is_plugin]
    looks = parallel_map(look, leaving, 25)
    return {step.name: found for step, found in zip(leaving, looks, strict=True) if found}


def _holds_only(root: str, folder: str, listed: Mapping[str, str], found: Stamps) -> bool:
    with os.scandir(f"{root}/{folder}") as listing:
        entries = list(listing)
    for entry in entries:
        path = f"{folder}/{entry.name}"
        if entry.is_dir(follow_symlinks=False):
            if not _holds_only(root, path, listed, found):
                return False
        elif path in listed and entry.is_file(follow_symlinks=False):
            with open(entry.path, "rb", buffering=0) as stream:
                found[path], digest = stamp(os.lstat(entry.path)), hashlib.sha256()
                while chunk := stream.read(1 << 16):
                    digest.update(chunk)
            if f"sha256:{digest.hexdigest()}" != listed[path]:
                return False
        else:
            return False
    found[folder] = 0
    return bool(entries)


def remove_intact(root: str, skills: Sequence[Stamps], journal: Journal, claimed: bytes) -> None:
    """Hold the destination's lock. After a kill, the journal lets the next run remove emptied folders."""

    def remove(found: Stamps) -> None:
        for path, was in found.items():
            if not was:
                with suppress(OSError):  # something has been put there since
                    os.rmdir(f"{root}/{path}")
            elif stamp(os.lstat(f"{root}/{path}")) == was:
                os.unlink(f"{root}/{path}")
            else:
                raise TreeChanged(path)

    earlier = set(journal.names())
    journal.open([path for found in skills for path, was in found.items() if was], claimed)
    parallel_map(remove, skills, 25)
    journal.close([name for name in journal.names() if name not in earlier])
