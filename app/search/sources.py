"""What a feature declares to have its records recalled. The index follows from that."""

from collections import Counter
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from app.core.scope import Scope
from app.search import tables
from app.search.tables import EntryRow, Posting, Size, Spread, Withdrawn, slot_of
from app.search.vector_tables import erase_of_entries, erase_of_rows
from app.search.words import plain, tails, words
from app.store import Chain, Chained, Feed, Learner, Reader, Step, Values
from app.web.caller import Caller

MOST_DIFFERENT_WORDS = 20_000
_MOST_TAILS = 10_000

Address = tuple[bytes, int]
"""An entry's key and position."""


class Entry(NamedTuple):
    """What is recalled of one row."""

    key: bytes
    """With the position, it names the row among those of its source and chain."""
    position: int
    """From 1 where entries follow each other under one key, and lend to those beside. Else 0."""
    at: int
    text: str


class Shown(NamedTuple):
    row: Any
    ref: Mapping[str, object]
    """What the source's own read route takes."""
    text: str


Load = Callable[[Reader, Chain, Sequence[Address]], Awaitable[Mapping[Address, Shown]]]


class Asking(NamedTuple):
    """Who recalls, and for whom. The caller may read that learner's memory in this scope."""

    caller: Caller
    scope: Scope
    learner: Learner
    switched_off: bool
    """Whether a freeze has switched the learner's memory off."""


@dataclass(frozen=True)
class View:
    """One source's entries on one chain, as far as the caller may read them."""

    source: "Source"
    chain: Chain
    hidden: Collection[bytes] = ()
    """The keys of entries that count for nothing."""
    only: Collection[bytes] | None = None
    """If set, the keys of the entries that are wanted."""
    load: Load | None = None
    """In place of the source's own."""

    def shows(self, key: bytes) -> bool:
        return key not in self.hidden and (self.only is None or key in self.only)


class Source(Feed):
    def __init__(
        self,
        name: str,
        table: Chained[Any],
        *,
        entry: Callable[[Any], Entry | None],
        load: Load,
        views: Callable[[Reader, Asking], Awaitable[Sequence[View]]] | None = None,
    ) -> None:
        """
        `entry` depends on the row alone, and gives the same in every later release. `load` gives
        those of the rows that may be read now. `views` says what is recalled for whom: by default,
        what lies on the learner's own chain.
        """
        fed = (tables.ENTRIES, tables.POSTINGS, tables.VOCABULARY, tables.SIZES)
        super().__init__(table, fed, self._indexed)
        self.name, self.entry, self.load = name, entry, load
        self.views = views or self._learners_own

    def outdated(self, gone: Sequence[Any], new: Sequence[Any]) -> Step:
        return erase_of_rows(row.anchor for row in gone)

    async def _learners_own(self, _: Reader, asking: Asking) -> Sequence[View]:
        return [] if asking.switched_off else [View(self, Chain.of_learner(asking.learner))]

    def _indexed(self, row: Any) -> Sequence[Sequence[Values]]:
        entry = None
        # Damage must not stand in the way of an erasure.
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            entry = self.entry(row)
        if entry is None:
            return (), (), (), ()
        part, slot = (row.anchor.chain, self.name), slot_of(entry.key)
        written = words(entry.text)
        counts, length = dict(islice(Counter(written).items(), MOST_DIFFERENT_WORDS)), len(written)
        made_of = row.anchor.seq, row.anchor.digest
        return (
            [EntryRow(*part, slot, entry.position, entry.key, entry.at, length, *made_of)],
            [
                Posting(*part, word, entry.at, slot, entry.position, count, length)
                for word, count in counts.items()
            ],
            [Spread(*part, key, word, 1) for key, word in _keys(counts)],
            [Size(*part, "entries", 1), Size(*part, "words", length)],
        )


class Withdrawal(Feed):
    """A row of another table, on the same chain, that takes an entry out of every result."""

    def __init__(
        self, source: Source, table: Chained[Any], address: Callable[[Any], Address]
    ) -> None:
        def derive(row: Any) -> Sequence[Sequence[Values]]:
            part, (key, position) = (row.anchor.chain, source.name), address(row)
            return [Withdrawn(*part, slot_of(key), position)], [Size(*part, "withdrawn", 1)]

        super().__init__(table, (tables.WITHDRAWN, tables.SIZES), derive)

    def outdated(self, gone: Sequence[Any], new: Sequence[Any]) -> Step:
        return erase_of_entries(place for row in new for place in self.derive(row)[0])


def strings_in(value: Any) -> Iterator[str]:
    """Of a JSON value, without the names of its members."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def _keys(words: Collection[str]) -> Iterator[tuple[str, str]]:
    """What each is listed under."""
    yield from ((plain(word), word) for word in words)
    yield from islice(((tail, word) for word in words for tail in tails(plain(word))), _MOST_TAILS)
