"""The server's shortlist must change nothing about the router's answer."""

import random

import pytest

from skillc.core.trees.work import WorkTree
from skillc.explore.routing.store import router_of

TEXT = (
    "pdf merge debug debugger autodebug chart graph deploy release invoice mail translate review test "
    "database migrate image resize the create 翻译 报告 数据"
)
WORDS = TEXT.split()


@pytest.mark.parametrize("with_meaning", [False, True])
def test_the_shortlist_ranks_as_the_router_does(lib, with_meaning):
    from skillc.explore.mcp.search import Searcher

    chance = random.Random(7)

    def words(most):
        return " ".join(chance.choices(WORDS, k=chance.randint(1, most)))

    for number in range(150):
        description = f"{words(6)}." + f" Not for {words(2)}." * (number % 2)
        lib.skill(f"{chance.choice(WORDS[:18])}-n{number}", description, words(40))
    router = router_of(WorkTree(lib.root))
    names = router.skills.names
    if with_meaning:
        router.similarity = lambda text: [random.Random(text + name).uniform(-0.1, 0.6) for name in names]
    searcher, verdicts = Searcher(router, names), set()
    for number in range(120):
        endings = ("", f", without {words(3)}", f". Use {chance.choice(names)}", " zebra quartz violin kayak")
        request = words(4) + endings[number % 4]
        routing = router.route(request)
        assert searcher.search(request, 5) == (list(routing.skills)[:5], not routing.abstain), request
        verdicts.add(routing.abstain)
    assert verdicts == {True, False} or with_meaning
