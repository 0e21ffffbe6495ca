"""Changes many files of one folder in a single step, so that a kill leaves all of the old or all of the new.

The new folder is put together from hard links, beside the old one, and the two are then exchanged.
"""

import ctypes
import os
import shutil
import sys
from collections.abc import Collection, Mapping

from skillc.base.paths import TEMP_PREFIX, ancestors

_WORKING_FOLDER, _EXCHANGE = -100, 2


def swap_folders(
    root: str, spares: Mapping[str, str], staged: Mapping[str, str], gone: Collection[str]
) -> set[str]:
    """Put what is `staged` in place and drop what is `gone`, in each folder that has a spare path.

    Returns the paths that it dealt with. Where the system cannot link or exchange, those are none.
    """
    inside: dict[str, list[str]] = {}
    for path in (*gone, *staged):
        if folder := next((up for up in ancestors(path) if up in spares), None):
            inside.setdefault(folder, []).append(path)
    done = set[str]()
    for folder, paths in inside.items():
        live, spare = f"{root}/{folder}", f"{root}/{spares[folder]}"
        try:
            _link(live, spare)
            for path in paths:
                place = spare + path[len(folder) :]
                if path in staged:
                    if os.path.lexists(place):
                        os.unlink(place)
                    _link(f"{root}/{staged[path]}", place)
                else:
                    _remove(place, spare)
            if _exchange(live, spare):
                done.update(paths)
        except OSError:
            pass  # nothing has changed, and the writer goes on file by file
        finally:
            shutil.rmtree(spare, ignore_errors=True)
    return done


def _link(original: str, copy: str) -> None:
    if os.path.islink(original) or not os.path.isdir(original):
        os.makedirs(os.path.dirname(copy), exist_ok=True)
        os.link(original, copy, follow_symlinks=False)
        return
    os.makedirs(copy)
    for name in os.listdir(original):
        if not name.startswith(TEMP_PREFIX):
            _link(f"{original}/{name}", f"{copy}/{name}")
    shutil.copymode(original, copy)


def _remove(path: str, top: str) -> None:
    os.unlink(path)
    while (path := os.path.dirname(path)) != top and not os.listdir(path):
        os.rmdir(path)


def _exchange(one: str, other: str) -> bool:
    system = None if sys.platform == "win32" else ctypes.CDLL(None)
    first, second = os.fsencode(one), os.fsencode(other)
    if on_linux := getattr(system, "renameat2", None):
        return not on_linux(_WORKING_FOLDER, first, _WORKING_FOLDER, second, _EXCHANGE)
    if on_macos := getattr(system, "renamex_np", None):
        return not on_macos(first, second, _EXCHANGE)
    return False
