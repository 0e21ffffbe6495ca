"""Finds a library's service trees, and adds what each generates to its skill's files."""

from typing import NamedTuple

from skillc.base.errors import Refusal
from skillc.base.paths import ENTRY, SERVICE_FILES, basename, join
from skillc.core.service import rules as service_rules
from skillc.core.service.manifest import read_service
from skillc.core.service.model import Service
from skillc.core.service.pages import REFERENCE, entry_page, reference_page
from skillc.core.source import rules
from skillc.core.source.records import YamlLoader
from skillc.core.source.scan import Scan
from skillc.core.trees.tree import File


class Declared(NamedTuple):
    service: Service
    file: File


def find_services(records: YamlLoader, found: Scan) -> dict[str, Declared]:
    """The valid service trees by code. The others are reported, and so is a code that is used twice."""
    paths = [own[name] for own in found.skills.values() for name in SERVICE_FILES if name in own]
    services: dict[str, Declared] = {}
    repeated = set()
    for file in records.tree.files(paths, dict.fromkeys(paths, read_service)).values():
        if service := records.parse(file, read_service):
            first = services.setdefault(service["code"], Declared(service, file)).file
            if first is not file:
                message = f'"{service["code"]}" is also the service in {first.source}'
                records.report(rules.DUPLICATE_ID, file.source, ("service",), message)
                repeated.add(service["code"])
    return {code: services[code] for code in sorted(services.keys() - repeated)}


def with_service_files(records: YamlLoader, folder: str, files: dict[str, File]) -> dict[str, File]:
    name, *others = (name for name in SERVICE_FILES if name in files)
    if others:
        message = f"the skill also has {name}"
        raise Refusal(service_rules.SERVICE.at(join(folder, others[0]), message, fix="Keep one of the two."))
    tree, manifest, skill = records.tree, files[name]._replace(executable=False), basename(folder)
    service = records.parse(manifest, read_service)
    if service is None:
        raise Refusal
    reference = tree.derived(manifest, "service reference", lambda: reference_page(service).encode())
    if REFERENCE in files and not files[REFERENCE].same_content(reference):
        message, fix = f"{name} generates this file", "Rename the file, or remove it if it is an old output."
        raise Refusal(service_rules.SERVICE.at(join(folder, REFERENCE), message, fix=fix))
    generated = {REFERENCE: reference}
    if ENTRY not in files:
        generated[ENTRY] = tree.derived(
            manifest, ("service entry", skill, name), lambda: entry_page(service, skill, name).encode()
        )
    return generated | files
