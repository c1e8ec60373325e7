"""Which stored words answer each word of a question."""

import heapq
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.search.kinship import Kinship, Word
from app.search.query import Term
from app.search.reading import Part, in_each
from app.search.words import takes_prefixes

MOST_WORDS = 128
KEYS_BUDGET = 1500

_MOST_KEYS_OF_A_START = 100
_LEAST_KEYS_OF_A_START = 4
_MOST_WORDS_TAKEN_APART = 4


class Match(NamedTuple):
    kinship: Kinship
    entries: int
    """How many hold the word."""


@dataclass
class Matched:
    term: Term
    words: dict[tuple[int, str], Match] = field(default_factory=dict)
    """By view and stored word."""

    def entries(self, least: float = 0) -> int:
        """About how many hold a word that is at least so near."""
        return sum(each.entries for each in self.words.values() if each.kinship >= least)


async def match(
    parts: Sequence[Part], terms: Sequence[Term], effort: int
) -> tuple[list[Matched], bool]:
    """The terms that occur, or of too many the rarest, and whether all their kin were seen."""
    matched = [Matched(term) for term in terms]
    complete = await _look_up(parts, [(each, each.term.word) for each in matched], effort)
    # The question may hold the compound or the article, and the text the bare word.
    lacking = [each for each in matched if not each.words and each.term.weight == 1]
    pieces = [
        (each, piece)
        for each in lacking[:_MOST_WORDS_TAKEN_APART]
        for piece in each.term.word.pieces
    ]
    await _look_up(parts, pieces, effort)
    found = (each for each in matched if each.words)
    rarest = heapq.nsmallest(
        MOST_WORDS, found, lambda each: (each.entries(), -len(each.term.word.text))
    )
    return rarest, complete


def where_to_look(words: Iterable[Word], effort: int = 1) -> tuple[set[str], int]:
    """The starts of their kin's keys, and how many keys to read of each."""
    starts = set[str]().union(*(word.starts for word in words))
    share = max(KEYS_BUDGET // max(len(starts), 1), _LEAST_KEYS_OF_A_START)
    return starts, effort * min(share, _MOST_KEYS_OF_A_START)


async def _look_up(
    parts: Sequence[Part], sought: Sequence[tuple[Matched, Word]], effort: int
) -> bool:
    starts, limit = where_to_look((word for _, word in sought), effort)
    if not starts:
        return True

    async def look_in(view: int, part: Part) -> bool:
        found = await part.vocabulary(starts, limit) if part.entries else {}
        kin = [
            (matched, kinship, stored, int(entries))
            for matched, word in sought
            for key, stored, entries in {row for at in word.starts for row in found.get(at, ())}
            if (kinship := _kinship(matched, word, key, stored))
        ]
        hidden = await part.hidden_entries({stored for _, _, stored, _ in kin})
        for matched, kinship, stored, entries in sorted(kin, key=lambda each: each[1]):
            if seen := entries - hidden.get(stored, 0):
                matched.words[view, stored] = Match(kinship, seen)
        return all(len(keys) < limit for keys in found.values())

    return all(await in_each(parts, look_in))


def _kinship(matched: Matched, word: Word, key: str, stored: str) -> Kinship | None:
    kinship = word.kinship(key, stored)
    if kinship is None or word is matched.term.word:
        return kinship
    # Two words that end alike have little in common, unless both only carry an article.
    carries_article = kinship is Kinship.PART and len(word.plain) > 2 and takes_prefixes(stored)
    return Kinship.PART if kinship >= Kinship.OTHER_FORM or carries_article else None
