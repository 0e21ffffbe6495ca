"""`proposal attempt`: judges an edit that is made already."""

from typing import NamedTuple

from skillc.author.improve.cases import routing_cases
from skillc.author.improve.judge import judge, out_of_bounds, require_cases
from skillc.author.improve.measures import ROUTING, Hosts, Version, measures_for
from skillc.author.improve.session import proposal_id_for
from skillc.author.improve.sources import refuse_ignored_cases, uncommitted_inputs
from skillc.base.errors import Refusal, UsageError
from skillc.base.text import count
from skillc.core.source.loader import load
from skillc.core.trees.work import WorkTree
from skillc.govern.attempts import Step, on_dataset, record_attempt, rejection_of
from skillc.govern.change import Change
from skillc.govern.eval_config import EvalConfig
from skillc.govern.ledger import Ledger, RecordFile
from skillc.govern.proposal_coverage import is_allowed
from skillc.govern.proposals import pending_change
from skillc.govern.revisions import Revisions


class AttemptOptions(NamedTuple):
    budget: int
    measure: str | None
    dataset: str | None
    metric: str | None
    reason: str | None
    base: str | None
    dry_run: bool


def attempt(
    work: WorkTree, proposal_id: str | None, options: AttemptOptions, hosts: Hosts | None
) -> tuple[RecordFile, bool]:
    """The record, and whether it is new."""
    revisions, ledger = Revisions(work), Ledger(work)
    proposal = ledger.proposal(proposal_id) if proposal_id else None
    change = _change(revisions, proposal, options.base)
    config, step = EvalConfig(change.span.before), Step(revisions, change, options.budget)
    if problems := [*change.errors, *config.problems]:
        raise Refusal(*problems)
    skill = _target(change, proposal)
    refuse_ignored_cases(work, change.after.skills.get(skill))
    outside = [path for path in sorted(change.paths) if proposal and not is_allowed(proposal, path)]
    reasons = [f"{path} is outside `allowedFiles`" for path in outside]
    has_dev_set = any(one.split == "dev" for one in config.datasets.values())
    if options.dataset or options.metric or (proposal and has_dev_set and not options.measure):
        more, fields = on_dataset(change, options.dataset, options.metric or "atomMrr")
        reasons += [*out_of_bounds(step, routing_cases(change.before)), *more]
    else:
        name = options.measure or ROUTING
        if skill not in change.before.skills:
            raise UsageError(
                f"{skill} is not a skill before {change.span}, so there is nothing to compare with"
            )
        # Running a rejected edit again until it passes would select luck.
        earlier = rejection_of(ledger, change)
        if earlier and name != ROUTING and _was_run_as(earlier, name, options.budget):
            return earlier, False
        before, after = Version("before", change.before), Version("after", change.after)
        measures = measures_for(name, before, skill, hosts)
        require_cases(measures[0])
        verdict = judge(step, before, after, measures)
        reasons, fields = reasons + verdict.reasons, verdict.fields(measures[0])
    rationale = options.reason or (proposal.data["observation"] if proposal else "")
    towards = proposal.id if proposal else proposal_id_for(work, skill)
    return record_attempt(work, towards, step, rationale, reasons, fields | {"skill": skill}, options.dry_run)


def _was_run_as(earlier: RecordFile, measure: str, budget: int) -> bool:
    return (earlier.data.get("measure"), earlier.data.get("editBudget")) == (measure, budget)


def _change(revisions: Revisions, proposal: RecordFile | None, base: str | None) -> Change:
    if proposal:
        return pending_change(revisions, base)
    paths = uncommitted_inputs(revisions, load(revisions.work))
    on_disk = revisions.on_disk(paths) if paths else revisions.tree(revisions.head)
    return Change(revisions.between(revisions.staged(base).base, None, on_disk))


def _target(change: Change, proposal: RecordFile | None) -> str:
    if not change.touches_skills:
        advice = "`git add` the step" if proposal else "edit the skill"
        raise UsageError(f"no skill changes in {change.span}; {advice}, or name the step's start with --base")
    if proposal and "targetSkill" in proposal.data:
        return str(proposal.data["targetSkill"])
    if len(change.skills) != 1:
        raise UsageError(
            f"{count(len(change.skills), 'skill')} changed; name a proposal that says which to measure"
        )
    return change.skills[0].skill.name
