"""Finding snapshots."""

import sqlalchemy as sa

from app.core.errors import RecordNotFound
from app.core.types import MAX_I64
from app.snapshots.schemas import SnapshotChoice
from app.snapshots.tables import SNAPSHOTS, SnapshotRow
from app.store import LIMIT, Reader, Statement

_ABOVE_EVERY_ID = "~"

_NEWEST_FIRST = SNAPSHOTS.select().order_by(SNAPSHOTS.c.id.desc()).limit(LIMIT)
_PAGE = Statement(_NEWEST_FIRST.where(SNAPSHOTS.c.id < sa.bindparam("after")))
_AT_INDEX = Statement(
    _NEWEST_FIRST.where(SNAPSHOTS.c.origin != "undo").offset(
        sa.bindparam("index", type_=LIMIT.type)
    )
)
_OF_HEARTBEAT = Statement(
    SNAPSHOTS.select()
    .where(
        SNAPSHOTS.c.origin == "heartbeat",
        SNAPSHOTS.c.created_at >= sa.bindparam("start"),
        SNAPSHOTS.c.created_at < sa.bindparam("end"),
    )
    .order_by(SNAPSHOTS.c.created_at)
    .limit(LIMIT)
)


async def newest(reader: Reader, *, after: str | None, limit: int) -> list[SnapshotRow]:
    return await reader.rows(SNAPSHOTS, _PAGE, after=after or _ABOVE_EVERY_ID, limit=limit)


async def chosen(reader: Reader, choice: SnapshotChoice) -> SnapshotRow:
    if choice.index is None:
        if row := await reader.row(SNAPSHOTS, choice.snapshot_id):
            return row
        raise RecordNotFound("snapshot_id: there is no such snapshot")
    index = min(choice.index, MAX_I64 - 1)
    for row in await reader.rows(SNAPSHOTS, _AT_INDEX, index=index, limit=1):
        return row
    raise RecordNotFound("index: there is no such snapshot; 0 is the newest, if one was taken")


async def of_heartbeat(reader: Reader, start: int, end: int, *, limit: int) -> list[SnapshotRow]:
    """The heartbeat's snapshots from the time `start` until before `end`, oldest first."""
    return await reader.rows(SNAPSHOTS, _OF_HEARTBEAT, start=start, end=end, limit=limit)
