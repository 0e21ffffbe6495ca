"""One skill's change, from what the lock file has to what is wanted, and the reasons to refuse it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillc.base import limits
from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY
from skillc.core.hosts.capabilities import IMPLICIT, SCRIPTS, infer, unmet
from skillc.core.hosts.table import Host
from skillc.core.source.authority import union, widenings
from skillc.core.source.documents import read_entry
from skillc.core.source.drafts import RESERVED_NAMES
from skillc.core.source.model import Content, Record
from skillc.core.trees.tree import digest_of
from skillc.ship import rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, listing_of
from skillc.ship.carrying import HostFolder
from skillc.ship.choice import with_members
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.installing.destination import Destination, Lock
from skillc.ship.installing.safety import runs_scripts_unasked

ADDED, UPDATED, UNCHANGED, REMOVED = "added", "updated", "unchanged", "removed"

_ALWAYS_STATED = ("executables", "files", "folders", "authority")

# What other tools' manifests call capabilities. Every host reads and writes files.
_CAPABILITIES = {
    "filesystem.read": "",
    "filesystem.write": "",
    "process.run": SCRIPTS,
    "model_implicit_invocation": IMPLICIT,
}


class Step(NamedTuple):
    name: str
    before: Record | None  # its lock entry
    after: Record | None
    bundle: Bundle | None = None
    unasked: bool = False  # new, and brought by an update of its pack or of a skill that needs it

    @property
    def action(self) -> str:
        if not self.before or not self.after:
            return ADDED if self.after else REMOVED
        same = all(
            self.before.get(key) == self.after.get(key) for key in ("digest", "variants", "folders", "source")
        )
        return UNCHANGED if same else UPDATED

    @property
    def is_plugin(self) -> bool:
        return bool((self.after or self.before or {}).get("plugin"))

    @property
    def settings(self) -> list[Record]:
        """For a plugin's hooks and servers: what its user must add to each host's own settings."""
        return list(self.bundle.manifest["settings"]) if self.bundle and self.is_plugin else []

    @property
    def questions(self) -> list[str]:
        """What someone must agree to. Asking for a new skill is agreeing to what it may do."""
        if not self.after or not (self.before or self.unasked):
            return []
        found = [
            one.message for one in widenings((self.before or {}).get("authority"), self.after["authority"])
        ]
        if self.before and runs_scripts_unasked(authority := self.after["authority"]):
            changed = [path for path in self.files["changed"] if path in authority.get("scripts", ())]
            found += [f"changed script, which can run without asking: {path}" for path in changed]
        if self.before and self.before["source"] != self.after["source"]:
            found.append(f"it came from {self.before['source']}, and would come from {self.after['source']}")
        return found

    @property
    def files(self) -> dict[str, list[str]]:
        """How the new version's files differ from the old one's."""
        old, new = (_digests(entry or {}) for entry in (self.before, self.after))
        changed = [path for path in new if path in old and new[path] - old[path] and path != BUNDLE_MANIFEST]
        return {"added": sorted(new.keys() - old), "changed": changed, "removed": sorted(old.keys() - new)}


def started_by_others(steps: Sequence[Step], after: Lock) -> Iterator[str]:
    """A question for each changed script that a skill which needs its skill can run without asking."""
    needs = {name: entry.get("needs", ()) for name, entry in after.items()}
    for step in (step for step in steps if step.action == UPDATED):
        scripts = after[step.name]["authority"].get("scripts", ())
        changed = [path for path in step.files["changed"] if path in scripts]
        for name in (name for name in needs if changed and name != step.name and needs[name]):
            authority = after[name]["authority"]
            in_reach = [*authority.get("scripts", ()), *(f"{step.name}/{path}" for path in scripts)]
            if step.name in with_members([name], needs) and runs_scripts_unasked(
                authority | {"scripts": in_reach}
            ):
                yield from (
                    f"{step.name}: changed script, which {name} can run without asking: {p}" for p in changed
                )


def require_fetched(bundle: Bundle) -> None:
    """Refuse a Git LFS file that cannot be had. `step_to` has read the small files of a commit."""
    for one in (bundle, *bundle.variants.values()):
        for file in one.files.values():
            if file.is_pointer or file.size > limits.MIB:
                next(iter(one.tree.chunks(file)), None)


def _digests(entry: Record) -> dict[str, set[str]]:
    """Each path, to the digests that it has in the skill's copies."""
    found: dict[str, set[str]] = {}
    for listing in (entry, *entry.get("variants", {}).values()):
        for path, digest in listing.get("files", {}).items():
            found.setdefault(path, set()).add(digest)
    return found


