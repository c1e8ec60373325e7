"""The signed receipt of each erasure."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    seal_columns,
    text,
)

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    create_company_table(
        "receipts",
        text("id"),
        text("target"),
        text("tombstone", nullable=True),
        text("names", nullable=True),
        binary("body"),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("receipts_by_target", "receipts", "target", "id")
    create_company_index("receipts_with_names", "receipts", "id", where="names IS NOT NULL")
