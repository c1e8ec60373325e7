"""Returning learned memory to what it was at a snapshot, by appending."""

from collections import Counter
from contextlib import aclosing, suppress
from dataclasses import replace

from app.core.digest import encode
from app.core.errors import StorageUnavailable
from app.core.plans import Reach
from app.memory.changes import move
from app.snapshots import queries
from app.snapshots.activations import activated_since
from app.snapshots.history import GONE, drifts_since
from app.snapshots.parts import Part
from app.snapshots.schemas import (
    MOST_LISTED,
    Snapshot,
    SnapshotChoice,
    SnapshotDocument,
    SnapshotDocumentChange,
    SnapshotRollback,
    SnapshotRollbackResponse,
)
from app.snapshots.service import record
from app.snapshots.tables import SnapshotRow
from app.store import COMPANY_CHAIN, Reader, Write
from app.store.ledger.facts import about
from app.store.tree.sealing import seal_within
from app.values.expiring import erase_expired
from app.web.caller import Caller
from app.web.paging import PAGE_BYTES

ROLLED_BACK = "rollback"


async def roll_back(caller: Caller, choice: SnapshotChoice, part: Part) -> SnapshotRollbackResponse:
    known = await part.check_names(exact=choice.exact)
    # Or it would bring back the earlier versions of a value that has expired.
    if await erase_expired(caller.company):
        with suppress(StorageUnavailable):  # The next scrub makes up for it.
            await caller.company.scrub()
    if choice.dry_run:
        async with caller.company.read(patient=True) as reader:
            await part.require_open(reader)
            shown, reach = await _go_back(reader, await queries.chosen(reader, choice), part, None)
        reach.require_within(choice.plan)
        return SnapshotRollbackResponse(rollback=shown, plan=reach.plan, known=known)
    done = await _apply(caller, choice, part)
    return SnapshotRollbackResponse(rollback=done, plan=None, known=known)


async def _apply(caller: Caller, choice: SnapshotChoice, part: Part) -> SnapshotRollback:
    company, credential_id = caller.company, caller.actor.credential_id
    async with company.write_alone(credential_id, within_quota=part.within_quota) as write:
        await part.require_open(write)
        snapshot = await queries.chosen(write, choice)
        undo = await record(write, await seal_within(write, company), "undo")
        done, reach = await _go_back(write, snapshot, part, write)
        reach.require_within(choice.plan)
        facts: dict[str, str | int] = {
            "snapshot_id": snapshot.id,
            "size": snapshot.size,
            "undo_snapshot_id": undo.id,
            "restored": done.restored,
            "removed": done.removed,
        }
        whom = about(
            write, user_id=part.user_id, project_id=part.project_id, agent_id=part.agent_id
        )
        await write.append(COMPANY_CHAIN, ROLLED_BACK, facts={**facts, **whom})
    return done.replace(undo_snapshot_id=undo.id)


async def _go_back(
    reader: Reader, snapshot: SnapshotRow, part: Part, write: Write | None
) -> tuple[SnapshotRollback, Reach]:
    """Without a `write`, it only tells what it would do."""
    asked = (ROLLED_BACK, snapshot.id, part.project_id, part.agent_id, part.user_id)
    reach = Reach(part.company.derive_key("plans"), *asked)
    reason = f"Rollback to the snapshot {snapshot.id}."
    counts: Counter[str] = Counter()
    listed: list[SnapshotDocumentChange] = []
    left_alone: list[SnapshotDocument] = []
    listed_bytes = 0
    async with aclosing(drifts_since(reader, snapshot.size, part.selects)) as drifts:
        async for drift in drifts:
            if not drift.last_selected:
                continue
            project_id, agent_id, user_id = learner = drift.last_selected.learner
            is_lost = drift.original is GONE
            shown = replace(drift, original=drift.current) if is_lost else drift
            if not await part.admits(reader, learner, shown):
                continue
            if is_lost:
                counts["left_alone"] += 1
                if len(left_alone) < MOST_LISTED:
                    left_alone.append(SnapshotDocument.of(drift.key, learner))
                continue
            reach.add(*drift.key.columns, drift.current, drift.original, drift.changed_by_others)
            moved = write and await move(
                write,
                drift.key,
                drift.original,
                project_id=project_id,
                agent_id=agent_id,
                reason=reason,
            )
            change = SnapshotDocumentChange(
                action="removed" if drift.original is None else "restored",
                table=drift.key.table,
                id=drift.key.id,
                project_id=project_id,
                agent_id=agent_id,
                user_id=user_id,
                before=drift.current,
                after=drift.original,
                changed_by_others=drift.changed_by_others,
                change_id=moved.id if moved else None,
            )
            counts[change.action] += 1
            if len(listed) < MOST_LISTED and listed_bytes < PAGE_BYTES:
                listed.append(change)
                listed_bytes += len(encode([change.before, change.after]))
    activated = await activated_since(reader, snapshot.size, part.shows, limit=MOST_LISTED + 1)
    rollback = SnapshotRollback(
        snapshot=Snapshot.of(snapshot),
        dry_run=write is None,
        restored=counts["restored"],
        removed=counts["removed"],
        changes=listed,
        left_alone=counts["left_alone"],
        past_retention=left_alone,
        undo_snapshot_id=None,
        activated_since=activated[:MOST_LISTED],
        more_activated=len(activated) > MOST_LISTED,
    )
    return rollback, reach
