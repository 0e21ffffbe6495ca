"""What can be wrong with a change, its proposal, or a decision on it."""

from skillc.base.diagnostics import rule

_PROPOSE = "Run `skillc proposal new --observation TEXT`, which says who can approve it."

PROPOSAL_NEEDED = rule(
    "E_PROPOSAL_NEEDED",
    "skillc.yaml requires a proposal for every change to skills or policy, and this change has none.",
    "Draft one with `skillc proposal new --observation TEXT`, and commit it with the change.",
)
APPROVAL_NEEDED = rule(
    "E_APPROVAL_NEEDED",
    "skillc.yaml requires proposals and lists several maintainers, and none has approved this proposal.",
    "Have a maintainer who did not write the change run `skillc proposal approve ID`.",
)
PROPOSAL_STALE = rule(
    "E_PROPOSAL_STALE",
    "A proposal's files or digest differ from the real diff.",
    "Draft it again with `skillc proposal new --observation TEXT`, and have it approved again.",
)
FILE_NOT_ALLOWED = rule(
    "E_FILE_NOT_ALLOWED",
    "The change touches a file outside the proposal's `allowedFiles`.",
    "Take the file out of the change, or draft the proposal again to allow it.",
)
WORK_TREE_DRIFT = rule(
    "E_WORK_TREE_DRIFT",
    "A source has uncommitted edits, which the check would not see.",
    "Commit or stash it. To judge the index, use `proposal check --staged`.",
)
NOT_COMPILED = rule(
    "E_NOT_COMPILED",
    "A committed generated file is not what its sources compile to.",
    "Make the edit in the sources, run `skillc build`, and commit the result.",
)
AUTHORITY_WIDENED = rule(
    "E_AUTHORITY_WIDENED",
    "A skill, or something else that a host loads, may do more than before, and nobody has approved that.",
    _PROPOSE,
)
DELETED = rule(
    "E_DELETED",
    "A skill or pattern is deleted, or a skill no longer ships, and nobody has approved that.",
    _PROPOSE,
)
STILL_NEEDED = rule(
    "E_STILL_NEEDED",
    "Something still depends on a skill or pattern that the change removes or renames.",
    "Update what depends on it. Keep a pattern that a record cites, with `status: archived`.",
)
SELF_GRADING = rule(
    "E_SELF_GRADING",
    "One change edits both skills and what checks them: gates, baselines, cases, lint, CI or governance.",
    "Split this into two changes that are merged one after the other. No approval allows it.",
)
POLICY_WEAKENED = rule(
    "E_POLICY_WEAKENED",
    "Gates, baselines, cases, lint, CI or governance are weakened, and nobody has approved that.",
    _PROPOSE,
)
HELD_OUT_USED = rule(
    "E_HELD_OUT_USED",
    "A held-out dataset was used to make or select the change, so it no longer measures anything.",
    "Make the change again from train or dev data.",
)
HELD_OUT_PASTED = rule(
    "E_HELD_OUT_PASTED",
    "The change puts a held-out prompt into a skill.",
    "Take it out, and describe the need instead of the test.",
)
GATE_MISSED = rule(
    "E_GATE_MISSED",
    "The change lowers a routing metric of a protected dataset, or lowers one that ends below its minimum.",
    "`skillc diff` lists the cases that flipped, and `skillc route` explains each.",
)
APPROVER = rule(
    "E_APPROVER",
    "An approval or decision comes from someone who may not give it.",
    "Ask a maintainer who is not the change's author, in the proposal or in Git, nor the model that made it.",
)
OTHER_DIGEST = rule(
    "E_OTHER_DIGEST",
    "An approval or decision was given for another version of the proposal.",
    "Run `skillc proposal new ID --force --observation TEXT`, and have it approved again.",
)
APPROVAL_SIGNATURE = rule(
    "E_APPROVAL_SIGNATURE",
    "The base lists maintainers' keys, and this record is not signed with the key of the person it names.",
    "Record it with `--key FILE`, or set Git's `gpg.format` to ssh and `user.signingkey`.",
)
HISTORY_REWRITTEN = rule(
    "E_HISTORY_REWRITTEN",
    "An earlier decision, attempt, approval or decided proposal was edited or removed.",
    "Restore it with `git restore --source=BASE`, and add a new record instead.",
)
UNKNOWN_CITATION = rule(
    "E_UNKNOWN_CITATION",
    "A record cites a pattern, dataset, skill or proposal that does not exist.",
    "Correct the id, or add what it names.",
)
DECISION = rule(
    "E_DECISION",
    "A decision does not fit the proposal's state, or the sources do not follow it.",
    "`skillc proposal log` shows what was decided. A rejected or rolled-back change needs a new proposal.",
)
CANARY = rule(
    "E_CANARY",
    "A canary cannot be made, or the sources kept for one are not those that were decided on.",
    "Leave skill-src/_canary/ to `skillc proposal promote` and `skillc proposal rollback`.",
)
LATER_WORK = rule(
    "E_LATER_WORK",
    "A rollback would undo work that came after the proposal.",
    "Roll back the later proposal, or `git revert` the later commit, first. Or correct it in a new change.",
)
REVIEW_NEEDED = rule(
    "E_REVIEW_NEEDED",
    "A skill has no passing security review of its present content. An update never inherits one.",
    "Start one with `skillc security new SKILL`, and fill it in.",
)
REVIEW_OPEN = rule(
    "E_REVIEW_OPEN",
    "A security review has a stage that fails, is missing or is not filled in, or omits a lint finding.",
    "Give each stage `threats`, `evidence` and `residualRisk`, or a `rationale` if it is not applicable.",
)
RECORD_UNCOMMITTED = rule(
    "W_RECORD_UNCOMMITTED",
    "A governance record was read from the working tree, and CI will not see it.",
    "Commit it. Records are outside the digest, so amending the change's commit is safe.",
)
UNGOVERNED_START = rule(
    "W_UNGOVERNED_START",
    "This change adopts skillc, so there is no earlier library to compare its permissions with.",
    "Read `skillc diff` once. After this, each wider permission needs an approval.",
)
BASE_BROKEN = rule(
    "W_BASE_BROKEN",
    "The library had errors before this change, so what could not be read then counts as new.",
    "Nothing, if this change fixes them.",
)
