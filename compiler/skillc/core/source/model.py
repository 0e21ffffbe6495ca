"""A loaded library. Nothing changes it after `load`; records keep the field names of their files."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.errors import UsageError
from skillc.base.paths import CONTRACT, ENTRY, SOURCE, TAXONOMY, basename, join
from skillc.base.text import did_you_mean
from skillc.core.formats.frontmatter import body_of
from skillc.core.formats.json_edit import Keys
from skillc.core.formats.tools import tool_list
from skillc.core.source.scan import Scan
from skillc.core.trees.tree import File, Tree

Record = dict[str, Any]


class Target(NamedTuple):
    name: str  # plugin, agents or claude
    path: str  # with symlinks resolved
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    listing: str = "flat"
    pinned: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # other targets that resolve to the same folder
    within: str = ""  # for one of several plugins, the selector of its pack or category
    renamed: tuple[tuple[str, str], ...] = ()  # skills that it publishes under another name, with that name
    in_place: bool = False  # its folder is its source, so it is checked and never written


class Settings(NamedTuple):
    data: Record  # skillc.yaml, validated; each package reads its own section
    targets: tuple[Target, ...]
    sources: tuple[str, ...] = (SOURCE,)  # the folders that skills are looked for in

    @property
    def in_place(self) -> bool:
        """Whether the skills ship from where they are written."""
        return "sources" in self.data

    @property
    def taxonomy(self) -> str:
        return basename(TAXONOMY) if self.in_place else TAXONOMY

    @property
    def version(self) -> str:
        return str(self.data.get("version", "0.1.0"))

    @property
    def locale(self) -> str:
        return str(self.data.get("locale", "en"))


class Ref(NamedTuple):
    """Where a link or a named path leads: a file or folder of a skill, which may be its own."""

    skill: str
    path: str
    suffix: str  # its #fragment
    kind: str = "link"  # or, for a path that is no link, its anchor; see `references`
    from_file: bool = True  # and not from the skill's folder


class Content(NamedTuple):
    """A skill for one target: templates rendered, frontmatter repaired, shared files bundled."""

    frontmatter: Record
    files: dict[str, File]  # by path in the skill; `source` says where each comes from
    links: dict[str, dict[str, Ref]]  # file, then destination as written
    features: tuple[str, ...]  # what the body asks of a host; see `documents.FEATURES`
    inputs: tuple[str, ...] = ()  # partials that its templates read
    uses: tuple[str, ...] = ()  # files and folders of its plugin, outside any skill, that it links to

    @property
    def description(self) -> str:
        return str(self.frontmatter["description"]).strip()


class Skill(NamedTuple):
    name: str  # `plugin:name`, where another plugin has a skill of the same name
    kind: str  # atom, category or meta
    folder: str
    entry: str  # the path of its SKILL.md, template or service tree
    description: str
    lines: dict[str, int]  # of each frontmatter key
    contract: Record  # empty if it has none
    sidecar: Record  # its hand-written agents/openai.yaml
    categories: tuple[str, ...]  # the primary one first
    sources: dict[str, str]  # each file in its folder, projected or not, to its real path
    content: Content
    variants: dict[str, Content]  # by target, where templates give one something else
    plugins: tuple[str, ...] = ()  # those that ship it
    internal: bool = False  # for the library's contributors: it is checked, and shipped only if asked for

    def content_for(self, target: str) -> Content:
        return self.variants.get(target, self.content)

    @property
    def frontmatter(self) -> Record:
        return self.content.frontmatter

    @property
    def contract_path(self) -> str:
        return join(self.folder, CONTRACT)

    @property
    def version(self) -> str | None:
        """Its own version, if it states one."""
        return stated_version(self.contract, self.frontmatter)

    @property
    def allowed_tools(self) -> list[str]:
        return tool_list(self.frontmatter.get("allowed-tools"))

    @property
    def manual_only(self) -> bool:
        if self.content.frontmatter.get("disable-model-invocation") is True:
            return True
        return bool(self.sidecar) and self.sidecar.get("policy", {}).get("allow_implicit_invocation") is False


class Category(NamedTuple):
    id: str
    parent: str | None
    data: Record
    children: tuple[str, ...]
    members: tuple[str, ...]  # skill names, primary and secondary

    @property
    def skill_name(self) -> str:
        return f"category-{self.id}"


class Pack(NamedTuple):
    id: str
    path: str
    data: Record
    stages: tuple[tuple[str, ...], ...]
    state_files: dict[str, File]  # `stateSchema` and `initialState`

    @property
    def skill_name(self) -> str:
        return f"pack-{self.id}"

    @property
    def members(self) -> list[str]:
        return [name for stage in self.stages for name in stage]


class Pattern(NamedTuple):
    id: str
    path: str
    data: Record

    @property
    def status(self) -> str:
        return str(self.data.get("status", "active"))


class Component(NamedTuple):
    """What a plugin has besides skills."""

    kind: str  # command, subagent, hook or mcp-server
    name: str
    path: str
    description: str
    data: Record  # its frontmatter, or its entry in a JSON file
    keys: Keys = ()  # where that entry is


class Stated(NamedTuple):
    """A manifest, or a plugin's entry in a marketplace."""

    path: str
    keys: Keys
    data: Record


