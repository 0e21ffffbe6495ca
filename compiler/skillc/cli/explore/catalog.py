"""`catalog collect`, `stats`, `search` and `duplicates`."""

from typing import Any, NoReturn

import click

from skillc.base.diagnostics import errors
from skillc.base.errors import UsageError
from skillc.base.text import count
from skillc.cli.options import common_options, dry_run_option, limit_option, strict_option, verbose_option
from skillc.cli.output import (
    FEW,
    diagnostics_json,
    finish,
    progress,
    say,
    say_json,
    say_table,
    show_diagnostics,
)
from skillc.core.engine.workspace import open_library
from skillc.core.source.records import YamlLoader
from skillc.explore.catalog.model import load_catalog, shown, statistics, why_not_copy
from skillc.explore.catalog.sources import SOURCES, read_sources

_CLUSTERS_SHOWN = 4 * FEW


@click.group()
def catalog() -> None:
    """Search upstream skills and find duplicates. Only `collect` uses the network."""


def _conclude(
    records: YamlLoader, report: dict[str, Any], as_json: bool, *, strict: bool = False, verbose: bool = False
) -> NoReturn:
    diagnostics = sorted(set(records.diagnostics))
    ok = not (diagnostics if strict else errors(diagnostics))
    if as_json:
        say_json({"ok": ok, **report, "diagnostics": diagnostics_json(diagnostics)})
    else:
        show_diagnostics(diagnostics, verbose=verbose)
    finish(ok)


def _no_sources() -> UsageError:
    example = "sources: [{id: NAME, repository: GIT-URL}]"
    return UsageError(f"the catalog has no sources; put `{example}` in {SOURCES}")


@catalog.command()
@click.argument("names", metavar="[SOURCE]...", nargs=-1)
@dry_run_option
@verbose_option
@common_options
def collect(names: tuple[str, ...], dry_run: bool, verbose: bool, as_json: bool) -> None:
    """Refresh the snapshot of every source in knowledge/catalog/sources.yaml, or of each SOURCE.

    Nothing is checked out or run. A source that fails keeps its last snapshot, and the exit status is 1.
    """
    from skillc.explore.catalog.collect import chosen, collect_source, drop_unlisted

    with open_library(".") as tree:
        records = YamlLoader(tree)
        if not (sources := read_sources(records)):
            raise _no_sources()
        outcomes, wanted = [], chosen(sources, names)
        with progress("Collecting", len(wanted)) as advance:
            for source in wanted:
                outcomes.append(collect_source(tree, records, source, dry_run=dry_run))
                advance()
        outcomes += [] if names else drop_unlisted(tree, sources, dry_run=dry_run)
    if not as_json:
        rows = (
            (
                o.source,
                o.status,
                o.revision[:12] or "-",
                f"{o.entries:,}",
                f"+{o.added} ~{o.changed} -{o.removed}",
            )
            for o in outcomes
        )
        say_table(("SOURCE", "STATUS", "COMMIT", "ENTRIES", "CHANGES"), rows)
        if dry_run:
            say("Nothing was written.")
    report = {"dryRun": dry_run, "sources": [outcome._asdict() for outcome in outcomes]}
    _conclude(records, report, as_json, verbose=verbose)


@catalog.command()
@strict_option
@verbose_option
@common_options
def stats(strict: bool, verbose: bool, as_json: bool) -> None:
    """Validate the snapshot, the reviews and the decomposition map offline, and count the entries."""
    from skillc.explore.catalog.decomposition import check_map

    with open_library(".") as tree:
        records = YamlLoader(tree)
        stored = load_catalog(records)
        report: dict[str, Any] = statistics(stored) | {"informedBy": check_map(records, stored)}
    if not as_json:
        say(f"{count(report['entries'], 'entry', 'entries')}, {report['importable']:,} importable", bold=True)
        say(f"digest: {stored.digest}")
        for field in ("kind", "license", "trust", "status"):
            if tally := report[f"by{field.title()}"]:
                say(f"{field}: " + ", ".join(f"{name} {number:,}" for name, number in tally.items()))
        if informed := report["informedBy"]:
            say(f"mapped: {count(len(informed), 'skill or pack', 'skills and packs')}")
        heads = stored.heads.values()
        rows = ((h["source"], f"{h['entries']:,}", h["revision"][:12] or "-", h["location"]) for h in heads)
        say_table(("SOURCE", "ENTRIES", "COMMIT", "LOCATION"), rows)
    _conclude(records, report, as_json, strict=strict, verbose=verbose)


