"""Reads `knowledge/catalog/sources.yaml`."""

from typing import NamedTuple

from skillc.base.errors import Refusal
from skillc.base.paths import KNOWLEDGE
from skillc.core.git.remote import without_credentials
from skillc.core.source.records import YamlLoader
from skillc.core.source.rules import DUPLICATE_ID
from skillc.explore.catalog import rules

CATALOG = f"{KNOWLEDGE}/catalog"
SOURCES = f"{CATALOG}/sources.yaml"


class Source(NamedTuple):
    id: str
    number: int  # in the file
    repository: str = ""
    revision: str = ""
    path: str = ""
    endpoint: str = ""

    @property
    def location(self) -> str:
        return without_credentials(self.repository or self.endpoint)


def read_sources(records: YamlLoader) -> dict[str, Source]:
    """Raises `Refusal` if the file has a mistake."""
    sources: dict[str, Source] = {}
    for number, fields in enumerate((records.read(SOURCES, "catalog-sources") or {}).get("sources", ())):
        source, keys = Source(number=number, **fields), ("sources", number)
        if bool(source.repository) == bool(source.endpoint) or (source.endpoint and len(fields) > 2):
            fix = "Give a Git source a `repository`, and a registry only an `endpoint`."
            records.report(rules.SOURCE, SOURCES, keys, f'"{source.id}" is not of one kind', fix)
        if sources.setdefault(source.id, source) is not source:
            records.report(DUPLICATE_ID, SOURCES, keys, f'"{source.id}" is listed twice')
    if records.diagnostics:
        raise Refusal(*records.diagnostics)
    return sources
