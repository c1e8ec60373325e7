"""Legal holds."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0019"
down_revision = "0018"


def upgrade() -> None:
    create_company_table(
        "holds",
        text("id"),
        text("type"),
        text("target"),
        text("name", nullable=True),
        text("placed_by", nullable=True),
        text("placed_by_account", nullable=True),
        integer("placed_at"),
        text("release_id", nullable=True),
        binary("reason", nullable=True),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("holds_in_force", "holds", "id", where="release_id IS NULL")