@catalog.command()
@click.argument("words", metavar="TEXT...", nargs=-1, required=True)
@click.option("--kind", type=click.Choice(["skill", "mcp-server"]), help="Only entries of this kind.")
@click.option("--source", metavar="ID", help="Only this source's entries.")
@click.option("--importable", is_flag=True, help="Only skills that `import` would accept.")
@limit_option(10)
@common_options
def search(
    words: tuple[str, ...], kind: str | None, source: str | None, importable: bool, limit: int, as_json: bool
) -> None:
    """Find entries by name and description. `skillc import catalog:ID` copies one."""
    from skillc.explore.catalog.search import search as ranked

    with open_library(".") as tree:
        records = YamlLoader(tree)
        stored = load_catalog(records)
    if not stored.sources:
        raise _no_sources()
    if source and source not in stored.sources:
        raise UsageError(f'{SOURCES} has no source "{source}"')
    matches = [
        (entry, score)
        for entry, score in ranked(tree.root, stored, " ".join(words))
        if kind in (None, entry["kind"])
        and source in (None, entry["source"])
        and not (importable and why_not_copy(entry))
    ]
    results = [shown(entry) | {"score": round(score, 3)} for entry, score in matches[:limit]]
    if not as_json and results:
        rows = ((e["id"], e["license"], e["trust"], e.get("status", "-"), e["description"]) for e in results)
        say_table(("ENTRY", "LICENSE", "TRUST", "STATUS", "DESCRIPTION"), rows)
    elif not as_json:
        say(f"None of {count(len(stored.entries), 'entry', 'entries')} matches.")
    _conclude(records, {"matches": len(matches), "results": results}, as_json)


@catalog.command()
@click.option(
    "--threshold",
    type=click.FloatRange(0.3, 1),
    default=0.5,
    help="The share of three-word runs that near copies have in common; 0.5 by default.",
)
@click.option("--local", is_flag=True, help="Only clusters that hold one of this library's skills.")
@verbose_option
@common_options
def duplicates(threshold: float, local: bool, verbose: bool, as_json: bool) -> None:
    """List exact, renamed and near copies across the catalog and this library. Nothing is deleted."""
    from skillc.core.engine.compile import valid_library
    from skillc.explore.catalog.duplicates import find_clusters, local_entries

    with open_library(".") as tree:
        records = YamlLoader(tree)
        entries = [*local_entries(valid_library(tree)), *load_catalog(records).entries.values()]
    clusters = [cluster for cluster in find_clusters(entries, threshold) if cluster["local"] or not local]
    compared = sum(entry["kind"] == "skill" for entry in entries)
    if not as_json:
        for cluster in clusters if verbose else clusters[:_CLUSTERS_SHOWN]:
            first, *others = cluster["members"]
            say(first["id"], bold=True)
            for one in others if verbose else others[:FEW]:
                terms = f"  ({one['license']}, {one['trust']})" if "trust" in one else ""
                say(f"  {one['match']:9} {one['similarity']:.2f}  {one['id']}{terms}")
            if not verbose and others[FEW:]:
                say(f"  ... and {len(others) - FEW:,} more")
        cut = "; --verbose or --json lists them all" if clusters[_CLUSTERS_SHOWN:] and not verbose else ""
        say(f"{count(len(clusters), 'cluster')} among {count(compared, 'skill')}{cut}")
    _conclude(
        records, {"skills": compared, "threshold": threshold, "clusters": clusters}, as_json, verbose=verbose
    )
