"""What `watch --serve` shows: the site of the last good build, and what the watcher said of the latest."""

import os
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic, errors
from skillc.base.errors import Refusal, SkillcError
from skillc.base.limits import MIB
from skillc.base.paths import is_within
from skillc.base.secrets import mask
from skillc.core.engine.compile import valid_plan
from skillc.core.engine.report import Report
from skillc.core.trees.tree import File
from skillc.core.trees.work import WorkTree
from skillc.explore.site.install import address_of
from skillc.explore.site.pages import UNNAMED, Site, templates
from skillc.explore.site.renames import Renames

_LONGEST_POLL_S = 20
_LONGEST_DELAY_S = 0.1  # that the watcher waits for the preview
_LARGEST_KEPT = 4 * MIB
_MOST_PROBLEMS = 50
_LISTS = {
    "skills": "index.html",
    "packs": "packs.html",
    "categories": "categories.html",
    "plugins": "plugins.html",
}


class Outcome(NamedTuple):
    diagnostics: list[Diagnostic]
    is_refused: bool = False
    failure: str = ""  # an error that has no place

    @classmethod
    def of(cls, result: Report | Exception, strict: bool = False) -> Outcome:
        if isinstance(result, Report):
            return cls(result.diagnostics, result.failed(strict))
        return (
            cls(list(result.diagnostics), True) if isinstance(result, Refusal) else cls([], True, str(result))
        )


class Answer(NamedTuple):
    status: int
    content: bytes = b""
    location: str = ""


class _KeepingTree(WorkTree):
    """Has the text of the last good build, whatever has been saved since."""

    def __init__(self, root: str) -> None:
        super().__init__(root, look=False)
        self._kept: dict[str, bytes] = {}

    def keep(self, files: Iterable[File]) -> None:
        self._kept = {
            f.digest: self.content(f) for f in files if f.size <= _LARGEST_KEPT and not f.is_pointer
        }

    def content(self, file: File) -> bytes:
        return self._kept[file.digest] if file.digest in self._kept else super().content(file)


class Preview:
    """Each page is made when it is asked for. One thread does all the work, so none sees a tree half read."""

    def __init__(self, root: str) -> None:
        self._tree = _KeepingTree(root)  # its own, since the watcher's changes under it
        self._worker, self._news = ThreadPoolExecutor(1), threading.Condition()
        self._loading: Future[None] | None = None
        self._site: Site | None = None
        self._renames = Renames()
        self._build, self._outcome = "", Outcome([])
        self._unshowable: Outcome | None = None  # why a good build has no site

    def show(self, outcome: Outcome) -> None:
        if not outcome.is_refused or self._site is None:
            if self._loading:
                self._loading.cancel()
            self._loading = self._worker.submit(self._load)
            wait([self._loading], _LONGEST_DELAY_S if self._build else None)
        with self._news:
            self._build, self._outcome = os.urandom(6).hex(), outcome
            self._news.notify_all()

    def close(self) -> None:
        self._worker.shutdown(wait=False, cancel_futures=True)

    def build_after(self, seen: str) -> str:
        with self._news:
            self._news.wait_for(lambda: self._build != seen, _LONGEST_POLL_S)
            return self._build

    def answer(self, path: str) -> Answer:
        with self._news:
            self._news.wait_for(lambda: self._build)
            answer = self._worker.submit(self._answer, path, self._build, self._outcome)
        return answer.result()

    def _load(self) -> None:
        try:
            self._tree.refresh()
            library, plan = valid_plan(self._tree, check_hosts=False)
            site = Site(library, plan, address_of(library) or self._tree.root)
            if self._site:
                self._renames.note(self._site.catalog, site.catalog)
            self._tree.keep(site.catalog.every_file())
            self._site, self._unshowable = site, None
        except Exception as error:  # nobody waits for this thread, so the page must say it
            self._unshowable = Outcome.of(error)

    def _answer(self, path: str, build: str, outcome: Outcome) -> Answer:
        site = self._site
        if not outcome.is_refused and self._unshowable:
            outcome = self._unshowable
        if not path or path.endswith("/"):
            path += "index.html"
        if site and path not in site and (moved := self._moved(site, path)):
            return Answer(302, location=f"/{moved}")
        if site is None or path not in site:
            return self._missing(404 if site else 503, path, build, outcome)
        site.problems.clear()
        try:
            content = site.make(path)
        except (SkillcError, OSError) as error:  # a file too large to keep has changed since
            return self._missing(503, path, build, Outcome.of(error))
        outcome = outcome._replace(diagnostics=[*outcome.diagnostics, *site.problems])
        return Answer(
            200, self._with_status(content, path, build, outcome) if path.endswith(".html") else content
        )

    def _moved(self, site: Site, path: str) -> str | None:
        if f"{path}/index.html" in site:
            return f"{path}/"
        folder, _, rest = path.removesuffix("/index.html").partition("/")
        name, _, file = rest.partition("/")
        if not rest:
            return _LISTS.get(folder)
        if folder == "skills" and (successor := self._renames.successor(name, site.catalog)):
            page = site.catalog.cards[successor].url
            same_file = page.removesuffix("index.html") + file
            return same_file if same_file in site else page
        return None

    def _missing(self, status: int, path: str, build: str, outcome: Outcome) -> Answer:
        shared = self._site.shared if self._site else UNNAMED
        context = shared | {"root": "/", "url": path, "status": status}
        page = templates().get_template("missing.html").render(context).encode(errors="replace")
        return Answer(status, self._with_status(page, path, build, outcome))

    def _with_status(self, page: bytes, path: str, build: str, outcome: Outcome) -> bytes:
        folder = self._site.catalog.source_folder(path) if self._site else None
        problems = [one for one in outcome.diagnostics if one.severity != "note"]
        own = [one for one in problems if folder is not None and is_within(one.path, folder)]
        # Old warnings elsewhere in a large library must not bury what matters here.
        first = errors(problems) or own
        others = sorted({*problems} - {*first})
        context = {"outcome": outcome, "first": first, "others": others, "has_site": bool(self._site)}
        status = templates().get_template("preview.html").render(context, build=build, most=_MOST_PROBLEMS)
        return page.replace(b"</body>", f"{mask(status, likely_only=True)}</body>".encode(errors="replace"))
