"""Opening a part of the index together with what a question will probably need of it.

A ranking goes from words to postings to entries, and each step takes a round trip. Where few
entries hold the words, one trip can bring all three. The ranking is the same either way: what was
not read ahead is read when it is asked for.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from operator import itemgetter
from typing import Any

import sqlalchemy as sa

from app.search.matching import where_to_look
from app.search.query import Query
from app.search.reading import (
    HIT,
    Hit,
    Key,
    Part,
    Place,
    begun_by,
    grouped,
    in_part,
    joined,
    listed,
)
from app.search.sources import Source, View
from app.search.tables import ENTRIES, POSTINGS, VOCABULARY
from app.store import LIMIT, Chain, Dialect, Reader, Statement

# Past these, guessing wrong would cost more than the trips that it saves.
_MOST_TERMS = 16
_MOST_POSTINGS = 600


def _postings_under(dialect: Dialect) -> sa.Select[Any]:
    """For each range whose words have fewer postings than the limit, all those, with entry keys."""
    each = listed(dialect, "wanted", "first", "beyond", texts=2)
    words, postings, entries = VOCABULARY.c, POSTINGS.c, ENTRIES.c
    in_range = (
        sa.select(words.word, words.entries)
        .where(in_part(VOCABULARY), words.key >= each.c.first, words.key < each.c.beyond)
        .order_by(words.key, words.word)
        .limit(LIMIT)
        .correlate(each)
        .subquery()
    )
    in_hex = (
        sa.func.encode(entries.key, "hex") if dialect == "postgresql" else sa.func.hex(entries.key)
    )
    key = sa.select(in_hex).where(
        in_part(ENTRIES), entries.slot == postings.slot, entries.position == postings.position
    )
    of_word = sa.select(
        postings.word, key.scalar_subquery().label("key"), *(postings[name] for name in HIT)
    ).where(in_part(POSTINGS), postings.word == in_range.c.word)
    of_range = sa.select(joined(dialect, of_word, in_range).label("postings")).select_from(in_range)
    total = sa.select(sa.func.sum(in_range.c.entries)).scalar_subquery()
    return sa.select(each.c.first, sa.case((total < LIMIT, joined(dialect, of_range, each))))


_POSTINGS_UNDER = Statement(_postings_under)
_time_and_place = itemgetter(*map(HIT.index, ("at", "slot", "position")))


@dataclass(frozen=True)
class _ReadAhead(Part):
    _keys: dict[str, tuple[list[Key], int]] = field(default_factory=dict)
    """By start, with the limit under which they were read."""
    _hits: dict[str, set[Hit]] = field(default_factory=dict)
    """All that a word has, or none."""
    _entries: dict[tuple[int, int], tuple[bytes, int]] = field(default_factory=dict)

    async def vocabulary(self, starts: Collection[str], limit: int) -> dict[str, list[Key]]:
        known = {}
        for start in starts:
            keys, read_to = self._keys.get(start, ([], 0))
            if len(keys) < read_to or limit <= read_to:
                known[start] = keys[:limit]
        return known | await super().vocabulary(set(starts) - known.keys(), limit)

    async def newest(
        self, words: Collection[str], limit: int, since: int, until: int
    ) -> list[tuple[str, list[Hit]]]:
        found = await super().newest([w for w in words if w not in self._hits], limit, since, until)
        for word in self._hits.keys() & words:
            in_time = (hit for hit in self._hits[word] if since <= _time_and_place(hit)[0] <= until)
            found.append((word, sorted(in_time, key=_time_and_place, reverse=True)[:limit]))
        return found

    async def probe(
        self, wanted: Iterable[tuple[str, int, int, int]]
    ) -> list[tuple[str, list[Hit]]]:
        wanted = set(wanted)
        found = await super().probe(each for each in wanted if each[0] not in self._hits)
        return found + [
            (word, [hit for hit in self._hits[word] if (word, *_time_and_place(hit)) in wanted])
            for word in self._hits.keys() & {each[0] for each in wanted}
        ]

    async def keys_and_times(
        self, places: Iterable[Place]
    ) -> dict[tuple[int, int], tuple[bytes, int]]:
        places = list(places)
        found = await super().keys_and_times(p for p in places if p[1:] not in self._entries)
        return found | {p[1:]: self._entries[p[1:]] for p in places if p[1:] in self._entries}


async def read_ahead(reader: Reader, source: Source, chain: Chain, query: Query) -> Part:
    """The part of a view that hides nothing."""
    view = View(source, chain)
    if len(query.terms) > _MOST_TERMS:
        return await Part.open(reader, view)
    words = [term.word for term in query.terms]
    starts, limit = where_to_look(words)
    piece_starts, piece_limit = where_to_look(piece for word in words for piece in word.pieces)
    widest = [each for each in starts if not each.startswith(tuple(starts - {each}))]
    unsized = Part(reader, view)
    part, keys, piece_keys, postings = await reader.at_once(
        Part.open(reader, view),
        unsized.vocabulary(starts, limit),
        unsized.vocabulary(piece_starts, piece_limit),
        unsized.each(
            _POSTINGS_UNDER, map(begun_by, widest), limit=_MOST_POSTINGS // max(len(widest), 1)
        ),
    )
    if part.withdrawn:
        return part
    hits, entries = defaultdict(set), {}
    for _, text in postings:
        for word, key, *numbers in grouped(text.split(","), 2 + len(HIT)):
            slot, position, at, occurrences, length = map(int, numbers)
            hits[word].add((slot, position, at, occurrences, length))
            entries[slot, position] = bytes.fromhex(key), at
    known = {start: (piece_keys.get(start, []), piece_limit) for start in piece_starts}
    known |= {start: (keys.get(start, []), limit) for start in starts}
    return _ReadAhead(
        reader, view, part.entries, part.words, _keys=known, _hits=dict(hits), _entries=entries
    )
