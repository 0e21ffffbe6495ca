"""The service trees of installed skills."""

from skillc.base.diagnostics import Diagnostic
from skillc.base.paths import SERVICE_FILES
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import Scan
from skillc.core.source.services import Declared, find_services
from skillc.ship.installing.destination import Destination


def installed_services(problems: list[Diagnostic]) -> dict[str, Declared]:
    """By code. The project's win over the user's. What is wrong with any is added to `problems`."""
    user, project = Destination.find(user=True), Destination.find(user=False)
    found: dict[str, Declared] = {}
    for destination in (user, *user.moved(), project):
        skills, tree = {}, destination.tree
        for name, entry in destination.read_lock().items():
            for manifest in entry["files"].keys() & SERVICE_FILES:
                copies = (tree.find(f"{place}/{manifest}") for place in destination.places(name, entry))
                if real := next(filter(None, copies), None):
                    skills[name] = {manifest: real}
        records = YamlLoader(tree)
        found |= find_services(records, Scan(skills, {}))
        problems += records.diagnostics
    return dict(sorted(found.items()))
