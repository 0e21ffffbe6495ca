"""Checks the map from local skills and packs to the catalog entries that informed them."""

from skillc.core.engine.compile import valid_library
from skillc.core.source.records import YamlLoader
from skillc.explore.catalog import rules
from skillc.explore.catalog.model import Catalog, why_not_copy
from skillc.explore.catalog.sources import CATALOG

MAP = f"{CATALOG}/decomposition-map.yaml"


def check_map(records: YamlLoader, catalog: Catalog) -> dict[str, list[str]]:
    """`skill:<name>` or `pack:<id>`, to its entries' ids. Problems go to `records`."""
    data = records.read(MAP, "catalog-map")
    if data is None:
        return {}
    if data["snapshotDigest"] != catalog.digest:
        fix = f"Review the entries that it cites, then set `snapshotDigest: {catalog.digest}`."
        records.report(rules.MAP, MAP, ("snapshotDigest",), "the map is bound to another snapshot", fix)
    library, informed = valid_library(records.tree), dict[str, list[str]]()
    for field, key, noun, local in (
        ("capabilityMappings", "capability", "skill", library.skills.keys()),
        ("packMappings", "pack", "pack", library.packs.keys()),
    ):
        for number, mapping in enumerate(data.get(field, ())):
            records.known(MAP, (field, number, key), mapping[key], local, noun)
            for at, evidence in enumerate(mapping["evidence"]):
                entry_id, keys = evidence["catalogEntry"], (field, number, "evidence", at, "catalogEntry")
                informed.setdefault(f"{noun}:{mapping[key]}", []).append(entry_id)
                known = records.known(MAP, keys, entry_id, catalog.entries, "catalog entry")
                copied = evidence.get("usage") in ("adapted", "copied")
                if known and copied and (why := why_not_copy(catalog.entries[entry_id])):
                    fix = "Remove what was taken from it, and set `usage: design-evidence-only`."
                    records.report(rules.MAP, MAP, keys, f"{entry_id} {why}", fix)
    return informed
