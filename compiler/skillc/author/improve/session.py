"""One `improve` command, from the baseline to the proposal."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from skillc.author.improve.brief import write_brief
from skillc.author.improve.cases import HELD_OUT, SELECTION, TRAINING
from skillc.author.improve.journal import Journal
from skillc.author.improve.judge import require_cases
from skillc.author.improve.loop import Limits, Loop
from skillc.author.improve.measures import TASKS, Hosts, Version, measures_for
from skillc.author.improve.plot import plot
from skillc.author.improve.scores import Comparison
from skillc.author.improve.sources import Sources, refuse_ignored_cases
from skillc.base.paths import STATE
from skillc.base.state import state_folder, write_atomically
from skillc.base.text import count
from skillc.core.source.model import Library, Record, Skill, flat_name
from skillc.core.trees.work import WorkTree
from skillc.evaluate.evals.trials.plans import describe
from skillc.evaluate.harness.protocol import WRITE
from skillc.evaluate.harness.runs import digest_of_data
from skillc.govern.ledger import Ledger
from skillc.govern.proposals import Authorship, draft_proposal

ELSEWHERE = "held-out, other skills"

_BY_HAND = (
    "The skill's instructions are in {entry}. Open no eval_queries.json, and nothing in an evals folder. "
    "When you have made the edit, `skillc proposal attempt --measure {measure}` judges it."
)


class Improvement(NamedTuple):
    stopped: str  # why
    rounds: list[Record]
    figures: dict[str, Comparison]  # by set; none is held out unless there was a gain
    synthetic: bool
    spent: Record
    plot: str
    files: list[str]  # those that changed; none if there was no gain
    proposal: str | None

    @property
    def fell(self) -> bool:
        return any(self.figures[name].is_worse for name in (HELD_OUT, ELSEWHERE) if name in self.figures)


def proposal_id_for(work: WorkTree, skill: str) -> str:
    return Ledger(work).unused_id("proposal", f"improve-{flat_name(skill)}"[:90])


def brief_alone(
    work: WorkTree, library: Library, skill: Skill, name: str, hosts: Hosts | None, budget: int
) -> str:
    refuse_ignored_cases(work, skill)
    start = Version("working tree", library)
    measures = measures_for(name, start, skill.name, hosts)
    require_cases(measures[0])
    how = _BY_HAND.format(entry=skill.entry, measure=name)
    return write_brief(measures, start, Ledger(work), budget, how).text


def improve(
    work: WorkTree,
    skill: Skill,
    name: str,
    hosts: Hosts,
    limits: Limits,
    fresh: bool,
    tell: Callable[[str], None],
) -> Improvement:
    refuse_ignored_cases(work, skill)
    sources = Sources(work, skill)
    sources.require_committed()
    start, own = sources.version(sources.start), flat_name(skill.name)
    setup = [start.id, name, limits.lines, hosts.repeats, hosts.judge.name, describe(hosts.harness, WRITE)]
    saved = Path(state_folder(work.root, "improve"), f"{own}.json")
    if fresh:
        saved.unlink(missing_ok=True)
    journal = Journal(work.root, saved, digest_of_data(setup))
    measures = measures_for(name, start, skill.name, hosts._replace(journal=journal))
    require_cases(main := measures[0])
    sizes = (f"{len(main.cases_in(one))} {one}" for one in (TRAINING, SELECTION, HELD_OUT))
    tell(f"{skill.name}, on {name}: {', '.join(sizes)} cases.")
    for guard in (one for one in measures[1:] if one.name == TASKS and one.cases):
        tell(f"An edit that gains is also checked on the skill's {guard.name}, in {hosts.harness.name}.")
    loop = Loop(sources, start, measures, hosts.harness, journal, limits, proposal_id_for(work, skill.name))
    if loop.rounds or journal.data["edit"]:
        tell(f"Resuming after {count(len(loop.rounds), 'round')}.")
    stopped = loop.run(tell)

    parts = {TRAINING: (TRAINING, True), SELECTION: (SELECTION, True)}
    if loop.changes:
        parts |= {HELD_OUT: (HELD_OUT, True), ELSEWHERE: (HELD_OUT, False)}
    figures = {
        label: Comparison.of(main.results(start, *part), main.results(loop.best, *part))
        for label, part in parts.items()
    }
    picture = plot(f"{skill.name}: {name}", figures[SELECTION].before, loop.rounds)
    write_atomically(str(saved.with_suffix(".svg")), picture.encode())
    spent = {"costUsd": journal.data["usd"], "tokens": journal.data["tokens"]}
    result = Improvement(
        stopped, loop.rounds, figures, main.synthetic, spent, f"{STATE}/improve/{own}.svg", [], None
    )
    if loop.changes:
        files = sources.apply(loop.changes)
        result = result._replace(files=files, proposal=_propose(loop, name, result, files))
    saved.unlink(missing_ok=True)
    return result


def _propose(loop: Loop, measure: str, result: Improvement, files: list[str]) -> str:
    revisions, library = loop.sources.revisions, loop.start.library
    accepted = [one for one in result.rounds if one["status"] == "accepted"]
    figures = "; ".join(f"{label} {comparison}" for label, comparison in result.figures.items())
    observation = (
        f"Model-written, in {len(accepted)} of {count(len(result.rounds), 'round')}. "
        f"Cases that pass on {measure}{' (synthetic)' if result.synthetic else ''}: {figures}."
    )
    committed = revisions.tree(revisions.head)
    shown = sorted({pattern for one in accepted for pattern in one["patterns"]})
    generator = accepted[-1]["model"] or loop.writer.model or loop.writer.name
    return draft_proposal(
        revisions.work,
        loop.proposal_id,
        target=loop.sources.skill.name,
        observation=observation,
        authorship=Authorship("model-generated", "skillc improve", generator),
        patterns=[pattern for pattern in shown if committed.kind(library.patterns[pattern].path)],
        paths=files,
    ).path
