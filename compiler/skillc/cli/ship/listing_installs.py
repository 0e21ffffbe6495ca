"""`list --installed` and `list --remote`."""

from skillc.cli.output import diagnostics_json, say, say_json, say_table, show_diagnostics
from skillc.core.source.address import same_source
from skillc.ship.installing.destination import Destination
from skillc.ship.installing.sources import address_of, open_package_source

_LISTINGS = ("files", "executables", "lfDigests", "variants")


def list_installed(user: bool, as_json: bool) -> None:
    destination, skills = Destination.find(user=user), []
    for place in destination.with_skills([]):
        for name, entry in place.read_lock().items():
            about = {key: value for key, value in entry.items() if key not in _LISTINGS}
            skills.append(
                {"name": name, "root": place.root, **about, "differing": place.differing(name, entry)}
            )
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
    with open_package_source(address_of(source)) as provider:
        own = destination.stored_source(provider.location)
    installed = {
        (name, entry["version"], entry.get("scope"))
        for place in destination.with_skills([])
        for name, entry in place.read_lock().items()
        if same_source(entry["source"], own)
    }
    skills = [
        {"name": name, "version": offer.version, "scope": offer.scope, "description": offer.description}
        | {
            "default": offer is offers[0],
            "internal": offer.internal,
            "installed": (name, offer.version, offer.scope) in installed,
        }
        for name, offers in provider.offers.items()
        for offer in offers
        if not (provider.path and offer.internal)
    ]
    if as_json:
        say_json({"skills": skills, "diagnostics": diagnostics_json(provider.skipped.values())})
        return
    rows = (
        (s["name"], s["version"], s["scope"] or "-", "yes" if s["installed"] else "-", s["description"])
        for s in skills
        if not s["internal"]
    )
    say_table(("NAME", "VERSION", "SCOPE", "INSTALLED", "DESCRIPTION"), rows)
    show_diagnostics(provider.skipped.values())
