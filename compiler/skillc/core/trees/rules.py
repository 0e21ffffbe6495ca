"""What can be wrong with the way in which Git has a file."""

from skillc.base.diagnostics import rule

NOT_FETCHED = rule(
    "E_NOT_FETCHED",
    "Git tracks a source that this clone lacks: a submodule, a Git LFS file or part of a sparse checkout.",
    "Install git-lfs, and run `git lfs pull` in the repository that has the file.",
)
BARE_LINK = (
    "It was added as a link to its author's clone. There, `git rm --cached` it, then `git submodule add` it."
)
