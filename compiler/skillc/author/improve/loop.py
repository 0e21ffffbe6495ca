"""The rounds of `improve`: brief the agent, judge its edit, and keep the best."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Sequence
from typing import NamedTuple

from skillc.author.improve.brief import Brief, write_brief
from skillc.author.improve.cases import SELECTION
from skillc.author.improve.journal import Journal
from skillc.author.improve.judge import Verdict, judge
from skillc.author.improve.measures import Measure, Version
from skillc.author.improve.scores import Score
from skillc.author.improve.sources import Changes, Sources
from skillc.base.text import count, shorten
from skillc.core.source.model import Record
from skillc.evaluate.evals.trials.plans import HarnessBlocked
from skillc.evaluate.evals.trials.recording import Masker
from skillc.evaluate.harness.protocol import Harness
from skillc.evaluate.harness.writing import write_with
from skillc.govern.attempts import Step, record_attempt
from skillc.govern.ledger import Ledger

_HOW = (
    "The skill's sources are in the current folder, and its instructions are in {entry}. "
    "Edit them there with your tools, and then say in one sentence what you changed and why."
)


class Limits(NamedTuple):
    lines: int  # in one edit
    rounds: int
    patience: int  # rounds in a row with no gain
    usd: float | None
    tokens: int | None


class Loop:
    def __init__(
        self,
        sources: Sources,
        start: Version,
        measures: Sequence[Measure],
        writer: Harness,
        journal: Journal,
        limits: Limits,
        proposal_id: str,
    ) -> None:
        self.sources, self.start, self.measures, self.writer = sources, start, measures, writer
        self.journal, self.limits, self.proposal_id = journal, limits, proposal_id
        self.rounds: list[Record] = journal.data["rounds"]
        self.changes = _decoded(journal.data.get("best", {}))
        self.best = sources.version(sources.tree_with(self.changes)) if self.changes else start

    def run(self, tell: Callable[[str], None]) -> str:
        """Returns why it stopped."""
        while True:
            if self.journal.data["edit"] is None:
                if reason := self._limit_reached() or self._nothing_to_gain():
                    return reason
                if not (brief := self._brief()).failures:
                    return "no training case fails, so there is nothing to tell the agent"
                failing = count(brief.failures, "failing training case")
                tell(f"Round {len(self.rounds) + 1}: {self.writer.name} is working on {failing}.")
                self._write(brief)
            self._judge(self.journal.data["edit"])
            last = self.rounds[-1]
            tell(
                f"Round {last['round']}: {last['status']}: {'; '.join(last['reasons']) or last['selection']}"
            )

    def _limit_reached(self) -> str:
        limits, spent = self.limits, self.journal.data
        if len(self.rounds) >= limits.rounds:
            return f"the limit of {count(limits.rounds, 'round')} is reached"
        for unit, limit, option in (
            ("usd", limits.usd, "--max-cost"),
            ("tokens", limits.tokens, "--max-tokens"),
        ):
            if limit is not None and spent[unit] is None and self.rounds:
                return f"{self.writer.name} does not report what {option} limits"
            if limit is not None and (spent[unit] or 0) >= limit:
                return f"the limit of {option} is reached"
        recent = [one["status"] for one in self.rounds[-limits.patience :]]
        if recent.count("rejected") == limits.patience:
            return f"{count(limits.patience, 'round')} in a row brought no gain"
        return ""

    def _nothing_to_gain(self) -> str:
        score = Score.of(self.measures[0].results(self.best, SELECTION).values())
        return (
            "every selection case passes, so no edit could score better"
            if score.passed == score.cases
            else ""
        )

    def _brief(self) -> Brief:
        skill = self.sources.skill
        how = _HOW.format(entry=skill.entry.removeprefix(f"{skill.folder}/"))
        return write_brief(self.measures, self.best, Ledger(self.sources.work), self.limits.lines, how)

    def _write(self, brief: Brief) -> None:
        """The answer is saved before it is judged, so that an interruption does not pay for it twice."""
        reply, changes, problems = write_with(
            self.writer, brief.text, self.sources.with_changes(self.changes)
        )
        self.journal.spend(reply.cost_usd, reply.input_tokens, reply.output_tokens)
        if not reply.blocked:
            self.journal.data["edit"] = {
                "changes": _encoded(changes),
                "problems": problems,
                "said": shorten(Masker(self.writer.env)(reply.text), 300),
                "model": reply.model,
                "patterns": [pattern.id for pattern in brief.patterns],
            }
        self.journal.save()
        if reply.blocked:
            raise HarnessBlocked(self.writer, reply.blocked)

    def _judge(self, edit: Record) -> None:
        sources, written = self.sources, _decoded(edit["changes"])
        changes = {
            path: content
            for path, content in (self.changes | written).items()
            if content != sources.files.get(path)
        }
        verdict, attempt = Verdict(["the agent changed no file"]), None
        if written or edit["problems"]:
            tree_id = sources.tree_with(changes)
            step = Step(sources.revisions, sources.change(self.best, tree_id), self.limits.lines)
            after = Version(tree_id, step.change.after)
            reasons = edit["problems"] + sources.off_limits(written)
            verdict = Verdict(reasons) if reasons else judge(step, self.best, after, self.measures)
            fields = verdict.fields(self.measures[0])
            if edit["problems"]:
                # What was at fault is not in the tree, and the rest of the change has not been judged.
                fields["changeDigest"] = None
            record, _ = record_attempt(
                sources.work, self.proposal_id, step, edit["said"], verdict.reasons, fields
            )
            attempt = record.path
            if not verdict.reasons:
                self.best, self.changes = after, changes
        self.rounds.append(
            {
                "round": len(self.rounds) + 1,
                "status": "rejected" if verdict.reasons else "accepted",
                "reasons": verdict.reasons,
                "selection": verdict.selection and str(verdict.selection),
                "passed": verdict.selection and round(verdict.selection.after.passed, 4),
                "attempt": attempt,
                **{key: edit[key] for key in ("said", "model", "patterns")},
            }
        )
        self.journal.data |= {"edit": None, "best": _encoded(self.changes)}
        self.journal.save()


def _encoded(changes: Changes) -> dict[str, str | None]:
    return {
        path: None if content is None else b64encode(content).decode() for path, content in changes.items()
    }


def _decoded(saved: dict[str, str | None]) -> dict[str, bytes | None]:
    return {path: None if text is None else b64decode(text) for path, text in saved.items()}