def bundle_for(offer: AvailableVersion, folders: Sequence[HostFolder]) -> Bundle:
    """What the first folder gets, with what any other gets instead."""
    if not offer.fitted:
        return offer.bundle()
    first, *others = offer.fitted(folders)
    pairs = zip(folders[1:], others, strict=True)
    return first._replace(variants={to.folder: one for to, one in pairs if one.digest != first.digest})


def _listing(bundle: Bundle) -> Record:
    """Git may commit a file that has CRLF with LF, so the lock file has that digest too."""
    listing, normalised = listing_of(bundle.files), {}
    for path, file in bundle.files.items():
        if file.size <= limits.MIB and not file.is_pointer:
            content = bundle.tree.content(file)
            if b"\r" in content and b"\r\n" in content and b"\0" not in content:
                normalised[path] = digest_of(content.replace(b"\r\n", b"\n"))
    return {"digest": bundle.digest, **listing} | ({"lfDigests": normalised} if normalised else {})


def step_to(
    destination: Destination, offer: AvailableVersion, before: Record | None, hosts: list[Host], asked: Record
) -> Step:
    """`asked` has the entry's `source`, and any `ref`, `path`, `named` and `pinned`."""
    if offer.components:
        folders, bundle = [], offer.components(destination, hosts)
    else:
        folders = destination.folders_for(hosts)
        bundle = bundle_for(offer, destination.host_folders(folders, [host.id for host in hosts]))
    others = [one.authority for one in bundle.variants.values()]
    entry = {
        **asked,
        "commit": offer.commit,
        "scope": offer.scope,
        "version": bundle.version,
        "digest": bundle.digest,
        "requires": bundle.requires,
        "needs": bundle.needs,
        "hosts": sorted(host.id for host in hosts),
        "folders": folders,
        "plugin": bool(offer.components),
        "authority": union([bundle.authority, *others]) if others else bundle.authority,
        **_listing(bundle),
        "variants": {folder: _listing(one) for folder, one in bundle.variants.items()},
    }
    # A commit that leaves a skill alone leaves its entry alone, so the lock file's diff shows what changed.
    same = ("digest", "variants", "source", "ref", "scope")
    if before and all(before.get(key) == (entry.get(key) or None) for key in same):
        entry["commit"] = before.get("commit")
    kept = {key: value for key, value in entry.items() if value or key in _ALWAYS_STATED}
    return Step(bundle.name, before, kept, bundle)


def objections(destination: Destination, step: Step) -> Iterator[Diagnostic]:
    bundle, before, after = step.bundle, step.before or {}, step.after
    if bundle is None or after is None:
        return
    yield from (warning for one in (bundle, *bundle.variants.values()) for warning in one.warnings)
    if step.name in RESERVED_NAMES:
        yield rules.RESERVED_NAME.at("", f'Claude Code keeps the name "{step.name}" for itself')
    release = ("source", "scope", "version")
    same_release = "scope" in after and all(before.get(key) == after[key] for key in release)
    if same_release and before["digest"] != after["digest"]:
        yield rules.REGISTRY.at("", f"{step.name} {bundle.version} has changed since it was installed")
    stated = bundle.manifest.get("required_capabilities", ())
    if required := tuple(filter(None, (_CAPABILITIES.get(name, name) for name in stated))):
        features = bundle.tree.parsed(bundle.files[ENTRY], read_entry)[0][4]
        needs = infer(Content(bundle.frontmatter, bundle.files, {}, features))._replace(required=required)
        for host in (destination.hosts[name] for name in after["hosts"] if name in destination.hosts):
            for capability, answer in unmet(host, needs).items():
                message = f"{step.name} requires {capability}, and in {host.label} {answer.note}"
                yield rules.HOST_LACKS.at("", message)
