"""Webhooks, and how far each has read the feed."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0025"
down_revision = "0024"


def upgrade() -> None:
    create_company_table(
        "webhooks",
        text("id"),
        integer("live"),
        integer("created_at"),
        binary("encrypted_url"),
        binary("body"),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("webhooks_by_life", "webhooks", "live")
    create_company_table(
        "webhook_progress",
        text("id"),
        *map(integer, ("position", "due_at", "turn", "paused", "failures")),
        integer("attempted_at", nullable=True),
        text("event_id", nullable=True),
        integer("status", nullable=True),
        text("error", nullable=True),
        key=("id",),
    )