class Plugin(NamedTuple):
    name: str
    folder: str
    version: str  # the highest that is stated; empty if there is none
    description: str
    manifests: tuple[Stated, ...] = ()  # those that people wrote, and their entries in marketplaces
    version_files: tuple[Stated, ...] = ()  # others that carry the version
    skill_folders: tuple[str, ...] = ()  # each is a skill, or holds some
    components: tuple[Component, ...] = ()

    @property
    def declaring_files(self) -> list[str]:
        return [one.path for one in self.components] + [one.path for one in self.manifests]


class Marketplace(NamedTuple):
    path: str
    data: Record
    folders: tuple[str | None, ...]  # of each entry; None for one that is hosted elsewhere


class Library(NamedTuple):
    """Every mapping is sorted by key. A skill with an error is missing from `skills`."""

    tree: Tree
    settings: Settings
    skills: dict[str, Skill]
    categories: dict[str, Category]
    packs: dict[str, Pack]
    patterns: dict[str, Pattern]
    diagnostics: list[Diagnostic]
    found: Scan = Scan({}, {})  # every source file, those of skills with errors too
    held_back: Mapping[str, Library] = {}  # by target: the library before a canary that leaves it out
    plugins: Mapping[str, Plugin] = {}
    marketplaces: tuple[Marketplace, ...] = ()

    def skill_named(self, name: str) -> Skill | None:
        """By its name, or by `plugin:name`."""
        plugin, _, own = name.rpartition(":")
        found = self.skills.get(name) or self.skills.get(own)
        return found if found and (found.name == name or plugin in found.plugins) else None

    def require_skill(self, name: str) -> Skill:
        """For a name that the user typed."""
        if skill := self.skill_named(name):
            return skill
        if rivals := [one for one in self.skills if one.endswith(f":{name}")]:
            raise UsageError(f'several plugins have a skill "{name}"; name one: {", ".join(rivals)}')
        raise UsageError(f'there is no skill "{name}" in the sources{did_you_mean(name, self.skills)}')

    def version_of(self, skill: Skill) -> str:
        """Its own, or else its plugin's, or else the library's."""
        versions = (self.plugins[name].version for name in skill.plugins)
        return skill.version or next(filter(None, versions), self.settings.version)

    def body(self, skill: Skill) -> str:
        """The Markdown below the frontmatter, after templates."""
        return body_of(self.tree.content(skill.content.files[ENTRY]))

    def lineage(self, category: str) -> list[str]:
        """A category and those above it, nearest first."""
        found = [category]
        while above := self.categories[found[-1]].parent:
            found.append(above)
        return found


def flat_name(name: str) -> str:
    """What `plugin:name` is called where all skills lie side by side."""
    return name.replace(":", "-")


def is_marked_internal(frontmatter: Record) -> bool:
    return (frontmatter.get("metadata") or {}).get("internal") in (True, "true")


def stated_version(contract: Record, frontmatter: Record) -> str | None:
    metadata = frontmatter.get("metadata") or {}
    stated = contract.get("version") or metadata.get("version") or frontmatter.get("version")
    return str(stated) if stated else None


def localised(value: Any, locale: str, fallback: str = "en") -> Any:
    """One locale of a localised value: that locale, its language, the fallback, or else the first."""
    if not isinstance(value, dict):
        return value
    for wanted in (locale, fallback):
        for key in (wanted, *(key for key in value if language(key) == language(wanted))):
            if key in value:
                return value[key]
    return next(iter(value.values()), None)


def language(locale: str) -> str:
    return locale.replace("_", "-").partition("-")[0].lower()
