"""The `governance` settings: who may approve, and how that is proved."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from skillc.base.canonical_json import canonical
from skillc.base.diagnostics import Rule
from skillc.base.errors import Refusal, UsageError
from skillc.base.words import words
from skillc.core.git import history, signing
from skillc.core.source.model import Record, Settings
from skillc.core.source.records import YamlLoader
from skillc.core.source.settings import load_settings
from skillc.core.trees.tree import Tree
from skillc.govern import rules
from skillc.govern.revisions import RevisionRange


class Policy(NamedTuple):
    require_proposal: bool
    require_review: bool
    maintainers: dict[str, frozenset[str]]  # name to public keys

    @property
    def has_keys(self) -> bool:
        return any(self.maintainers.values())

    @property
    def is_team(self) -> bool:
        """Whether there is a second person to approve."""
        return len(self.maintainers) > 1

    def person(self, name: str) -> str:
        """The maintainer whom a name means, as `Ada Lovelace` may mean `Ada`; or else that name."""
        given = set(_words(name))
        alike = [
            one for one in self.maintainers if given and (given <= {*_words(one)} or {*_words(one)} <= given)
        ]
        return self.maintainer(name) or (alike[0] if len(alike) == 1 else name)

    def maintainer(self, name: str) -> str | None:
        """A name as the settings spell it."""
        return next((listed for listed in self.maintainers if same_name(listed, name)), None)


def policy_of(settings: Settings) -> Policy:
    data = settings.data.get("governance", {})
    maintainers: dict[str, frozenset[str]] = {}
    for one in data.get("maintainers", ()):
        name, keys = (one, ()) if isinstance(one, str) else (one["name"], one.get("keys", ()))
        name = next((listed for listed in maintainers if same_name(listed, name)), name)
        maintainers[name] = maintainers.get(name, frozenset()) | {" ".join(key.split()[:2]) for key in keys}
    return Policy(data.get("requireProposal", False), data.get("requireReview", False), maintainers)


def policy_in(tree: Tree) -> Policy:
    return policy_of(load_settings(YamlLoader(tree)))


def current_user(root: str, policy: Policy, option: str) -> str:
    """Git's user, by the name that the settings have for them. `option` is the other way to give one."""
    if not (name := history.user_name(root)):
        raise UsageError(f"Git has no `user.name`; set it, or give your name with {option}")
    return policy.person(name)


def weakenings(before: Policy, after: Policy) -> Iterator[str]:
    if before.require_proposal and not after.require_proposal:
        yield "proposals are no longer required"
    if before.require_review and not after.require_review:
        yield "security reviews are no longer required"
    # With no list, any name may approve, so a first list only narrows that.
    for name, keys in after.maintainers.items() if before.maintainers else ():
        if (listed := before.maintainer(name)) is None:
            yield f"{name} becomes a maintainer"
        elif keys != before.maintainers[listed]:
            yield f"the keys of {name} change"
    # Fewer maintainers means fewer who can object, and the last one may approve their own work.
    yield from (
        f"{name} is no longer a maintainer" for name in before.maintainers if not after.maintainer(name)
    )


def _words(name: str) -> list[str]:
    """Without case, accents, punctuation, an address in <> or a remark in ()."""
    plain = "".join(
        c for c in unicodedata.normalize("NFKD", name) if unicodedata.category(c) not in ("Mn", "Cf")
    )
    return words(re.sub(r"<.*?>|\(.*?\)", "", plain).strip() or plain)


def same_name(one: str, other: str) -> bool:
    return "".join(_words(one)) == "".join(_words(other))


def is_generator(policy: Policy, authorship: Record, name: str) -> bool:
    """Also `Foo` for `foo-large-2`, unless a maintainer or the author really has that name."""
    generator = authorship.get("generator")
    if not generator or same_name(generator, name):
        return bool(generator)
    given, model = set(_words(name)), set(_words(generator))
    is_person = policy.maintainer(name) or same_name(authorship["author"], name)
    return not is_person and (given <= model or model <= given)


def authorship_of(policy: Policy, proposal: Record, span: RevisionRange | None) -> Record:
    """As declared. Where a second person must approve, those who wrote its commits are authors too.

    A squash credits whoever merges, so the authors that Git named when it was approved stand.
    """
    in_git: list[str] = []
    if span and policy.is_team:
        recorded = {name for one in proposal.get("approvals", ()) for name in one.get("commitAuthors", ())}
        is_squashed = recorded and span.is_one_commit(proposal["changedFiles"])
        in_git = sorted(recorded) if is_squashed else span.authors(proposal["changedFiles"])
    return {**proposal["authorship"], "inGit": in_git}


def is_own_work(policy: Policy, authorship: Record, name: str) -> bool:
    authors = (authorship["author"], *authorship.get("inGit", ()))
    return any(same_name(policy.person(author), name) for author in authors)


def maintainer_problem(policy: Policy, name: str) -> str:
    if not _words(name):
        return f'"{name}" is not a name'
    if policy.maintainers and not policy.maintainer(name):
        return f"{name} is not one of the base's maintainers ({', '.join(policy.maintainers)})"
    return ""


def approver_problem(policy: Policy, authorship: Record, name: str) -> str:
    """Why someone may not approve or promote a change; empty if they may."""
    if problem := maintainer_problem(policy, name):
        return problem
    if is_generator(policy, authorship, name):
        return f"{name} is the model that generated the change"
    if policy.is_team and is_own_work(policy, authorship, name):
        return f"{name} wrote the change, so this is for another maintainer to do"
    return ""


def signer_problems(
    policy: Policy, record: Record, name: str, authorship: Record | None
) -> list[tuple[Rule, str]]:
    """What is wrong with who gave an approval or decision. With `authorship`, they must be independent."""
    if (
        problem := approver_problem(policy, authorship, name)
        if authorship
        else maintainer_problem(policy, name)
    ):
        return [(rules.APPROVER, problem)]
    # Stored records of a change that a model helped with do not all say so; reports work it out.
    is_by_hand = authorship and authorship["mode"] == "human" and same_name(authorship["author"], name)
    if is_by_hand and not record.get("selfApproved"):
        return [(rules.APPROVER, f"{name} wrote the change, and the record does not say `selfApproved`")]
    if not policy.has_keys:
        return []
    keys = policy.maintainers[policy.maintainer(name) or ""]
    if not keys:
        return [(rules.APPROVAL_SIGNATURE, f"the base lists no key for {name}")]
    if "signature" not in record:
        return [(rules.APPROVAL_SIGNATURE, f"this is not signed, and the base lists a key for {name}")]
    if not signing.verifies(_message(record), record["signature"], keys):
        return [(rules.APPROVAL_SIGNATURE, f"the signature is not one that {name} made for this record")]
    return []


class Signer(NamedTuple):
    """Someone who is giving an approval or decision now."""

    name: str
    key: str | None = None  # an SSH key file

    def endorse(
        self, record: Record, policy: Policy, authorship: Record | None, root: str, path: str
    ) -> Record:
        """The record, signed where it must be. Raises `Refusal` if the check would not accept it."""
        if authorship and is_own_work(policy, authorship, self.name):
            record = record | {"selfApproved": True}
        if key := self.key or (policy.has_keys and signing.configured_key(root)):
            record = record | {"signature": signing.sign(_message(record), key)}
        if problems := signer_problems(policy, record, self.name, authorship):
            raise Refusal(*(rule.at(path, message) for rule, message in problems))
        return record


def _message(record: Record) -> bytes:
    return canonical({key: value for key, value in record.items() if key != "signature"})
