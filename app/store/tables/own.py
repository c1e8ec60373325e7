"""The store's own tables, beside the ledger and its heads."""

from typing import Literal, NamedTuple

import sqlalchemy as sa

from app.core.marks import ProseBytes, Ref, RefBytes
from app.store.database.statement import TEXT
from app.store.tables.declarations import UNANCHORED, Anchor, Chained, Operational, index

FreezeMode = Literal["frozen", "off"]


class CompanyRow(NamedTuple):
    wrapped_key: RefBytes
    created_at: int


class Terms(NamedTuple):
    """What the operator has set for a company. One without a row has these defaults."""

    max_stored_bytes: int | None = None
    """None leaves it to the service's setting."""
    suspended_at: int | None = None


class QueuedRow(NamedTuple):
    """A ledger row that waits to be sealed."""

    row_id: Ref
    hash: Ref


class Leaf(NamedTuple):
    """A sealed ledger row's place in the company's Merkle tree."""

    position: int
    row_id: Ref
    hash: Ref


class ErasedRow(NamedTuple):
    """A ledger row that a forget deleted. The forget's own row commits to these."""

    forget_id: Ref
    row_id: Ref
    hash: Ref


class Tombstone(NamedTuple):
    hash: Ref
    forgotten_at: int
    anchor: Anchor = UNANCHORED


class FreezeRow(NamedTuple):
    scope_key: Ref
    mode: FreezeMode
    namespace: Ref | None
    agent_key: Ref | None
    user_id: Ref | None
    set_by: Ref
    reason: ProseBytes | None
    created_at: int
    anchor: Anchor = UNANCHORED


# Facts about the whole service. The only table that holds no company's data.
SERVICE = sa.Table(
    "service",
    sa.MetaData(),
    sa.Column("name", TEXT, nullable=False),
    sa.Column("value", TEXT, nullable=False),
    sa.PrimaryKeyConstraint("name", name="service_key"),
)
COMPANIES = Operational("companies", CompanyRow, key=(), isolated=False)
TERMS = Operational("company_terms", Terms, key=(), isolated=False)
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
)
