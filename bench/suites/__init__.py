"""One module for each suite, with `run(bench)` and a docstring for `--help`."""
