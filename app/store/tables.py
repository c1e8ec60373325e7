"""The store's own tables, beside the ledger and its heads."""

from typing import Literal, NamedTuple

import sqlalchemy as sa

from app.store.database.statement import TEXT
from app.store.declarations import UNSEALED, Chained, Operational, Seal, index

FreezeMode = Literal["frozen", "off"]


class CompanyRow(NamedTuple):
    wrapped_key: bytes
    created_at: int


class QueuedRow(NamedTuple):
    """A ledger row that waits to be sealed."""

    row_id: str
    hash: str


class Leaf(NamedTuple):
    """A sealed ledger row's place in the company's Merkle tree."""

    position: int
    row_id: str
    hash: str


class ErasedRow(NamedTuple):
    """A ledger row that a forget deleted. The forget's own row commits to these."""

    forget_id: str
    row_id: str
    hash: str


class Tombstone(NamedTuple):
    hash: str
    forgotten_at: int
    seal: Seal = UNSEALED


class FreezeRow(NamedTuple):
    scope_key: str
    mode: FreezeMode
    namespace: str | None
    agent_key: str | None
    user_id: str | None
    set_by: str
    reason: bytes | None
    created_at: int
    seal: Seal = UNSEALED


def _exported_freeze(row: FreezeRow) -> object:
    return {
        "project_id": row.namespace,
        "agent_id": row.agent_key,
        "user_id": row.user_id,
        "mode": row.mode,
        "reason": row.reason and row.reason.decode(),
        "set_by": row.set_by,
        "created_at_millis": row.created_at,
    }


# Facts about the whole service. The only table that holds no company's data.
SERVICE = sa.Table(
    "service",
    sa.MetaData(),
    sa.Column("name", TEXT, nullable=False),
    sa.Column("value", TEXT, nullable=False),
    sa.PrimaryKeyConstraint("name", name="service_key"),
)
COMPANIES = Operational("companies", CompanyRow, key=(), isolated=False)
SEAL_QUEUE = Operational("seal_queue", QueuedRow, key=("row_id",), compact=True)
LEAVES = Operational(
    "leaves", Leaf, index("leaves_by_row", "row_id", unique=True), key=("position",), compact=True
)
ERASED_ROWS = Operational("erased_rows", ErasedRow, key=("forget_id", "row_id"), compact=True)
TOMBSTONES = Chained("tombstones", Tombstone, key=("hash",), personal=False)
FREEZES = Chained(
    "freezes",
    FreezeRow,
    index("freezes_by_agent", "agent_key"),
    key=("scope_key", "mode"),
    exported=_exported_freeze,
)
