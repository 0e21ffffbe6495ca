"""Names a library's subjects in a few hundred characters, so that a model knows when to search it."""

import heapq
from collections.abc import Iterable, Iterator, Sequence

from skillc.base.text import shorten
from skillc.explore.routing.query import is_telling
from skillc.explore.routing.tokens import terms_of

LONGEST = 640  # characters; the instructions and the search tool's description each hold them once
_LONGEST_ABOUT = 160
_LONGEST_CATEGORIES = 240
_LONGEST_LABEL = 40
# Common in skills' names, and the subject of none.
_ROLES = "advanced advisor best builder creator expert generator guide helper master patterns practices pro "
_ROLES += "senior skill specialist"


def subjects(names: Sequence[str], categories: Sequence[str], about: str) -> str:
    """The skills' names if they all fit; or else the categories, and the words that cover most names."""
    opening = f"{shorten(about, _LONGEST_ABOUT).rstrip('.')}. " if about.strip() else ""
    if len(whole := f"{opening}Skills: {', '.join(names) or 'none yet'}.") <= LONGEST:
        return whole
    if categories:
        labels = (shorten(label, _LONGEST_LABEL) for label in categories)
        opening += f"Categories: {_as_many_as_fit(labels, _LONGEST_CATEGORIES)}. "
    opening, ending = f"{opening}Subjects: ", " and more."
    return opening + _as_many_as_fit(_covering_words(names), LONGEST - len(opening) - len(ending)) + ending


def _covering_words(names: Sequence[str]) -> Iterator[str]:
    """Each next word is the one in most of the names that no word before it is in."""
    holders: dict[str, set[str]] = {}
    spelling: dict[str, str] = {}
    roles = set(_ROLES.split())
    for name in names:
        for word in (word for word in name.split("-") if word not in roles):
            for term in filter(is_telling, terms_of(word)):
                holders.setdefault(term, set()).add(name)
                spelling[term] = min(spelling.get(term, word), word, key=len)
    queue = sorted((-len(some), term) for term, some in holders.items())
    covered: set[str] = set()
    while queue:
        promised, term = heapq.heappop(queue)
        new = holders[term] - covered
        if len(new) < -promised:
            heapq.heappush(queue, (-len(new), term))
            continue
        # A prefix of every name, such as a company's, tells no subjects apart.
        if 2 * len(new) <= len(names):
            covered |= new
        yield spelling[term]


def _as_many_as_fit(items: Iterable[str], room: int) -> str:
    text = ""
    for item in items:
        if len(longer := f"{text}, {item}" if text else item) > room:
            break
        text = longer
    return text
