"""Snapshots: sealed positions in the ledger."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    create_company_table(
        "snapshots",
        text("id"),
        text("origin"),
        integer("size"),
        binary("root"),
        binary("label", nullable=True),
        integer("created_at"),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("snapshots_by_origin", "snapshots", "origin", "created_at")
