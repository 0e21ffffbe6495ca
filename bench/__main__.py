import argparse
import importlib
import pkgutil
import tempfile
from pathlib import Path

from bench import suites
from bench.harness import Bench

names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
parser = argparse.ArgumentParser("make bench ARGS=", description="Time skillc beside its peers.")
parser.add_argument("suites", nargs="*", metavar="SUITE", help=f"{', '.join(names)}; all by default")
parser.add_argument("--library", type=Path, help="a folder with skill-src/; by default one is generated")
parser.add_argument("--skills", type=int, help="how many skills to generate, or to take from --library")
parser.add_argument("--runs", type=int, default=9, help="runs of each step; the median is reported")
parser.add_argument("--no-peers", action="store_true", help="time skillc alone")
parser.add_argument(
    "--assets", action="store_true", help="add 3,400 scripts and assets, of 63 MB, for each 1,000 skills"
)
options = parser.parse_args()
if unknown := set(options.suites) - set(names):
    parser.error(f"there is no suite {unknown.pop()}")

for name in options.suites or names:
    with tempfile.TemporaryDirectory(prefix="skillc-bench-") as scratch:
        bench = Bench(
            Path(scratch), options.library, options.skills, options.runs, not options.no_peers, options.assets
        )
        importlib.import_module(f"bench.suites.{name}").run(bench)
