"""The index of the activity feed. The service fills it in the background."""

from app.store.migrating import binary, create_company_index, create_company_table, integer, text

revision = "0023"
down_revision = "0022"


def upgrade() -> None:
    named = ("credential_id", "project_id", "agent_id", "person")
    create_company_table(
        "events",
        integer("position"),
        text("row_id"),
        binary("chain"),
        integer("at"),
        text("action"),
        *(text(column, nullable=True) for column in named),
        binary("target", nullable=True),
        key=("position",),
    )
    create_company_index("events_by_chain", "events", "chain", "at")
    for column in ("action", *named, "target"):
        create_company_index(
            f"events_by_{column}", "events", column, "position", where=f"{column} IS NOT NULL"
        )
    create_company_table(
        "event_times",
        text("side"),
        integer("at"),
        integer("position"),
        key=("side", "at"),
        compact=True,
    )
    create_company_table(
        "event_progress",
        integer("size"),
        integer("latest_at"),
        binary("unnamed_after", nullable=True),
        key=(),
    )
