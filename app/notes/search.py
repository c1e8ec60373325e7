"""Ranked search, at a cost that does not grow with the shelf.

Postings are read for the rarest words first, until a budget is spent. While it lasts, the ranking
is exact. A word past it is common, and so adds little to a score: it brings in only its best
notes, and its rarity may be an estimate. The leading notes are then scored in full, common words
included, from their own stored terms. Notes that the caller does not see count for nothing.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache

from app.memory.documents import Document, search_terms
from app.notes import queries
from app.notes.queries import Index, Spread
from app.notes.ranking import Bm25
from app.notes.schemas import Note
from app.notes.shelves import Shelf
from app.notes.tables import Measure, is_sampled
from app.store import Reader

POSTINGS_BUDGET = 2500
LARGEST_UNSAMPLED_SHELF = 1000
MOST_WORDS = 128

_POSTINGS_OF_A_COMMON_WORD = 32
_ROOM_FOR_A_LOW_ESTIMATE = 256
_RUNNERS_UP = 48

_Place = tuple[int, str]
"""A shelf's position among those searched, and a name. Ties sort by this."""


@dataclass(frozen=True)
class _Searched:
    shelf: Shelf
    index: Index
    spreads: Mapping[str, Spread]


@dataclass(frozen=True)
class _Candidates:
    scores: Mapping[_Place, float]
    """As far as the postings that were read can tell."""
    rarities: Mapping[str, float]
    complete: bool


async def search(reader: Reader, shelves: Sequence[Shelf], query: str, limit: int) -> list[Note]:
    """The best notes, the very best first."""
    seen = [(shelf, *await _as_seen(reader, shelf)) for shelf in shelves]
    seen = [(shelf, index, counts) for shelf, index, counts in seen if counts["notes"]]
    words = await _telling_words(reader, [index for _, index, _ in seen], query)
    searched, totals = [], Counter[Measure]()
    for shelf, index, counts in seen:
        searched.append(_Searched(shelf, index, await _spreads(reader, index, counts, words)))
        totals += counts
    bm25 = Bm25(totals["notes"], totals["words"])

    effort = 1
    found = await _candidates(reader, searched, bm25, effort)
    # A few notes with many like words can use up the budget and hide the others.
    while not found.complete and len(found.scores) < limit:
        effort *= 8
        found = await _candidates(reader, searched, bm25, effort)

    rows: dict[_Place, Document] = {}
    leading = _best(found.scores, limit if found.complete else limit + _RUNNERS_UP)
    for position, each in enumerate(searched):
        names = [name for at, name in leading if at == position]
        for row in await queries.notes_named(reader, each.shelf.chain, names):
            rows[position, row.id] = row
    scores = {place: _score(row, found.rarities, bm25) for place, row in rows.items()}
    return [searched[at].shelf.present(rows[at, name]) for at, name in _best(scores, limit)]


async def _as_seen(reader: Reader, shelf: Shelf) -> tuple[Index, Counter[Measure]]:
    counts = await queries.shelf_counts(reader, shelf.chain)
    if not counts["notes"] or not await shelf.is_served(reader):
        return Index(shelf.chain, ()), Counter()
    hidden = await shelf.hidden_notes(reader)
    counts["notes"] -= len(hidden)
    counts["words"] -= sum(hidden.values())
    counts["sampled"] -= sum(map(is_sampled, hidden))
    return Index(shelf.chain, hidden), counts


async def _telling_words(reader: Reader, indexes: Sequence[Index], query: str) -> list[str]:
    """All the query's words, or of too many the rarest that occur. Then the longer goes first."""
    words = sorted(set(search_terms(query)))
    if len(words) <= MOST_WORDS:
        return words
    counts: Counter[str] = Counter()
    for index in indexes:
        counts += await queries.count_up_to(reader, index, words, _POSTINGS_OF_A_COMMON_WORD)
    return sorted(heapq.nsmallest(MOST_WORDS, counts, lambda w: (counts[w], -len(w), w)))


async def _spreads(
    reader: Reader, index: Index, counts: Counter[Measure], words: Sequence[str]
) -> dict[str, Spread]:
    sampled = counts["notes"] > LARGEST_UNSAMPLED_SHELF and counts["sampled"] > 0
    scale = counts["notes"] / counts["sampled"] if sampled else 1
    counted = await queries.spreads(reader, index, words, sampled=sampled)
    return {
        word: Spread(each.postings * scale, each.notes * scale) for word, each in counted.items()
    }


def _limits(searched: Sequence[_Searched], effort: int) -> list[dict[str, int]]:
    """How many postings to read of each word, on each shelf."""
    limits: list[dict[str, int]] = [{} for _ in searched]
    left = POSTINGS_BUDGET
    for expected, position, word in sorted(
        (int(spread.postings), position, word)
        for position, each in enumerate(searched)
        for word, spread in each.spreads.items()
    ):
        enough = 2 * expected + _ROOM_FOR_A_LOW_ESTIMATE
        limits[position][word] = effort * min(enough, max(left, _POSTINGS_OF_A_COMMON_WORD))
        left -= expected
    return limits


async def _candidates(
    reader: Reader, searched: Sequence[_Searched], bm25: Bm25, effort: int
) -> _Candidates:
    matching_notes: defaultdict[str, float] = defaultdict(float)
    lists: list[tuple[int, str, dict[str, int]]] = []
    lengths: list[dict[str, int]] = [{} for _ in searched]
    complete = True
    for position, limits in enumerate(_limits(searched, effort)):
        each = searched[position]
        # More effort is needed where a few notes have thousands of postings, too many to fetch.
        found = await queries.postings(reader, each.index, limits, summed=effort > 1)
        for word, rows in found.items():
            occurrences: dict[str, int] = {}
            for _, name, count, length, _ in rows:
                occurrences[name] = occurrences.get(name, 0) + count
                lengths[position][name] = length
            lists.append((position, word, occurrences))
            if sum(row[-1] for row in rows) < limits[word]:
                matching_notes[word] += len(occurrences)
            else:
                matching_notes[word] += max(len(occurrences), each.spreads[word].notes)
                complete = False

    rarities = {word: bm25.rarity(count) for word, count in sorted(matching_notes.items())}
    weight = cache(bm25.weight)
    scores: defaultdict[_Place, float] = defaultdict(float)
    # By word, as `_score` adds them up, so that equal notes tie on either shelf.
    for position, word, occurrences in sorted(lists, key=lambda each: each[1]):
        rarity, length_of = rarities[word], lengths[position]
        for name, count in occurrences.items():
            scores[position, name] += rarity * weight(count, length_of[name])
    return _Candidates(scores, rarities, complete)


def _score(note: Document, rarities: Mapping[str, float], bm25: Bm25) -> float:
    terms = note.terms or ""
    length = terms.count(" ")
    return sum(
        rarity * bm25.weight(terms.count(f" {word}"), length) for word, rarity in rarities.items()
    )


def _best(scores: Mapping[_Place, float], count: int) -> list[_Place]:
    ranked = heapq.nsmallest(count, [(-score, place) for place, score in scores.items()])
    return [place for _, place in ranked]
