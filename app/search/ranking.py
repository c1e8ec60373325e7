"""The one ranking, behind every search of what an agent remembers."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal, NamedTuple

from app.search import by_words
from app.search.meaning.fusion import fuse
from app.search.neighbours import with_neighbours
from app.search.query import Query
from app.search.reading import Part, Place, in_each
from app.search.sources import Address, Shown, View
from app.store import Reader

RankedBy = Literal["words", "words_and_meaning"]

# What is found may turn out to have expired or to be unwanted, and then more is looked for.
_EFFORTS = (1, 8, 64)
_MOST_IN_VAIN = 5000
_PLACES_AT_ONCE = 500
_ROWS_AT_ONCE = 100


class Found(NamedTuple):
    view: View
    shown: Shown
    at: int
    score: float
    start: int | None
    """Where its nearest passage begins, if it was found more by meaning than by words."""

    def nearest_text(self) -> str:
        entry = None if self.start is None else self.view.source.entry(self.shown.row)
        return entry.text[self.start :] if entry else ""


class Ranking(NamedTuple):
    found: list[Found]
    """The best first. Ties go by view, then the newest message or the lowest key."""
    ranked_by: RankedBy
    words: Mapping[str, float]
    """The stored words that matched, and what each is worth."""


class _Candidate(NamedTuple):
    order: tuple[float, int, int, bytes, int]
    place: Place
    address: Address
    at: int


async def rank(reader: Reader, views: Sequence[View], query: Query, count: int) -> Ranking:
    parts = await reader.each_at_once(Part.open(reader, view) for view in views)
    return await rank_in(parts, query, count)


async def rank_in(parts: Sequence[Part], query: Query, count: int) -> Ranking:
    by_meaning = query.sense and await query.sense.search(parts, query.since, query.until)
    entries = sum(part.entries - part.withdrawn for part in parts)
    loaded: dict[Place, Shown | None] = {}
    for effort in _EFFORTS:
        scored = await by_words.score(parts, query, effort)
        near, all_near = await by_meaning.nearest(effort) if by_meaning else ({}, True)
        own, starts = fuse(scored.scores, near, entries)
        found = await _best(parts, query, with_neighbours(own, count), starts, count, loaded)
        complete = scored.complete and all_near
        if len(found) == count or complete or len(loaded) > count + _MOST_IN_VAIN:
            break
    return Ranking(found, "words_and_meaning" if by_meaning else "words", scored.words)


async def _best(
    parts: Sequence[Part],
    query: Query,
    scores: Mapping[Place, float],
    starts: Mapping[Place, int],
    count: int,
    loaded: dict[Place, Shown | None],
) -> list[Found]:
    found: list[Found] = []
    for places in _batches(scores, count):
        waiting = await _candidates(parts, query, scores, places)
        while waiting and len(found) < count:
            # No more rows than are needed, since each may be large, unless many were of no use.
            size = min(max(count - len(found), len(loaded) - len(found)), _ROWS_AT_ONCE)
            batch, waiting = waiting[:size], waiting[size:]
            await _load(parts, [each for each in batch if each.place not in loaded], loaded)
            found += [
                Found(parts[place[0]].view, shown, at, scores[place], starts.get(place))
                for _, place, _, at in batch
                if (shown := loaded[place])
            ]
        if len(found) >= count or len(loaded) > count + _MOST_IN_VAIN:
            break
    return found[:count]


def _batches(scores: Mapping[Place, float], count: int) -> Iterator[list[Place]]:
    """The best first. Equal scores stay together, since their order is not known yet."""
    places = sorted(scores, key=scores.__getitem__, reverse=True)
    start, size = 0, 2 * count
    while start < len(places):
        end = min(start + size, len(places))
        while end < len(places) and scores[places[end]] == scores[places[end - 1]]:
            end += 1
        yield places[start:end]
        start, size = end, _PLACES_AT_ONCE


async def _candidates(
    parts: Sequence[Part], query: Query, scores: Mapping[Place, float], places: Sequence[Place]
) -> list[_Candidate]:
    candidates = []
    found = await in_each(
        parts, lambda view, part: part.keys_and_times(each for each in places if each[0] == view)
    )
    for view, (part, entries) in enumerate(zip(parts, found, strict=True)):
        for (slot, position), (key, at) in entries.items():
            place = view, slot, position
            if query.since <= at <= query.until and part.view.shows(key):
                order = -scores[place], view, -at if position else 0, key, -position
                candidates.append(_Candidate(order, place, (key, position), at))
    return sorted(candidates)


async def _load(
    parts: Sequence[Part], batch: Sequence[_Candidate], loaded: dict[Place, Shown | None]
) -> None:
    async def load(number: int, part: Part) -> None:
        view = part.view
        if places := {each.address: each.place for each in batch if each.place[0] == number}:
            rows = await (view.load or view.source.load)(part.reader, view.chain, list(places))
            loaded.update({place: rows.get(address) for address, place in places.items()})

    await in_each(parts, load)
