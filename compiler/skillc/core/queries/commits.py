"""The results for the commits that were last looked at. Another commit starts from the nearest of them."""

from functools import cached_property

from skillc.core.queries.files import load_cache, save_cache
from skillc.core.queries.results import Results, remove_unused_files

_NAME = "commits"
_MOST_KEPT = 3

Place = tuple[str, str]  # a commit or tree, and the library's folder in it


class Commits:
    def __init__(self, root: str) -> None:
        self.root = root

    @cached_property
    def known(self) -> dict[Place, Results]:
        """The most recently used is last."""
        found = {
            place: Results(one, self.root) for place, one in (load_cache(self.root, _NAME) or {}).items()
        }
        latest = next(iter(found.values())).latest if found else {}
        for results in found.values():
            results.latest = latest
        return found

    def save(self) -> None:
        if "known" in self.__dict__ and any(results.dirty for results in self.known.values()):
            kept = list(self.known.items())[-_MOST_KEPT:]
            stored = {place: results.stored(self.root, _NAME) for place, results in kept}
            save_cache(self.root, _NAME, stored)
            remove_unused_files(self.root, _NAME, stored.values())
