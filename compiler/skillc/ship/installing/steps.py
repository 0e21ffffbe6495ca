"""One skill's change, from what the lock file has to what is wanted, and the reasons to refuse it."""

from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import ENTRY
from skillc.core.hosts.capabilities import infer, unmet
from skillc.core.hosts.table import Host
from skillc.core.source.authority import widenings
from skillc.core.source.documents import read_entry
from skillc.core.source.drafts import RESERVED_NAMES
from skillc.core.source.model import Content, Record
from skillc.ship import rules
from skillc.ship.bundle import BUNDLE_MANIFEST, Bundle, listing_of
from skillc.ship.installing.available import AvailableVersion
from skillc.ship.installing.destination import Destination

ADDED, UPDATED, UNCHANGED, REMOVED = "added", "updated", "unchanged", "removed"


class Step(NamedTuple):
    name: str
    before: Record | None  # its lock entry
    after: Record | None
    bundle: Bundle | None = None
    unasked: bool = False  # new, and brought by an update of its pack

    @property
    def action(self) -> str:
        if not self.before or not self.after:
            return ADDED if self.after else REMOVED
        same = all(self.before.get(key) == self.after.get(key) for key in ("digest", "folders", "source"))
        return UNCHANGED if same else UPDATED

    @property
    def questions(self) -> list[str]:
        """What someone must agree to. Asking for a new skill is agreeing to what it may do."""
        if not self.after or not (self.before or self.unasked):
            return []
        found = [
            one.message for one in widenings((self.before or {}).get("authority"), self.after["authority"])
        ]
        if self.before and self.before["source"] != self.after["source"]:
            found.append(f"it came from {self.before['source']}, and would come from {self.after['source']}")
        return found

    @property
    def files(self) -> dict[str, list[str]]:
        """How the new version's files differ from the old one's."""
        old, new = ((entry or {}).get("files", {}) for entry in (self.before, self.after))
        changed = [path for path in new if old.get(path, new[path]) != new[path] and path != BUNDLE_MANIFEST]
        return {"added": sorted(new.keys() - old), "changed": changed, "removed": sorted(old.keys() - new)}


def step_to(
    destination: Destination, offer: AvailableVersion, before: Record | None, hosts: list[Host], asked: Record
) -> Step:
    """`asked` has the entry's `source`, and any `ref`, `named` and `pinned`."""
    bundle = offer.bundle()
    entry = {
        **asked,
        "commit": offer.commit,
        "scope": offer.scope,
        "version": bundle.version,
        "digest": bundle.digest,
        "requires": bundle.requires,
        "hosts": sorted(host.id for host in hosts),
        "folders": destination.folders_for(hosts),
        "authority": bundle.authority,
        **listing_of(bundle.files),
    }
    # A commit that leaves a skill alone leaves its entry alone, so the lock file's diff shows what changed.
    if before and all(before.get(key) == entry.get(key) for key in ("digest", "source", "ref", "scope")):
        entry["commit"] = before.get("commit")
    kept = {key: value for key, value in entry.items() if value or key == "executables"}
    return Step(bundle.name, before, kept, bundle)


def objections(destination: Destination, step: Step) -> Iterator[Diagnostic]:
    bundle, before, after = step.bundle, step.before or {}, step.after
    if bundle is None or after is None:
        return
    yield from bundle.warnings
    if step.name in RESERVED_NAMES:
        yield rules.RESERVED_NAME.at("", f'Claude Code keeps the name "{step.name}" for itself')
    release = ("source", "scope", "version")
    same_release = "scope" in after and all(before.get(key) == after[key] for key in release)
    if same_release and before["digest"] != after["digest"]:
        yield rules.REGISTRY.at("", f"{step.name} {bundle.version} has changed since it was installed")
    if required := tuple(bundle.manifest.get("required_capabilities", ())):
        features = bundle.tree.parsed(bundle.files[ENTRY], read_entry)[0][4]
        needs = infer(Content(bundle.frontmatter, bundle.files, {}, features))._replace(required=required)
        for host in (destination.hosts[name] for name in after["hosts"] if name in destination.hosts):
            for capability, answer in unmet(host, needs).items():
                message = f"{step.name} requires {capability}, and in {host.label} {answer.note}"
                yield rules.HOST_LACKS.at("", message)
