"""The scan loop: a bounded walk over a range of records, which fetches only those it lists."""

from collections.abc import Callable
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Literal, NamedTuple

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.records.reading import end_of, read_listed
from app.records.tables import RECORDS, Record
from app.store import LIMIT, Reader, Statement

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


_GLANCES = Statement(
    sa.select(
        *(RECORDS.c[name] for name in Glance._fields[:-1]),
        sa.func.length(RECORDS.c.key) + sa.func.length(RECORDS.c.body),
    )
    .where(
        RECORDS.of_company,
        RECORDS.c.key > sa.bindparam("after"),
        RECORDS.c.key < sa.bindparam("before"),
    )
    .order_by(RECORDS.c.key)
    .limit(LIMIT)
)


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

    async def run(self, reader: Reader, prefix: bytes, *, selective: bool) -> list[Record]:
        """Scans the records whose keys begin with `prefix`, and returns those listed, verified."""
        self.position = max(self.position, prefix)
        # Most pages end within the first window; one that does not takes the rest in a second.
        window = min(self.limit * (4 if selective else 1), self.max_scanned) + 1
        while True:
            rows = await reader.fetch(
                _GLANCES, after=self.position, before=end_of(prefix), limit=window
            )
            try:
                goes_on = all(map(self._step, map(Glance._make, rows)))
            except (TypeError, AttributeError):  # SQLite lets any column hold any type.
                raise StorageInconsistency(
                    "a stored record has a column of the wrong type"
                ) from None
            if not goes_on or len(rows) < window:
                return await read_listed(reader, self._listed)
            window = self.max_scanned - self.scanned + 1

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
