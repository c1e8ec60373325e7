"""What became of each document after a snapshot.

A snapshot copies nothing, and need not: a verdict takes effect only on the body that its change
names, so the first verdict after the snapshot tells what the document was until then.
"""

from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.digest import same
from app.core.errors import StorageInconsistency
from app.learners.queries import changes_by_id
from app.memory.changes import body_of
from app.memory.documents import DocumentKey, document
from app.memory.expiry import has_expired
from app.memory.tables import CHANGES, ChangeRow
from app.store import Reader, Statement
from app.store.erasure.holds import holds_in_force
from app.store.ledger.rows import LEDGER
from app.store.tables.own import LEAVES, SEAL_QUEUE

BATCH = 20

GONE = object()
"""Stands for a body that retention has taken."""

_ROWS_SINCE = sa.union_all(
    sa.select(LEAVES.c.row_id).where(LEAVES.of_company, LEAVES.c.position >= sa.bindparam("size")),
    sa.select(SEAL_QUEUE.c.row_id).where(SEAL_QUEUE.of_company),
)
# The database sorts these before it gives the first, so it never shows a rollback its own rows.
# The join is outer so that SQLite, which has no statistics, starts from the rows since.
_VERDICTS_SINCE = Statement(
    sa.select(LEDGER.c.candidate_id, LEDGER.c.verdict)
    .outerjoin(CHANGES.sql, sa.and_(CHANGES.of_company, CHANGES.c.id == LEDGER.c.candidate_id))
    .where(
        LEDGER.of_company,
        LEDGER.c.id.in_(_ROWS_SINCE),
        LEDGER.c.verdict != "rejected",
        LEDGER.c.kind != "external",
    )
    .order_by(CHANGES.c.chain_key, CHANGES.c.kind, CHANGES.c.subject, LEDGER.c.seq)
)


@dataclass
class Drift:
    """How a document has moved since it last had the body that it had at the snapshot."""

    key: DocumentKey
    original: Any
    """None if it was absent, or `GONE`."""
    current: Any = None
    last_selected: ChangeRow | None = None
    changed_by_others: bool = False

    def follow(self, change: ChangeRow, body: Any, *, selected: bool) -> None:
        self.current = body
        if body is not GONE and self.original is not GONE and same(body, self.original):
            self.last_selected, self.changed_by_others = None, False
        elif selected:
            self.last_selected = change
        else:
            self.changed_by_others = True


async def drifts_since(
    reader: Reader, size: int, selects: Callable[[ChangeRow], bool]
) -> AsyncGenerator[Drift]:
    """Each document that a verdict touched after this many rows, one at a time."""
    drift = None
    async with aclosing(_applied_since(reader, size)) as applied:
        async for change, old, new in applied:
            key = change.document_key
            assert key is not None
            if drift is None or drift.key != key:
                if drift:
                    yield await _settled(reader, drift)
                drift = Drift(key, old)
            drift.follow(change, new, selected=selects(change))
    if drift:
        yield await _settled(reader, drift)


async def _settled(reader: Reader, drift: Drift) -> Drift:
    """The document itself has the body that its last change no longer tells."""
    if drift.current is GONE:
        drift.current = body_of(await document(reader, drift.key))
        if drift.original is not GONE and same(drift.current, drift.original):
            drift.last_selected = None
    return drift


async def _applied_since(reader: Reader, size: int) -> AsyncGenerator[tuple[ChangeRow, Any, Any]]:
    """Each keep and revert with the body that it found and left, by document and then in order."""
    # A hold keeps the history of a value that has expired, which must not come back for that.
    spared, now = await holds_in_force(reader), now_millis()
    async for verdicts in reader.stream(_VERDICTS_SINCE, BATCH, size=size):
        found = await changes_by_id(reader, [change_id for change_id, _ in verdicts])
        changes = {change.id: change for change in found}
        for change_id, verdict in verdicts:
            change = changes.get(change_id)
            if change is None:
                raise StorageInconsistency("a verdict's change is missing; run `verify`")
            # A redaction takes all of a document's past, so a name used again starts from nothing.
            if change.redacted:
                continue
            if spared and await has_expired(reader, change, now):
                continue
            before, after = _bodies(change)
            yield (change, before, after) if verdict == "kept" else (change, after, before)


def _bodies(change: ChangeRow) -> tuple[Any, Any]:
    if change.aged:
        return GONE if change.base_version else None, GONE
    content = change.content
    return content.before, content.after
