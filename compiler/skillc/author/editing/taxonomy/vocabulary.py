"""What each skill is about, as terms, and which words best tell one group of skills from the rest."""

import math
import re
from collections import Counter
from collections.abc import Collection, Sequence

from skillc.author.editing.taxonomy.clustering import Vector, unit
from skillc.base.words import words
from skillc.core.source.model import Library, Skill
from skillc.explore.routing.tokens import count_terms, is_unspaced, terms, terms_of, weak_terms

# How skills describe themselves, whatever their subject.
_FILLER = """
    add advanced apply approach asked build building complete comprehensive cover create deep elite execute
    expert expertise focus full generate generation generator guidance guide handle implement implementation
    invoke master mastery mention modern multi pattern perform practice pro proactively production produce
    professional proper ready real run senior set setup specialist specialize specializing support task
    technique trigger workflow write
"""
_NAME_WEIGHT = 2.0
_OPENING = 3000  # characters of a body
_SUBJECT = 6  # skills that a term needs for its full weight


class Vocabulary:
    def __init__(self, library: Library, skills: Collection[Skill]) -> None:
        dull = weak_terms() | set(terms(_FILLER))
        self.counts: dict[str, Vector] = {}
        self.spellings: dict[str, Counter[str]] = {}
        written: Counter[str] = Counter()
        in_names: set[str] = set()
        for skill in skills:
            name, text = set(terms(skill.name)), Counter(terms(skill.description))
            self.counts[skill.name] = {
                term: math.log2(1 + text[term]) + _NAME_WEIGHT * (term in name)
                for term in sorted(name | text.keys())
                if term not in dull and not term.isdigit() and (len(term) > 1 or is_unspaced(term))
            }
            written.update(re.findall(r"[^\W_]+(?:\+\+|#)?", skill.description))
            in_names.update(words(skill.name))
        # A name has no capitals to learn from, so it only lends a spelling that no description has.
        for word, times in (dict.fromkeys(sorted(in_names), 0) | written).items():
            if len(its := [term for plain in words(word) for term in terms_of(plain)]) == 1:
                self.spellings.setdefault(its[0], Counter())[word] += times
        self.users = Counter(term for counts in self.counts.values() for term in counts)
        self.vectors = self.weighed(
            {skill.name: count_terms(library.body(skill)[:_OPENING]) for skill in skills}
        )

    def weighed(self, bodies: dict[str, dict[str, int]]) -> dict[str, Vector]:
        """A description is short, so the body's opening counts too, for terms that some description has."""
        total, in_bodies = len(bodies), Counter(term for body in bodies.values() for term in body)
        # A term that two skills share by chance would outweigh a subject that twenty have.
        worth = {
            term: math.log(1 + total / max(users, in_bodies[term] * 0.6)) ** 1.3
            * min(1, math.log(users, _SUBJECT))
            for term, users in self.users.items()
        }
        vectors = {}
        for name, body in bodies.items():
            head = unit({term: n * worth[term] for term, n in self.counts[name].items()})
            rest = unit({term: math.log2(1 + n) * worth[term] for term, n in body.items() if term in worth})
            vectors[name] = unit({t: head.get(t, 0) + rest.get(t, 0) for t in head | rest})
        return vectors

    def telling(self, members: Sequence[str], most: int) -> list[str]:
        """Terms that many of these skills have and few others do, favouring skills not yet covered."""
        holders: dict[str, list[str]] = {}
        for name in members:
            for term in self.counts[name]:
                if not (is_unspaced(term) and len(term) == 1):
                    holders.setdefault(term, []).append(name)
        need = dict.fromkeys(members, 1.0)

        def worth(term: str) -> float:
            covered = sum(
                need[name] * math.sqrt(self.vectors[name].get(term, 1e-4)) for name in holders[term]
            )
            return covered * math.pow(len(holders[term]) / self.users[term], 0.2)

        candidates, chosen = sorted(holders, key=lambda term: (-worth(term), term))[: 4 * most], list[str]()
        while candidates and len(chosen) < most:
            candidates.remove(best := max(candidates, key=worth))
            chosen.append(best)
            for name in holders[best]:
                need[name] *= 0.6
        return chosen

    def spelt(self, term: str) -> str:
        """The word that most skills write for it."""
        forms: Counter[str] = Counter()
        for word, times in self.spellings.get(term, {term: 1}).items():
            forms[word.lower()] += times
        return self.cased(forms.most_common(1)[0][0])

    def cased(self, word: str) -> str:
        """With its capitals, if it is a name or an acronym."""
        seen = self.spellings.get("".join(terms_of(word))) or Counter()
        capitals = [form for form, _ in seen.most_common() if form.lower() == word != form]
        return capitals[0] if capitals and seen[capitals[0]] > 2 * seen[word] else word
