"""Where on the site each link in a Markdown file leads."""

from skillc.base.paths import ENTRY, join
from skillc.core.formats.markdown import split_destination
from skillc.core.formats.named_paths import PLAIN, SKILL, split_anchor
from skillc.core.source.references import LINK, Reference
from skillc.explore.site.catalog import Catalog, folder_anchor, plugin_key
from skillc.explore.site.files import LARGEST_COPY, LARGEST_TEXT, PICTURES, suffix_of, svg_url
from skillc.explore.site.markup import ANCHOR, Destination

_ROOT = "../../"  # from the page of a skill, a plugin, or a file of either


class Links:
    def __init__(self, catalog: Catalog, owner: str, path: str) -> None:
        """For the file at `path` in a skill or plugin."""
        self.catalog, self.owner, self.path = catalog, owner, path
        self.room = LARGEST_COPY  # for pictures that are written into the page
        self.refs = catalog.skills[owner].content.links.get(path, {}) if owner in catalog.skills else {}
        self.by_target = {split_destination(written)[0]: ref for written, ref in self.refs.items()}

    def locate(self, destination: str, is_picture: bool) -> Destination:
        target, suffix = split_destination(destination)
        if not (found := self._resolve(target)):
            return Destination(problem=f"{target} does not exist.")
        owner, path = found
        if not (url := self._url(owner, path, suffix.partition("#")[2].lower())):
            return Destination(problem=f"{target} is in the repository, but not on this site.")
        is_file = path in self.catalog.files.get(owner, ())
        return Destination(url, self.picture(owner, path) if is_picture and is_file else "")

    def named(self, code: str) -> str:
        """The page of the file that a code span names, if it names one."""
        if (ref := self.refs.get(code)) and ref.kind != LINK:
            return self._url(ref.skill, ref.path, "")
        anchor, path = split_anchor(code)
        is_own = anchor in (PLAIN, SKILL) and "/" in code and path in self.catalog.files[self.owner]
        return self._url(self.owner, path, "") if is_own else ""

    def picture(self, owner: str, path: str) -> str:
        catalog, file = self.catalog, self.catalog.files[owner][path]
        if suffix_of(path) in PICTURES and (url := catalog.copy_url(owner, path)):
            return _ROOT + url
        if (
            suffix_of(path) == ".svg"
            and catalog.is_readable(file)
            and file.size <= min(self.room, LARGEST_TEXT)
        ):
            self.room -= file.size
            return svg_url(catalog.library.tree.content(file).decode("utf-8-sig", "replace"))
        return ""

    def _url(self, owner: str, path: str, fragment: str) -> str:
        catalog = self.catalog
        if owner not in catalog.cards:
            return ""
        files, page = catalog.files.get(owner, {}), _ROOT + catalog.cards[owner].url
        if path in files:
            return _ROOT + catalog.file_url(owner, path) + (f"#{ANCHOR}{fragment}" if fragment else "")
        if path in catalog.kept_back.get(owner, ()):
            return ""
        if (owner, ENTRY) == (self.owner, self.path):
            return f"#{folder_anchor(path, files)}"
        return f"{page}#{folder_anchor(path, files)}" if files and path else page

    def _resolve(self, target: str) -> tuple[str, str] | None:
        """The skill or plugin that has a file or folder, and the path in it; or no owner, if none has."""
        if ref := self.by_target.get(target):
            return ref.skill, ref.path
        # The build has not followed a link that starts with a variable, nor those of a plugin's own files.
        catalog, (anchor, path) = self.catalog, split_anchor(target)
        reference = Reference(target, LINK if anchor == PLAIN else anchor, path, "", 0)
        skill = catalog.skills.get(self.owner)
        origin = join(skill.folder, self.path) if skill else self.path
        found = None if path.startswith("/") else catalog.resolver.resolve(reference, self.owner, origin)
        if found is None:
            return None
        if found.skill in catalog.skills:
            return str(found.skill), found.path
        keys = (plugin_key(name) for name in catalog.plugins)
        return next((key for key in keys if found.path in catalog.files[key]), ""), found.path
