"""Redacting a text wherever it occurs, and doing so again after a restore.

The tombstone file must not hold the text, even hashed. It holds spots: in which row, in which of
its strings and between which characters the text lay. An older copy of the company that has one
such row still has the text there, so a restore reads it off and searches for it afresh. That also
reaches versions which had gone by the time of the redaction, and so have no spot.
"""

from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from app.core.marks import Content
from app.core.sought import Occurrence, Sought
from app.store.erasure.find import Owners, holding, searched_types
from app.store.erasure.rewrite import Pass, Target, reference
from app.store.erasure.scanning import pages
from app.store.erasure.strings import blanked, glance, has_content, strings_of, with_content
from app.store.record_type import Place, RecordType
from app.store.transaction import Reader
from app.store.write import Write

# Masks can be longer than what they replace, and a row must still fit a line of an image.
_LARGEST_ROW_BYTES = 20 * 2**20
_AS_KIN = "-"


class _Spot(NamedTuple):
    """The first occurrence within one member of a row."""

    filters: str
    """Which of its owner's names the redaction was limited to, or that it was reached as kin."""
    member: str
    edition: int
    number: int
    """Among the member's content."""
    length: int
    occurrence: Occurrence

    def __str__(self) -> str:
        return ":".join(map(str, [*self[:-1], *self.occurrence]))

    @classmethod
    def parse(cls, text: str) -> "_Spot":
        filters, member, *numbers = text.split(":")
        edition, number, length, *occurrence = map(int, numbers)
        return cls(filters, member, edition, number, length, Occurrence(*occurrence))


class TextTarget(Target):
    name = "text"

    def __init__(self, sought: Sought, owners: Owners) -> None:
        self.sought, self.owners = sought, owners
        self.in_identifiers: Counter[str] = Counter()
        """The rows in which `places` met it as part of an identifier, by label."""

    async def places(self, reader: Reader) -> AsyncIterator[Sequence[Place]]:
        for record_type in searched_types(reader.schema):
            table = record_type.table
            async for rows in pages(reader, table):
                places = []
                for row in rows:
                    is_content = self._marks_in(record_type, row)
                    if True in is_content:
                        places.append(Place(table, table.key_of(row)))
                    if False in is_content:
                        self.in_identifiers[record_type.label_of(row)] += 1
                yield places

    def selects(self, record_type: RecordType[Any], row: Any) -> bool:
        return True in self._marks_in(record_type, row)

    def alter(self, record_type: RecordType[Any], row: Any) -> Any:
        if not self.sought.may_be_in(glance(record_type, row)):
            return row
        new = with_content(record_type, row, self.sought.masked)
        size = sum(len(value) for value in new if isinstance(value, bytes))
        return blanked(record_type, row) if new != row and size > _LARGEST_ROW_BYTES else new

    def spots(self, record_type: RecordType[Any], row: Any) -> Iterator[str]:
        filters = "".join("0" if name is None else "1" for name in self.owners)
        if not self._covers(record_type, row):
            filters = _AS_KIN
        for member, texts in _content_by_member(record_type, row).items():
            for number, text in enumerate(texts):
                if occurrence := self.sought.first(text):
                    edition = record_type.rewriting.edition(row, member)
                    yield str(_Spot(filters, member, edition, number, len(text), occurrence))
                    break

    def _covers(self, record_type: RecordType[Any], row: Any) -> bool:
        return not any(self.owners) or self.owners.include(record_type.owner(row))

    def _marks_in(self, record_type: RecordType[Any], row: Any) -> set[bool]:
        """For each sort of string that holds it, whether that is content."""
        if not self._covers(record_type, row):
            return set()
        return {each.mark is Content for each in holding(self.sought, record_type, row)}


class _Recovered(NamedTuple):
    """One redaction, as far as one row tells of it."""

    redaction_id: str
    text: str
    owners: Owners | None
    """None if the row was reached as kin, and so tells nothing of the filters."""


async def redact_texts_again(write: Write, entries: Iterable[str]) -> None:
    """Repeats, in their order, the redactions whose entries these are."""
    waiting = list(entries)
    # One may have counted its characters in what another left, which had no spot in that row.
    while waiting and (places := await _recover(write, waiting)):
        await _repeat(write, places)
        repeated = {each.redaction_id for each in places}
        waiting = [entry for entry in waiting if entry.partition(":")[0] not in repeated]


async def _repeat(write: Write, places: dict[_Recovered, list[Place]]) -> None:
    targets = {each: TextTarget(Sought(each.text), each.owners or Owners()) for each in places}
    if searched := [each for each in places if each.owners is not None]:
        async for record_type, row in _rows_with_content(write):
            seen = glance(record_type, row)
            for each in searched:
                if targets[each].sought.may_be_in(seen) and targets[each].selects(record_type, row):
                    places[each].append(Place(record_type.table, record_type.table.key_of(row)))
    for each in sorted(places, key=lambda each: each.redaction_id):
        await Pass(targets[each]).rewrite(write, places[each])


async def _recover(reader: Reader, entries: Iterable[str]) -> dict[_Recovered, list[Place]]:
    spots: defaultdict[str, list[tuple[str, _Spot]]] = defaultdict(list)
    for entry in sorted(entries):
        redaction_id, named, spot = entry.split(":", 2)
        spots[named].append((redaction_id, _Spot.parse(spot)))
    places: defaultdict[_Recovered, list[Place]] = defaultdict(list)
    async for record_type, row in _rows_with_content(reader):
        table, own = record_type.table, spots.get(reference(reader, record_type, row))
        # In a damaged row, a spot could name any other text.
        if own and table.is_intact(reader.company_id, table.values(row)):
            for each in _read_off(record_type, row, own):
                places[each].append(Place(table, table.key_of(row)))
    return places


def _read_off(
    record_type: RecordType[Any], row: Any, spots: Sequence[tuple[str, _Spot]]
) -> Iterator[_Recovered]:
    for redaction_id, alike in groupby(spots, lambda each: each[0]):
        content = _content_by_member(record_type, row)
        for _, spot in alike:
            texts = content.get(spot.member, [])[spot.number :]
            is_same = spot.edition == record_type.rewriting.edition(row, spot.member)
            if not (is_same and texts and len(texts[0]) == spot.length):
                continue
            if sought := Sought.at(texts[0], spot.occurrence):
                yield _Recovered(redaction_id, sought.folded, _owners(record_type, row, spot))
                # A later redaction counted its characters in what this one left.
                row = with_content(record_type, row, sought.masked)
                break


def _owners(record_type: RecordType[Any], row: Any, spot: _Spot) -> Owners | None:
    if spot.filters == _AS_KIN:
        return None
    names = zip(spot.filters, record_type.owner(row) or Owners(), strict=True)
    return Owners(*(name if used == "1" else None for used, name in names))


def _content_by_member(record_type: RecordType[Any], row: Any) -> dict[str, list[str]]:
    content = defaultdict(list)
    for each in strings_of(record_type, row):
        if each.mark is Content:
            content[str(each.path[0])].append(each.text)
    return content


async def _rows_with_content(reader: Reader) -> AsyncIterator[tuple[RecordType[Any], Any]]:
    for record_type in filter(has_content, reader.schema.declared(RecordType)):
        async for rows in pages(reader, record_type.table):
            for row in rows:
                yield record_type, row
