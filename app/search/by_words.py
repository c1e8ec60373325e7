"""BM25, at a cost that does not grow with what is stored.

Postings are read for the most telling words first, until a budget is spent. A word past it is
common, and so adds little: it brings in only its newest entries, and is then looked up in each of
those that lead.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from app.search.kinship import Kinship
from app.search.matching import Matched, match
from app.search.query import Query
from app.search.reading import Hit, Part, Place, in_each

POSTINGS_BUDGET = 2000

_POSTINGS_OF_A_COMMON_WORD = 16
_LEADING = 40
_MOST_WORDS_PROBED = 8
# Beside the most telling word, one worth this share is not looked up.
_NEGLIGIBLE = 0.06
_SATURATION = 0.9
_LENGTH_WEIGHT = 0.4
# For a question of one word, the nearer spelling always leads, and BM25 only orders equal ones.
_FLATTENING_FOR_ONE_WORD = 0.02

_Stored = tuple[int, str]
"""A view and a word."""


class Scored(NamedTuple):
    scores: dict[Place, float]
    complete: bool
    """Whether more effort would find nothing else."""
    words: dict[str, float]
    """The stored words that matched, and what each is worth."""


async def score(parts: Sequence[Part], query: Query, effort: int) -> Scored:
    matched, complete = await match(parts, query.terms, effort)
    tally = _Tally(parts, matched, lone=len(query.terms) == 1)
    finding = {
        stored: found.entries
        for each in matched
        if not each.term.filler
        for stored, found in each.words.items()
    }
    by_worth = tally.by_worth()
    rare, common, left = _split(
        filter(finding.__contains__, by_worth), finding, effort * POSTINGS_BUDGET
    )
    few = max(left // max(len(common), 1), effort * _POSTINGS_OF_A_COMMON_WORD)
    cut_short: set[_Stored] = set()

    async def read(view: int, part: Part, stored: Sequence[_Stored], limit: int) -> None:
        words = [word for at, word in stored if at == view]
        found = await part.newest(words, limit, query.since, query.until)
        cut_short.update((view, word) for word, hits in found if len(hits) == limit)
        tally.add(view, found)

    async def read_both(view: int, part: Part) -> None:
        await part.reader.at_once(
            read(view, part, rare, effort * POSTINGS_BUDGET + 1), read(view, part, common, few)
        )

    await in_each(parts, read_both)

    least = tally.worth(by_worth[0]) * _NEGLIGIBLE if by_worth else 0
    unread = [each for each in by_worth if each in cut_short or each not in finding]
    if unread := [each for each in unread if tally.worth(each) > least]:
        await _probe(parts, tally, unread)
    worth = {word: tally.worth((view, word)) for view, word in reversed(by_worth)}
    return Scored(tally.totals(), complete and not cut_short, worth)


def _split(
    words: Iterable[_Stored], entries: Mapping[_Stored, int], budget: int
) -> tuple[list[_Stored], list[_Stored], int]:
    """The words that the budget covers, the others, and what is left of it."""
    covered, others = [], []
    for stored in words:
        if entries[stored] <= budget:
            budget -= entries[stored]
            covered.append(stored)
        else:
            others.append(stored)
    return covered, others, budget


async def _probe(parts: Sequence[Part], tally: "_Tally", unread: Sequence[_Stored]) -> None:
    totals = tally.totals()
    leading = heapq.nlargest(_LEADING, totals, key=totals.__getitem__)

    async def probe(view: int, part: Part) -> None:
        places = [place for place in leading if place[0] == view]
        words = [word for at, word in unread if at == view][:_MOST_WORDS_PROBED]
        wanted = ((word, tally.times[place], *place[1:]) for word in words for place in places)
        tally.add(view, await part.probe(wanted))

    await in_each(parts, probe)


class _Tally:
    """Of the stored words that answer one term, an entry earns from the best alone."""

    def __init__(self, parts: Sequence[Part], matched: Sequence[Matched], *, lone: bool) -> None:
        self.times: dict[Place, int] = {}
        self._earned: list[dict[Place, float]] = [{} for _ in matched]
        self._answers: defaultdict[_Stored, list[tuple[int, float]]] = defaultdict(list)
        self._densities = [_density(part, lone=lone) for part in parts]
        everything = sum(part.entries for part in parts)
        for number, each in enumerate(matched):
            # The many words that a short one begins must not make the word itself seem common.
            near = _rarity(each.entries(Kinship.OTHER_FORM), everything)
            far = _rarity(each.entries(), everything)
            for stored, (kinship, _) in each.words.items():
                rarity = near if kinship >= Kinship.OTHER_FORM else far
                self._answers[stored].append((number, each.term.weight * kinship * rarity))

    def worth(self, stored: _Stored) -> float:
        return max(worth for _, worth in self._answers[stored])

    def by_worth(self) -> list[_Stored]:
        return sorted(self._answers, key=lambda stored: (-self.worth(stored), stored))

    def add(self, view: int, found: Iterable[tuple[str, list[Hit]]]) -> None:
        density, times = self._densities[view], self.times
        for word, hits in found:
            for number, worth in self._answers[view, word]:
                earned = self._earned[number]
                for slot, position, at, occurrences, length in hits:
                    place, points = (view, slot, position), worth * density(occurrences, length)
                    if points > earned.get(place, 0):
                        earned[place], times[place] = points, at

    def totals(self) -> dict[Place, float]:
        totals: dict[Place, float] = {}
        for earned in self._earned:
            both = {place: totals[place] + earned[place] for place in totals.keys() & earned.keys()}
            totals.update(earned)
            totals.update(both)
        return totals


def _rarity(holding: int, entries: int) -> float:
    holding = min(holding, entries)
    return math.log(1 + (entries - holding + 0.5) / (holding + 0.5))


def _density(part: Part, *, lone: bool) -> Callable[[int, int], float]:
    @cache
    def density(occurrences: int, length: int) -> float:
        relative_length = length * part.entries / part.words
        damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * relative_length)
        weight = occurrences * (_SATURATION + 1) / (occurrences + damping)
        return math.pow(weight, _FLATTENING_FOR_ONE_WORD) if lone else weight

    return density
