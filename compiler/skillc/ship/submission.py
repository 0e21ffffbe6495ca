"""Pushes files to a scope of a registry, in one atomic push that is never forced."""

from collections.abc import Callable
from typing import NamedTuple

from skillc.core.git.command import GitError
from skillc.core.git.remote import Remote
from skillc.core.trees.tree import digest_of
from skillc.ship.registry import BRANCHES, COMPANY, REGISTRY, Contents, Registry

_ATTEMPTS = 5
_README = b"""# Skill registry

`skillc publish` writes each release here as `<name>/<version>/`, and `skillc install` reads them.
A release on the default branch is in effect for everyone. Do not edit one: publish a new version.
"""


class Submission(NamedTuple):
    branch: str
    commit: str | None  # None in a dry run
    merge_into: str | None  # for a review branch, the branch on which it would take effect
    pushed_before: bool = False


class _Overtaken(GitError):
    """Someone else moved a branch between our fetch and our push."""


def until_settled[T](remote: Remote, attempt: Callable[[Registry], T]) -> T:
    """If a push is overtaken, every check is made again on what the remote holds then."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return attempt(Registry(remote))
        except _Overtaken:
            continue
    return attempt(Registry(remote))


def submit(
    registry: Registry, scope: str, files: Contents, topic: str, message: str, *, dry_run: bool
) -> Submission:
    """Personal files go on the user's branch. Company files go on a review branch, named by its content."""
    remote, moves = registry.remote, {}
    default, parent = registry.default, registry.scope(scope)[0]
    if default is None:
        # A review needs a branch to merge into, and a personal branch must not become the default.
        default = "main" if registry.heads else remote.first_branch()
        moves[default] = remote.add_commit(
            None, {f"{REGISTRY}/README.md": (_README, False)}, "Start the registry"
        )
    branch = registry.branch(scope) or ""
    if scope == COMPANY:
        parent = parent or moves[default]
        stamp = digest_of(ascii(sorted((p, digest_of(c), x) for p, (c, x) in files.items())).encode())
        branch = f"{BRANCHES}review/{topic}-{stamp[7:17]}"
        if branch in registry.heads:
            return Submission(branch, registry.heads[branch], default, pushed_before=True)
    moves[branch] = remote.add_commit(parent, files, message)
    try:
        remote.push(moves, dry_run=dry_run)
    except GitError as error:
        now = remote.heads().branches
        if any(now.get(name) != registry.heads.get(name) for name in moves):
            raise _Overtaken(str(error)) from None
        raise
    return Submission(branch, None if dry_run else moves[branch], default if scope == COMPANY else None)
