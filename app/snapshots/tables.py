from typing import Literal, NamedTuple

from app.core.marks import ProseBytes, Ref, RefBytes
from app.store import UNANCHORED, Anchor, Chained, index

Origin = Literal["manual", "heartbeat", "undo"]


class SnapshotRow(NamedTuple):
    id: Ref
    """Also the id of its ledger row. Ids rise along the company's chain."""
    origin: Origin
    size: int
    """A ledger row lies inside the snapshot if the position of its leaf is below this."""
    root: RefBytes
    label: ProseBytes | None
    created_at: int
    anchor: Anchor = UNANCHORED


SNAPSHOTS = Chained(
    "snapshots",
    SnapshotRow,
    index("snapshots_by_origin", "origin", "created_at"),
    key=("id",),
    personal=False,
)
