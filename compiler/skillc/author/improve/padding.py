"""Keyword stuffing that is too slight for the router to mark a skill down, but plain in one edit."""

import re
from collections import Counter
from collections.abc import Container, Iterator
from itertools import groupby

from skillc.base.words import words
from skillc.explore.routing.tokens import is_unspaced, terms

_HEAP, _NEW_IN_HEAP = 6, 4  # words with no grammar between them, and how many of them the skill never had
_PASSAGE = 5  # terms in a row that nobody writes twice by chance
_SENTENCE_END, _CLAUSE_END = r"[.!?](?:\s|$)|\n", r"[.!?:;,](?:\s|$)|[\n()]"


def padding(old: str, new: str, body: Container[str]) -> str:
    """Why the new description is the old one padded; empty if it is not."""
    if _repeats(new) - _repeats(old):
        return "the description repeats itself"
    known = set(terms(old))
    # In a language whose small words the router does not know, every sentence would look like a heap.
    if 10 * sum(not _is_keyword(word) for word in words(old)) >= len(words(old)):
        for heap in _heaps(new):
            unknown = {term for word in heap for term in terms(word) if term not in body} - known
            if len(heap) >= _HEAP and len(unknown) >= _NEW_IN_HEAP:
                return f"the description gains a list of {len(heap)} words that is no sentence"
    return ""


def _repeats(text: str) -> Counter[tuple[str, ...]]:
    """Each passage or clause that is said again, and each word or two that are said twice running."""
    found, said = terms(text), words(text)
    passages = Counter(tuple(found[at : at + _PASSAGE]) for at in range(len(found) - _PASSAGE + 1))
    clauses = Counter(tuple(words(clause)) for clause in re.split(_CLAUSE_END, text))
    repeats = Counter({key: times - 1 for key, times in (passages | clauses).items() if len(key) > 2})
    for size in (1, 2, 3):
        for at in range(len(said) - 2 * size + 1):
            block = said[at : at + size]
            twice = rf"(?i)\b{' '.join(map(re.escape, block * 2))}\b"
            if block == said[at + size : at + 2 * size] and re.search(twice, text):
                repeats[tuple(block)] += 1
    return repeats


def _heaps(text: str) -> Iterator[list[str]]:
    """Keywords with not even a comma between them, and sentences of nothing else."""
    for clause in re.split(_CLAUSE_END, text):
        yield from (list(run) for is_keyword, run in groupby(_parts(clause), _is_keyword) if is_keyword)
    for sentence in re.split(_SENTENCE_END, text):
        if all(map(_is_keyword, parts := _parts(sentence))):
            yield parts


def _parts(text: str) -> list[str]:
    """A compound such as `read/write` is one."""
    return text.lower().replace(",", " ").split()


def _is_keyword(word: str) -> bool:
    return bool(terms(word)) and not is_unspaced(word)
