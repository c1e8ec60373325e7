"""Freezes. A lift takes one out of the file, and the file lifts none.

An image brings back the memory that a freeze was set against, so its own freezes must stay.
"""

from collections.abc import AsyncIterator

import sqlalchemy as sa

from app.images.restrictions.restriction import Restriction, unchecked
from app.images.schemas import TombstoneEntries
from app.learners.freezing import AnyTarget, FreezeTarget, UnnamedTarget, insert_freeze
from app.store import Company, Reader, Statement, Write
from app.store.freezes import target_hash
from app.store.ledger.rows import HEADS
from app.store.tables import own as tables

_SET_BY = "restore"
_REASON = "Set again from the tombstone file, which keeps no reasons."

_SET = Statement(
    sa.select(tables.FREEZES.c.scope_key, tables.FREEZES.c.mode).where(tables.FREEZES.of_company)
)
_OWNERS = Statement(
    sa.select(HEADS.c.namespace, HEADS.c.agent_key, HEADS.c.user_id).where(HEADS.of_company)
)


async def _gather(reader: Reader) -> dict[str, list[str]]:
    rows = unchecked(reader, _SET)
    return {"freezes": [f"{mode}:{target_hash(reader, str(key))}" async for key, mode in rows]}


async def _freeze(write: Write, _: Company, entries: TombstoneEntries) -> dict[str, int]:
    lacking = set(entries.freezes).difference((await _gather(write))["freezes"])
    wanted = [entry.rpartition(":") for entry in sorted(lacking)]
    targets: dict[str, AnyTarget] = {hash: UnnamedTarget(hash) for _mode, _colon, hash in wanted}
    if targets:
        async for target in _known_targets(write):
            if (hash := target_hash(write, target.scope_key)) in targets:
                targets[hash] = target
    for mode, _colon, hash in wanted:
        await insert_freeze(
            write, targets[hash], "off" if mode == "off" else "frozen", _REASON, set_by=_SET_BY
        )
    return {"freezes": len(wanted)}


async def _known_targets(reader: Reader) -> AsyncIterator[FreezeTarget]:
    yield FreezeTarget()
    async for project_id, agent_id, user_id in unchecked(reader, _OWNERS):
        if agent_id:
            yield FreezeTarget(agent_id=agent_id)
            if user_id:
                yield FreezeTarget(project_id, agent_id, user_id)


FREEZES = Restriction(
    gather=_gather,
    reapply=_freeze,
    changed_by=lambda entry: entry.kind in ("freeze", "freeze_lifted"),
    liftable=("freezes",),
)
