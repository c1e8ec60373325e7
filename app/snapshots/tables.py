from typing import Literal, NamedTuple

from app.store import UNSEALED, Chained, Seal, index

Origin = Literal["manual", "heartbeat", "undo"]


class SnapshotRow(NamedTuple):
    id: str
    """Also the id of its ledger row. Ids rise along the company's chain."""
    origin: Origin
    size: int
    """A ledger row lies inside the snapshot if the position of its leaf is below this."""
    root: bytes
    label: bytes | None
    created_at: int
    seal: Seal = UNSEALED


SNAPSHOTS = Chained(
    "snapshots",
    SnapshotRow,
    index("snapshots_by_origin", "origin", "created_at"),
    key=("id",),
    personal=False,
)
