"""A deterministic stand-in for a host and its model, for trying cases out. It certifies nothing.

It loads the listed skill that shares the most words with the prompt, and answers with that skill's
text, unless one of its `replies` applies.
"""

import json
import os
from functools import lru_cache

from skillc import __version__
from skillc.base.words import words
from skillc.core.source.model import Record
from skillc.evaluate.harness import judging
from skillc.evaluate.harness.protocol import Blocked, Harness, Health, Reply
from skillc.evaluate.harness.workspace import Workspace

_FEWEST_SHARED_WORDS = 2


class Mock(Harness):
    adapter = "mock"
    tested = "synthetic"

    @property
    def synthetic(self) -> bool:
        return True

    def health(self) -> Health:
        return Health(__version__)

    def discover(self, workspace: Workspace) -> list[str]:
        folder = os.path.join(workspace.root, workspace.skills_folder)
        return sorted(os.listdir(folder)) if os.path.isdir(folder) else []

    def run(self, workspace: Workspace, prompt: str, tools: str) -> Reply:
        reply = Reply("No skill applies.", model=self.model or "mock")
        if question := judging.question_in(prompt):
            reply.text = _judge(question)
        else:
            self._work(workspace, prompt, reply)
        reply.spend(len(prompt.split()), len(reply.text.split()), 0)
        return reply

    def _work(self, workspace: Workspace, prompt: str, reply: Reply) -> None:
        if skill := _closest(workspace, prompt):
            with open(os.path.join(workspace.root, workspace.entry(skill)), encoding="utf-8") as stream:
                reply.text = stream.read()
            reply.call("read", {"path": workspace.entry(skill)}, skill).end(True, reply.text)
            reply.loaded.append(skill)
        for scripted in self.settings.get("replies", ()):
            if scripted.get("when", "").lower() in prompt.lower() and scripted.get("skill", skill) == skill:
                _play(scripted, workspace, reply)
                return


def _play(scripted: Record, workspace: Workspace, reply: Reply) -> None:
    reply.text = scripted.get("say", reply.text)
    if "blocked" in scripted:
        reply.blocked = Blocked("provider", scripted["blocked"])
    for stated in scripted.get("calls", ()):
        call = reply.call(stated["name"], stated.get("input", {}))
        call.end(stated.get("ok", True), "")
        if "deniedBy" in stated:
            call.status, call.control = "denied", stated["deniedBy"]
    for path, text in scripted.get("write", {}).items():
        place = os.path.join(workspace.root, path)
        os.makedirs(os.path.dirname(place), exist_ok=True)
        with open(place, "wb") as stream:
            stream.write(text.encode(errors="replace"))
        reply.call("write", {"path": path}).end(True, "")


@lru_cache(maxsize=20_000)
def _words(text: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in words(text) if len(word) > 3)


def _closest(workspace: Workspace, prompt: str) -> str:
    shared = {
        name: len(_words(prompt) & _words(f"{name} {built.description}"))
        for name, (built, _) in workspace.catalog.items()
        if workspace.offers(name)
    }
    best = max(shared, key=shared.__getitem__, default="")
    return best if shared.get(best, 0) >= _FEWEST_SHARED_WORDS else ""


def _judge(question: Record) -> str:
    """A criterion passes if the work has at least half of its words."""
    work = _words(" ".join([question["response"], *question["files"].values()]))
    verdicts = []
    for number, text in question["criteria"].items():
        found, wanted = len(_words(text) & work), len(_words(text))
        evidence = f"the work has {found} of its {wanted} words"
        verdicts.append({"criterion": int(number), "evidence": evidence, "passed": 2 * found >= wanted > 0})
    return json.dumps({"verdicts": verdicts})
