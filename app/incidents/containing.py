"""Taking back what a trace found and nothing else, by appending."""

from collections import Counter
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from app.core.clock import now_millis
from app.core.digest import encode, same
from app.core.errors import InvalidRequest, InvalidState, RecordNotFound, StorageUnavailable
from app.core.plans import Reach
from app.core.scope import Space
from app.incidents.history import ABSENT, History, Step
from app.incidents.origins import Origin, origin_of
from app.incidents.schemas import (
    MOST_CHANGES,
    MOST_SESSIONS,
    ContainedDocument,
    Containment,
    ContainmentLeftover,
    IncidentContainRequest,
    IncidentContainResponse,
    IncidentUndoRequest,
)
from app.incidents.spread import MOST_ROWS, Spread, spread_of
from app.learners.queries import existing_changes
from app.memory import changes
from app.memory.documents import document
from app.memory.expiry import has_expired
from app.memory.tables import ChangeRow
from app.snapshots import queries
from app.snapshots.parts import Part
from app.snapshots.rollback import roll_back
from app.snapshots.schemas import MOST_LISTED, SnapshotChoice, SnapshotRollbackResponse
from app.snapshots.service import record
from app.snapshots.tables import SnapshotRow
from app.store import COMPANY_CHAIN, Reader, Write
from app.store.ledger.facts import about
from app.store.tree.sealing import seal_within
from app.values.expiring import erase_expired
from app.web.caller import Caller
from app.web.looks import record_look
from app.web.paging import PAGE_BYTES

CONTAINED = "contain"


async def contain(caller: Caller, request: IncidentContainRequest) -> IncidentContainResponse:
    company = caller.company
    # Or it would bring back the earlier versions of a value that has expired.
    if await erase_expired(company):
        with suppress(StorageUnavailable):  # The next scrub makes up for it.
            await company.scrub()
    reach = Reach(
        company.derive_key("plans"),
        CONTAINED,
        request.change_id,
        request.resource,
        sorted(set(request.spared)),
    )
    if request.dry_run:
        async with company.read(patient=True) as reader:
            origin = await origin_of(reader, request)
            shown = await _Containing(reader, None, origin, reach).run(request.spared)
        reach.require_within(request.plan)
        await record_look(caller, "trace", **_whose(origin), **origin.references)
        return IncidentContainResponse(containment=shown, plan=reach.plan)

    async with company.write_alone(caller.actor.credential_id) as write:
        origin = await origin_of(write, request)
        undo = await record(write, await seal_within(write, company), "undo")
        done = await _Containing(write, write, origin, reach).run(request.spared)
        reach.require_within(request.plan)
        facts = {
            **about(write, **_whose(origin)),
            **origin.references,
            "undo_snapshot_id": undo.id,
            "restored": done.restored,
            "removed": done.removed,
            "rejected": len(done.rejected),
        }
        await write.append(COMPANY_CHAIN, CONTAINED, facts=facts)
    return IncidentContainResponse(containment=done.replace(undo_snapshot_id=undo.id), plan=None)


async def undo(caller: Caller, request: IncidentUndoRequest) -> SnapshotRollbackResponse:
    choice = SnapshotChoice(**dict(request))
    async with caller.company.read() as reader:
        snapshot = await queries.chosen(reader, choice)
    if snapshot.origin != "undo":
        raise InvalidRequest("snapshot_id: must be the `undo_snapshot_id` of a containment")
    return await roll_back(caller, choice, _Moved(caller.company, None, None, None, snapshot))


@dataclass(frozen=True)
class _Moved(Part):
    """The documents that were moved in the transaction which took an undo snapshot."""

    snapshot: SnapshotRow

    def selects(self, change: ChangeRow) -> bool:
        return change.created_at == self.snapshot.created_at and change.id > self.snapshot.id

    def shows(self, space: Space) -> bool:
        return False


def _whose(origin: Origin) -> dict[str, str | None]:
    return origin.shown.model_dump(include={"user_id", "project_id", "agent_id"})


class _Damage(NamedTuple):
    changed_by_others: bool
    first: Step
    """The first affected change since the document was last sound."""


