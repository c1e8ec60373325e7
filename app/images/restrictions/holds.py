"""Legal holds. A restore applies the releases before any erasure, and the new holds after all.

An erasure in the file met the holds of its time, so neither a hold that was released before it nor
one that came later may refuse it now. One that the restored data had all along still does.
"""

from collections.abc import AsyncIterator
from typing import cast

import sqlalchemy as sa

from app.images.restrictions.restriction import Restriction, Sections, unchecked
from app.images.schemas import TombstoneEntries
from app.retention.holding import PLACED, RELEASED, insert_hold, mark_released
from app.store import Company, Reader, Statement, Write
from app.store.erasure import holds as stored
from app.store.erasure.holds import HoldRow, HoldType, hold_target
from app.store.ledger.rows import HEADS

_REASON = b"Placed again from the tombstone file, which keeps no reasons."

_OWNERS = Statement(sa.select(HEADS.c.namespace, HEADS.c.user_id).where(HEADS.of_company))


async def _rows(reader: Reader) -> list[HoldRow]:
    return [stored.HOLDS.load(values) async for values in unchecked(reader, stored.HOLDS.all_rows)]


async def _gather_releases(reader: Reader) -> Sections:
    rows = await _rows(reader)
    return {"released_holds": {str(row.id): str(row.release_id) for row in rows if row.release_id}}


async def _release(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    standing = [row for row in await _rows(write) if not row.release_id]
    released = [row for row in standing if row.id in entries.released_holds]
    for row in released:
        await mark_released(write, row, entries.released_holds[row.id])
    return {"released_holds": len(released)}


async def _gather_holds(reader: Reader) -> Sections:
    return {"holds": {str(row.id): f"{row.type}:{row.target}" for row in await _rows(reader)}}


async def _place(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    """Those that were released since are stored too, which keeps the company's own file whole."""
    lacking = sorted(set(entries.holds).difference(row.id for row in await _rows(write)))
    wanted = {id: entries.holds[id].split(":") for id in lacking}
    standing = {target for id, (_, target) in wanted.items() if id not in entries.released_holds}
    names: dict[str, str] = {}
    if standing:
        names = {target: name async for target, name in _known(write) if target in standing}
    for id, (type, target) in wanted.items():
        release_id = entries.released_holds.get(id)
        name, reason = (None, None) if release_id else (names.get(target), _REASON)
        row = HoldRow(
            id, cast("HoldType", type), target, name, None, None, write.now, release_id, reason
        )
        await insert_hold(write, row)
    return {"holds": len(set(lacking).difference(entries.released_holds))}


async def _known(reader: Reader) -> AsyncIterator[tuple[str, str]]:
    """The hash and the name of each project and user that has a chain."""
    async for project_id, user_id in unchecked(reader, _OWNERS):
        yield hold_target(reader, "project", project_id), project_id
        if user_id:
            yield hold_target(reader, "user", user_id), user_id


RELEASES = Restriction(
    gather=_gather_releases, reapply=_release, changed_by=lambda entry: entry.kind == RELEASED
)
HOLDS = Restriction(
    gather=_gather_holds, reapply=_place, changed_by=lambda entry: entry.kind == PLACED
)
