"""Retention rules, the record of their runs, and messages, changes and documents by age."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0024"
down_revision = "0023"


def upgrade() -> None:
    create_company_table(
        "retention_rules",
        text("id"),
        integer("set_at"),
        text("encrypted"),
        binary("body"),
        *seal_columns(),
        key=("id",),
    )
    create_company_table(
        "retention_cutoffs", text("terms"), integer("ran_at"), *seal_columns(), key=("terms",)
    )
    create_company_table(
        "retention_tally", text("runner"), integer("busy_until"), binary("deleted"), key=()
    )
    create_company_index("messages_by_time", "messages", "recorded_at")
    create_company_index("documents_by_time", "documents", "updated_at")
    create_company_index(
        "changes_by_age",
        "changes",
        "created_at",
        where="verdict != 'pending' AND request_digest != 'aged'",
    )