def _damage_to(history: History, affected: Set[str]) -> _Damage | None:
    """None if the document is sound as it stands, as after a revert or an earlier containment."""
    damage: _Damage | None = None
    with_body: dict[bytes | None, _Damage | None] = {}
    before_keep: dict[str, _Damage | None] = {}
    last_body: bytes | None = ABSENT
    for step in history.steps:
        if step.old == ABSENT != last_body:  # It was erased meanwhile, and started afresh.
            damage, with_body = None, {}
        if step.is_keep:
            before_keep[step.change_id] = damage
        if step.is_keep and step.change_id in affected:
            damage = damage or _Damage(False, step)
        elif not step.is_keep and (step.old is None or step.new is None):  # A blank one's revert.
            damage = before_keep.get(step.change_id)
        elif step.goes_back and step.new is not None:
            damage = with_body.get(step.new)
        elif damage:
            damage = damage._replace(changed_by_others=True)
        if damage and step.new is not None and step.new == damage.first.old:
            damage = None
        with_body[last_body := step.new] = damage
    return damage


class _Containing:
    """Without a `write`, it only tells what it would do."""

    def __init__(self, reader: Reader, write: Write | None, origin: Origin, reach: Reach) -> None:
        self._reader, self._write, self._origin, self._reach = reader, write, origin, reach
        cause = f"the change {origin.ref}" if origin.change else "a procedure"
        self._reason = f"Containment of {cause}."
        self._left: list[ContainmentLeftover] = []

    async def run(self, spared: Sequence[str]) -> Containment:
        spread = await self._spread(spared)
        innocent = set(spared)
        found = filter(None, [spread.origin, *spread.changes])
        affected = {change.id: change for change in found if change.id not in innocent}
        damages = (_damage_to(each, affected.keys()) for each in spread.histories.values())
        counts: Counter[str] = Counter()
        listed: list[ContainedDocument] = []
        listed_bytes = 0
        for damage in sorted(filter(None, damages), key=lambda each: not each.changed_by_others):
            if moved := await self._restore(damage):
                counts.update({moved.action: 1, "changed_by_others": moved.changed_by_others})
                if len(listed) < MOST_LISTED and listed_bytes < PAGE_BYTES:
                    listed.append(moved)
                    listed_bytes += len(encode([moved.before, moved.after]))
        pending = [id for id, change in affected.items() if change.verdict == "pending"]
        for id in pending:
            await self._reject(id)
        self._left += [
            ContainmentLeftover(change_id=id, reason="outside_store")
            for id, change in affected.items()
            if change.kind == "external" and change.verdict in ("pending", "kept")
        ]
        start = self._origin.shown
        return Containment(
            dry_run=self._write is None,
            restored=counts["restored"],
            removed=counts["removed"],
            changed_by_others=int(counts["changed_by_others"]),
            documents=listed,
            rejected=pending,
            left=self._left,
            still_active=start.resource if start.status == "active" else None,
            undo_snapshot_id=None,
        )

    async def _spread(self, spared: Sequence[str]) -> Spread:
        known = await existing_changes(self._reader, spared)
        for place, id in enumerate(spared):
            if id not in known:
                raise RecordNotFound(f"except[{place}]: there is no such change")
        spread = await spread_of(self._reader, self._origin)
        # A part of it could return a document to a body that is itself affected.
        if spread.cut_short:
            raise InvalidState(
                f"the trace is too large to contain, with more than {MOST_CHANGES:,} changes, "
                f"{MOST_SESSIONS:,} sessions or {MOST_ROWS:,} rows to read, so nothing was "
                "changed; freeze the agents, and roll them back to a snapshot"
            )
        return spread

    async def _restore(self, damage: _Damage) -> ContainedDocument | None:
        reader = self._reader
        first = await changes.require_change(reader, damage.first.change_id)
        key = first.document_key
        assert key is not None
        current = await document(reader, key)
        if damage.first.old is None:
            if current or first.aged:  # A redaction leaves nothing to bring back.
                self._left.append(ContainmentLeftover(change_id=first.id, reason="history_erased"))
            return None
        before, after = changes.body_of(current), first.content.before
        if same(before, after) or await has_expired(reader, first, now_millis()):
            return None
        self._reach.add(*key.columns, before, after, damage.changed_by_others)
        project_id, agent_id, user_id = first.learner
        moved = self._write and await changes.move(
            self._write, key, after, project_id=project_id, agent_id=agent_id, reason=self._reason
        )
        return ContainedDocument(
            action="removed" if after is None else "restored",
            table=key.table,
            id=key.id,
            project_id=project_id,
            agent_id=agent_id,
            user_id=user_id,
            before=before,
            after=after,
            changed_by_others=damage.changed_by_others,
            change_id=moved.id if moved else None,
            first_affected=first.id,
        )

    async def _reject(self, change_id: str) -> None:
        self._reach.add("pending", change_id)
        if self._write:
            change = await changes.require_change(self._write, change_id)
            await changes.decide(self._write, change, "rejected", self._reason)
