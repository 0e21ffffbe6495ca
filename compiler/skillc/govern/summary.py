"""`diff`: a change in terms of skills, as plain data."""

from collections.abc import Iterator, Mapping
from typing import Any

from skillc.base.diagnostics import errors
from skillc.base.errors import Refusal
from skillc.base.text import shorten
from skillc.core.emit.plan import Plan, make_plan
from skillc.core.emit.releases import releases
from skillc.core.hosts.budgets import catalogs
from skillc.core.hosts.views import supported_hosts, views
from skillc.core.source.authority import AXES, GRANTS, INVOCATIONS, authority_of
from skillc.core.source.model import Library, Record
from skillc.govern.change import Change
from skillc.govern.eval_changes import EvalChanges
from skillc.govern.ledger import is_record
from skillc.govern.required_approvals import APPROVALS, outside_sources, required_approvals
from skillc.govern.revisions import change_digest
from skillc.govern.skills import SkillChange


def summarise(change: Change) -> Record:
    """Raises `Refusal` if the later side does not build."""
    if change.plan is None:
        raise Refusal(*change.errors)
    before, after, eval_changes = change.before, change.after, EvalChanges(change)
    outside = outside_sources(change)
    required = [] if change.starts_library else required_approvals(change, eval_changes, outside)
    asked = {one.approval for one in required}
    changed = [one._asdict() | {"unbumped": one.unbumped} for one in releases(before, after, change.paths)]
    listed = {one["name"] for one in changed}
    changed += (
        {"name": name, "before": old.version, "after": plugin.version, "unbumped": False}
        for name, plugin in after.plugins.items()
        if name not in listed and (old := before.plugins.get(name)) and old.version != plugin.version
    )
    whole = before.plugins.keys() & after.plugins.keys() & {after.settings.data.get("name")}
    same = [
        {"before": before.plugins[n].version, "after": after.plugins[n].version, "unbumped": False}
        for n in whole
    ]
    return {
        "base": change.span.base,
        "head": change.span.head,
        "digest": change_digest(change.files),
        "skills": [_skill(change, one) for one in change.skills],
        "packs": _differences(*({k: v.data for k, v in side.packs.items()} for side in (before, after))),
        "categories": _differences(
            *({k: v.data for k, v in side.categories.items()} for side in (before, after))
        ),
        "patterns": _differences(
            *({k: v.data for k, v in side.patterns.items()} for side in (before, after))
        ),
        "outsideSources": [{"path": one.path, "message": one.message} for one in outside],
        "withdrawn": [one.skill.name for one in change.shipping if not one.gained],
        "policy": [
            {"path": one.path, "what": one.what, "weakenings": one.weakenings}
            for one in eval_changes.alterations
        ],
        "catalog": _catalog(change, change.plan),
        "flips": [flip._asdict() for flip in eval_changes.measurement.flips()]
        if eval_changes.measurement
        else [],
        "plugin": next(iter([one for one in changed if one["name"] in whole] + same), None),
        "plugins": changed,
        "components": _differences(*map(_components, (before, after))),
        "approvalsNeeded": [kind for kind in APPROVALS if kind in asked],
        "files": [{"path": file.path, "status": file.status} for file in change.files],
        "records": [{"path": f.path, "status": f.status} for f in change.everything if is_record(f.path)],
        "baseErrors": len(errors(before.diagnostics)) + len(eval_changes.before.problems),
    }


def _skill(change: Change, one: SkillChange) -> Record:
    old = authority_of(change.before, one.before) if one.before else {}
    new = authority_of(change.after, one.after) if one.after else {}
    files = one.files
    edited = [path for path in files if path in old.get("scripts", ()) and path in new.get("scripts", ())]
    return {
        "name": one.skill.name,
        "status": one.status,
        "was": one.before.name if one.before and one.status == "renamed" else None,
        "folder": one.skill.folder,
        "movedFrom": one.before.folder if one.before and one.before.folder != one.skill.folder else None,
        "files": files,
        "through": one.through,
        "description": {"before": one.before.description, "after": one.after.description}
        if one.before and one.after and one.before.description != one.after.description
        else None,
        "version": {"before": one.before and one.before.version, "after": one.after and one.after.version},
        "unbumped": one.unbumped,
        "authority": {"before": old or None, "after": new or None},
        "widenings": [widening._asdict() for widening in one.widenings],
        "narrowings": list(_narrowings(old, new)) if one.after else [],
        "editedScripts": edited,
    }


def _components(library: Library) -> Record:
    found: Record = {f"plugin {name}": [] for name in library.plugins}
    for plugin in library.plugins.values():
        for one in plugin.components:
            content = one.data if one.keys else library.tree.file(one.path).digest
            found.setdefault(f"{one.kind} {plugin.name}:{one.name}", []).append(content)
    return found


def _narrowings(old: Record, new: Record) -> Iterator[str]:
    for axis, scale in AXES.items():
        was, now = (side.get("permissions", {}).get(axis) for side in (old, new))
        if now and was != now and scale.index(now) <= scale.index(was or "none"):
            yield f"permissions.{axis}: {was or 'undeclared'} -> {now}"
    for key, (_, noun) in GRANTS.items():
        lost = (item for item in old.get(key, ()) if item not in new.get(key, ()) and item != "none")
        yield from (f"dropped {noun}: {shorten(item, 200)}" for item in lost)
    yield from (
        f"{t} is now disallowed"
        for t in new.get("disallowedTools", ())
        if t not in old.get("disallowedTools", ())
    )
    if INVOCATIONS.index(new["invocation"]) < INVOCATIONS.index(was := old.get("invocation", "automatic")):
        yield f"invocation: {was} -> {new['invocation']}"


def _differences(old: Mapping[str, Any], new: Mapping[str, Any]) -> list[Record]:
    return [
        {
            "id": key,
            "status": "changed" if key in old and key in new else "added" if key in new else "removed",
        }
        for key in sorted(old.keys() | new.keys())
        if old.get(key) != new.get(key)
    ]


def _catalog(change: Change, plan: Plan) -> list[Record]:
    """Each host's costliest way of getting the library, in characters."""

    def costs(library: Library, its_plan: Plan) -> dict[str, int]:
        found = sorted(catalogs(views(library, its_plan, hosts)), key=lambda one: one.characters)
        return {one.view.host.id: one.characters for one in found}

    hosts, before = supported_hosts(change.after), change.before
    if errors(before.diagnostics) and (before.skills or not change.starts_library):
        return []
    old, new = (
        {}
        if change.starts_library and not before.skills
        else costs(before, make_plan(before, indexes=False)),
        costs(change.after, plan),
    )
    return [
        {
            "host": host.id,
            "before": old.get(host.id, 0),
            "after": new.get(host.id, 0),
            "budget": host.catalog.budget or None,
        }
        for host in hosts
        if host.id in old or host.id in new
    ]
