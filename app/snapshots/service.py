"""Taking a snapshot."""

from app.core.errors import InvalidState
from app.snapshots.schemas import SnapshotTakeRequest
from app.snapshots.tables import SNAPSHOTS, Origin, SnapshotRow
from app.store import COMPANY_CHAIN, Write
from app.store.tree.sealing import Sealed, seal
from app.web.caller import Caller
from app.web.service import Service

TAKEN = "snapshot"


async def take(service: Service, caller: Caller, request: SnapshotTakeRequest) -> SnapshotRow:
    if request.persist:
        raise InvalidState("persist: the service has no image directory; set LEDGER_IMAGE_DIR")
    sealed = await seal(caller.company)
    async with caller.write(None) as write:
        return await record(write, sealed, "manual", request.label)


async def record(
    write: Write, sealed: Sealed, origin: Origin, label: str | None = None
) -> SnapshotRow:
    row = SnapshotRow(
        id=await write.next_id(COMPANY_CHAIN),
        origin=origin,
        size=sealed.size,
        root=sealed.root,
        label=label.encode() if label else None,
        created_at=write.now,
    )
    facts: dict[str, str | int] = {"origin": origin, "size": sealed.size}
    await write.append(COMPANY_CHAIN, TAKEN, SNAPSHOTS.insert(row), row_id=row.id, facts=facts)
    return row
