"""A bundle: one skill that works alone, with a manifest of its files."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import SIDECAR
from skillc.core.source.authority import authority_from, union
from skillc.core.source.model import Record
from skillc.core.source.records import record_reader
from skillc.core.trees.tree import File, Tree
from skillc.ship import records

BUNDLE_MANIFEST = "assets/manifest.json"

_DECLARED = {"permissions": "permissions", "sideEffects": "side_effects"}  # a contract's key, a manifest's


class Bundle(NamedTuple):
    manifest: Record
    digest: str  # of the manifest, and so of every file
    files: dict[str, File]  # with the manifest, unless the skill has a file of its own at that path
    frontmatter: Record
    tree: Tree  # holds the files that have no content
    warnings: tuple[Diagnostic, ...] = ()
    variants: Mapping[str, Bundle] = {}  # by host folder, where one gets other files
    plugin_authority: Record | None = None  # for a plugin's components, which have no SKILL.md
    findings: Sequence[Diagnostic] = ()  # of the safety checks, in the files that an install would write

    @property
    def name(self) -> str:
        return str(self.manifest["name"])

    @property
    def version(self) -> str:
        return str(self.manifest.get("version", "0.0.0"))

    @property
    def description(self) -> str:
        return str(self.frontmatter["description"]).strip()

    @property
    def requires(self) -> list[str]:
        return list(self.manifest.get("requires", ()))

    @property
    def needs(self) -> list[str]:
        """The skills whose files it names, which must lie beside it."""
        return sorted(
            {name for one in (self, *self.variants.values()) for name in one.manifest.get("needs", ())}
        )

    @property
    def sidecar(self) -> Record:
        file = self.files.get(SIDECAR)
        return (file and self.tree.parsed(file, record_reader("sidecar"))[0]) or {}

    @property
    def authority(self) -> Record:
        """Computed from the files. Only what a contract declares is taken from the manifest."""
        if self.plugin_authority is not None:
            return self.plugin_authority
        declared = {key: self.manifest[field] for key, field in _DECLARED.items() if field in self.manifest}
        return authority_from(self.frontmatter, self.files, self.tree.content, declared, self.sidecar)

    def contents(self) -> dict[str, tuple[bytes, bool]]:
        """Each file's bytes, and whether it is executable."""
        return {path: (self.tree.content(file), file.executable) for path, file in self.files.items()}


def seal(facts: Record, files: Mapping[str, File], frontmatter: Record, tree: Tree) -> Bundle:
    """Give files their manifest. `facts` has the name, the version and whatever else it is to say."""
    stored = {path: tree.checked_out(file) for path, file in sorted(files.items())}
    manifest = {"manifestVersion": 1, "algorithm": "sha256", **facts, **listing_of(stored)}
    rendered = records.render(manifest)
    return Bundle(manifest, rendered.digest, {BUNDLE_MANIFEST: rendered, **stored}, frontmatter, tree)


def declarations(contracts: Sequence[Record]) -> Record:
    """What a manifest repeats of contracts, since they are not shipped."""
    declared = union({key: one[key] for key in _DECLARED if key in one} for one in contracts)
    required = {each for one in contracts for each in one.get("capabilities", {}).get("required", ())}
    fields = {field: declared[key] for key, field in _DECLARED.items() if key in declared}
    return {"required_capabilities": sorted(required), **fields}


def listing_of(files: Mapping[str, File]) -> Record:
    """How a manifest or a lock file states some files."""
    paths = sorted(files)
    return {
        "files": {path: files[path].digest for path in paths},
        "executables": [path for path in paths if files[path].executable],
    }


def is_manifest(tree: Tree, file: File) -> bool:
    """A web app keeps a manifest at the same path."""
    return file.size < 1 << 27 and b'"manifestVersion"' in tree.content(file)
