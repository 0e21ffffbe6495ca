"""`list --installed` and `list --remote`."""

from skillc.cli.output import diagnostics_json, say, say_json, say_table, show_diagnostics
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.sources import open_package_source


def list_installed(user: bool, as_json: bool) -> None:
    destination, skills = Destination.find(user=user), []
    for name, entry in destination.read_lock().items():
        about = {key: value for key, value in entry.items() if key not in ("files", "executables")}
        skills.append({"name": name, **about, "differing": destination.differing(name, entry)})
    if as_json:
        say_json({"root": destination.root, "skills": skills})
    elif skills:
        rows = (
            (
                s["name"],
                s["version"],
                s.get("scope", "-"),
                "edited" if s["differing"] else "intact",
                s["source"],
            )
            for s in skills
        )
        say_table(("NAME", "VERSION", "SCOPE", "FILES", "SOURCE"), rows)
    else:
        say(f"skillc has installed nothing in {destination.root}.")


def list_remote(source: str, user: bool, as_json: bool) -> None:
    """Each version on offer. A skill's first row is the one that `install` takes."""
    destination = Destination.find(user=user)
    with open_package_source(source) as provider:
        own = destination.stored_source(provider.location)
    installed = {
        (name, entry["version"], entry.get("scope"))
        for name, entry in destination.read_lock().items()
        if entry["source"] == own
    }
    skills = [
        {"name": name, "version": offer.version, "scope": offer.scope, "description": offer.description}
        | {"default": offer is offers[0], "installed": (name, offer.version, offer.scope) in installed}
        for name, offers in provider.offers.items()
        for offer in offers
    ]
    if as_json:
        say_json({"skills": skills, "diagnostics": diagnostics_json(provider.skipped.values())})
        return
    rows = (
        (s["name"], s["version"], s["scope"] or "-", "yes" if s["installed"] else "-", s["description"])
        for s in skills
    )
    say_table(("NAME", "VERSION", "SCOPE", "INSTALLED", "DESCRIPTION"), rows)
    show_diagnostics(provider.skipped.values())
