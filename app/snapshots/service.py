"""Taking a snapshot."""

from app.images.periodic import persist_image, require_image_dir
from app.snapshots.schemas import SnapshotTakeRequest
from app.snapshots.tables import SNAPSHOTS, Origin, SnapshotRow
from app.store import COMPANY_CHAIN, Write
from app.store.tree.sealing import Sealed, seal
from app.web.caller import Caller
from app.web.service import Service

TAKEN = "snapshot"


async def take(service: Service, caller: Caller, request: SnapshotTakeRequest) -> SnapshotRow:
    if request.persist:
        await require_image_dir(service, caller.company)
    sealed = await seal(caller.company)
    async with caller.write(None) as write:
        row = await record(write, sealed, "manual", request.label)
    if request.persist:
        await persist_image(service, caller.company)
    return row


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
