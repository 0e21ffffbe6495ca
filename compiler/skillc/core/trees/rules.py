"""What can be wrong with the way in which Git has a file."""

from skillc.base.diagnostics import rule

NOT_FETCHED = rule(
    "E_NOT_FETCHED",
    "Git tracks a source that this clone lacks: a submodule, a Git LFS file or part of a sparse checkout.",
    "Install git-lfs, and run `git lfs pull` in the repository that has the file.",
)
