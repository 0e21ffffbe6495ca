"""`site`."""

import click

from skillc.base.text import count
from skillc.cli.core.build import report_json, show_backup
from skillc.cli.options import common_options, dry_run_option, force_option, verbose_option
from skillc.cli.output import finish, say, say_json, show_diagnostics, tally
from skillc.core.engine.workspace import open_library


@click.command()
@click.option("--out", metavar="DIR", help="Where to write it; site/ in the library by default.")
@click.option(
    "--source",
    metavar="ADDRESS",
    help="The library's address in the pages' install commands; by default `repository` or Git's origin.",
)
@dry_run_option
@force_option
@verbose_option
@common_options
def site(
    out: str | None, source: str | None, dry_run: bool, force: bool, verbose: bool, as_json: bool
) -> None:
    """Generate a static catalog, which needs no server. `skillc watch --serve` previews it."""
    import os
    from tempfile import TemporaryDirectory

    from skillc.core.engine.compile import valid_plan
    from skillc.core.engine.sync_directory import require_own_folder, sync_directory
    from skillc.explore.site.install import address_of
    from skillc.explore.site.pages import Site
    from skillc.explore.site.spool import Spool

    with open_library(".", save=not dry_run) as work:
        library, plan = valid_plan(work, check_hosts=False)
        is_new = out is None and not os.path.exists(f"{work.root}/site")
        would_be_committed = is_new and work.checkout and work.is_source("site/index.html")
        require_own_folder(library, out := out or os.path.relpath(f"{work.root}/site"))
        address = address_of(library, source)
        with TemporaryDirectory(prefix="skillc-site-") as scratch:
            files, warnings = Site(library, plan, address).files(spool := Spool(scratch, work))
            report = sync_directory(out, files, spool, "site", dry_run=dry_run, force=force)
    notes = [one for one in library.diagnostics if one.severity == "note"]
    report = report._replace(diagnostics=notes + warnings + report.diagnostics, skills=len(library.skills))
    if as_json:
        say_json(report_json(report, not report.failed()) | {"dryRun": dry_run, "out": out})
        finish(not report.failed())
    show_diagnostics(report.diagnostics, verbose=verbose)
    if report.failed():
        say(f"Nothing was written: {tally(report.diagnostics)}.", "red")
        finish(False)
    show_backup(report)
    if not address:
        say(
            "The install commands have no address: set `repository` in skillc.yaml, or give --source.",
            "yellow",
        )
    if would_be_committed:
        say("Git does not ignore site/. Add `/site/` to .gitignore, unless you mean to commit it.", "yellow")
    changed = f"{len(report.changes):,} {'would change' if dry_run else 'changed'}"
    say(f"{count(report.files, 'file')}, {changed}. Open {os.path.join(out, 'index.html')}", "green")
