"""The scan loop: a bounded walk over a range of records, which verifies only those it lists."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from operator import itemgetter
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.records.reading import end_of, keys_named_in, read_listed
from app.records.tables import RECORDS, Record
from app.store import INTEGER, LIMIT, Dialect, Reader, Statement, Values

MAX_PAGE_BYTES = 4_194_304

StopReason = Literal["exhausted", "entry_limit", "scan_limit", "byte_limit"]


class Glance(NamedTuple):
    """What the loop knows of a record without fetching its body. None of it is verified."""

    key: bytes
    namespace: str | None
    id: str
    title: str
    status: str
    bound: str
    size: int


class Choice(Enum):
    LIST = auto()
    PASS = auto()
    FOREIGN = auto()
    """Its namespace is not one of this platform's."""


_SIZE = sa.func.length(RECORDS.c.key) + sa.func.length(RECORDS.c.body)


def _in_window(*columns: sa.ColumnElement[Any]) -> sa.Select[Any]:
    key = RECORDS.c.key
    within = (key > sa.bindparam("after"), key < sa.bindparam("before"))
    return sa.select(*columns).where(RECORDS.of_company, *within).order_by(key).limit(LIMIT)


def _whole_rows(dialect: Dialect) -> sa.Select[Any] | sa.CompoundSelect[Any]:
    """Each with its size, and its body if that is small. A row with no size is a bound record."""
    small_body = sa.case((sa.bindparam("most_bytes", type_=INTEGER) >= _SIZE, RECORDS.c.body))
    columns = (small_body if name == "body" else RECORDS.c[name] for name in RECORDS.columns)
    rows = _in_window(*columns, _SIZE)
    if dialect != "postgresql":
        return rows
    window = rows.cte("scanned")
    bound_keys = sa.func.array(keys_named_in(sa.select(window.c.bound)).scalar_subquery())
    bound = RECORDS.select().add_columns(sa.null()).where(RECORDS.c.key == sa.any_(bound_keys))
    return sa.union_all(sa.select(window), bound)


_GLANCES = Statement(_in_window(*(RECORDS.c[name] for name in Glance._fields[:-1]), _SIZE))
_WHOLE_ROWS = Statement(_whole_rows)
_GLANCE_AT = itemgetter(*map(RECORDS.columns.index, Glance._fields[:-1]), -1)
_BODY = RECORDS.columns.index("body")


async def _glances(reader: Reader, *, after: bytes, before: bytes, limit: int) -> Sequence[Values]:
    return await reader.fetch(_GLANCES, after=after, before=before, limit=limit)


@dataclass
class Scan:
    limit: int
    max_scanned: int
    choose: Callable[[Glance], Choice]
    position: bytes = b""
    """The key of the last record scanned."""
    scanned: int = 0
    scanned_bytes: int = 0
    foreign: int = 0
    stop_reason: StopReason = "exhausted"
    _listed: dict[bytes, str] = field(default_factory=dict)
    _at_hand: dict[bytes, Values] = field(default_factory=dict)

    async def run(self, reader: Reader, prefix: bytes, *, selective: bool) -> list[Record]:
        """Scans the records whose keys begin with `prefix`, and returns those listed, verified."""
        self.position = max(self.position, prefix)
        # Most pages end within the first window; one that does not takes the rest in a second.
        window = min(self.limit * (4 if selective else 1), self.max_scanned) + 1
        look = _glances if selective else self._glances_from_whole_rows
        while True:
            rows = await look(reader, after=self.position, before=end_of(prefix), limit=window)
            try:
                goes_on = all(map(self._step, map(Glance._make, rows)))
            except (TypeError, AttributeError):  # SQLite lets any column hold any type.
                raise StorageInconsistency(
                    "a stored record has a column of the wrong type"
                ) from None
            if not goes_on or len(rows) < window:
                return await read_listed(reader, self._listed, self._at_hand)
            window = self.max_scanned - self.scanned + 1
            look = _glances

    async def _glances_from_whole_rows(
        self, reader: Reader, *, after: bytes, before: bytes, limit: int
    ) -> Sequence[Values]:
        """With no filter nearly all will be listed, so they come at once, within a page's bytes."""
        rows = await reader.fetch(
            _WHOLE_ROWS, after=after, before=before, limit=limit, most_bytes=MAX_PAGE_BYTES // limit
        )
        self._at_hand = {row[0]: row[:-1] for row in rows if row[_BODY] is not None}
        in_window = [row for row in rows if row[-1] is not None]  # The others are bound records.
        return sorted(map(_GLANCE_AT, in_window), key=itemgetter(0))

    def _step(self, glance: Glance) -> bool:
        """Takes the next record, or says why the page stops before it."""
        if len(self._listed) == self.limit:
            self.stop_reason = "entry_limit"
        elif self.scanned == self.max_scanned:
            self.stop_reason = "scan_limit"
        elif glance.size > MAX_PAGE_BYTES:
            raise StorageInconsistency(f"a stored record is larger than {MAX_PAGE_BYTES} bytes")
        elif self.scanned_bytes + glance.size > MAX_PAGE_BYTES:
            self.stop_reason = "byte_limit"
        else:
            self.scanned += 1
            self.scanned_bytes += glance.size
            self.position = glance.key
            choice = self.choose(glance)
            if choice is Choice.LIST:
                self._listed[glance.key] = glance.bound
            elif choice is Choice.FOREIGN:
                self.foreign += 1
            return True
        return False
