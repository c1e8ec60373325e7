"""Looking for a text in the rows of every record type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from app.core.marks import Content, Identifier
from app.core.sought import Sought
from app.store.batching import BATCH_BYTES
from app.store.chains import Learner
from app.store.erasure.scanning import pages
from app.store.erasure.strings import String, glance, has_content, strings_of
from app.store.record_type import RecordType
from app.store.tables.schema import Schema
from app.store.transaction import Reader

_GENERATED = re.compile("[0-9a-f-]{32,}")
# A shorter text is in some hash or UUID by chance.
_SHORTEST_IN_A_HASH = 8


class Owners(NamedTuple):
    """Whose rows a search covers. None is any."""

    project_id: str | None = None
    agent_id: str | None = None
    user_id: str | None = None

    def include(self, owner: Learner | None) -> bool:
        names = zip(self, owner or Owners(), strict=True)
        return all(wanted in (None, name) for wanted, name in names)


class Hit(NamedTuple):
    record_type: RecordType[Any]
    row: Any
    string: String


class Position(NamedTuple):
    """Where a search goes on: within a row, of whose hits so many were given."""

    table: str
    key: Sequence[Any]
    digest: str
    given: int


def searched_types(schema: Schema) -> list[RecordType[Any]]:
    """The others hold keys, accounts and the service's own proofs, which no reader may see."""
    declared = schema.declared(RecordType)
    return [each for each in declared if each.table.personal or has_content(each)]


def holding(sought: Sought, record_type: RecordType[Any], row: Any) -> list[String]:
    """The content that holds the text, then the one identifier that holds it most plainly."""
    if not sought.may_be_in(glance(record_type, row)):
        return []
    found = [each for each in strings_of(record_type, row) if sought.first(each.text)]
    names = [each for each in found if each.mark is Identifier and _is_meant(sought, each.text)]
    # A key and its value are one field.
    content = {each.path: each for each in found if each.mark is Content}
    return [*content.values(), *sorted(names, key=lambda each: len(each.text))[:1]]


@dataclass
class Search:
    """One page. It may end with no hit, when its budget does."""

    sought: Sought
    owners: Owners
    limit: int
    most_rows: int
    hits: list[Hit] = field(default_factory=list)
    scanned_rows: int = 0
    scanned_bytes: int = 0

    async def run(self, reader: Reader, start: Position | None) -> Position | None:
        """Gives the position of the next page, if anything is left to scan."""
        record_types = searched_types(reader.schema)
        names = [each.table.name for each in record_types]
        for each in record_types[names.index(start.table) if start else 0 :]:
            after = start.key if start and start.table == each.table.name else None
            async for rows in pages(reader, each.table, after, first=True):
                for row in rows:
                    # A row that was written again may have its hits in another order.
                    given = start.given if start and start.digest == row.anchor.digest else 0
                    if (stop := self._scan(each, row, given)) is not None:
                        key = each.table.key_of(row)
                        return Position(each.table.name, key, row.anchor.digest, stop)
        return None

    def _scan(self, record_type: RecordType[Any], row: Any, given: int) -> int | None:
        """If the page ends within this row or before it, how many of its hits are given by then."""
        spent = self.scanned_rows == self.most_rows or self.scanned_bytes >= BATCH_BYTES
        if spent or len(self.hits) == self.limit:
            return given
        self.scanned_rows += 1
        self.scanned_bytes += sum(len(value) for value in row if isinstance(value, str | bytes))
        if any(self.owners) and not self.owners.include(record_type.owner(row)):
            return None
        strings, room = holding(self.sought, record_type, row)[given:], self.limit - len(self.hits)
        self.hits += (Hit(record_type, row, each) for each in strings[:room])
        return given + room if len(strings) > room else None


def _is_meant(sought: Sought, identifier: str) -> bool:
    is_short = len(sought.folded) < _SHORTEST_IN_A_HASH
    return not is_short or sought.first(_GENERATED.sub("\n", identifier)) is not None
