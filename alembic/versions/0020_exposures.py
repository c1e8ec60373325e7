"""What each session was shown, and the indexes by which a trace follows it."""

from app.store.migrating import (
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    create_company_table(
        "exposures",
        *map(text, ("id", "project_id", "agent_id", "session_id")),
        text("user_id", nullable=True),
        text("sort"),
        text("ref"),
        integer("position"),
        text("after_change"),
        integer("shown_at"),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("exposures_by_chain", "exposures", "chain", "id")
    create_company_index("exposures_by_version", "exposures", "ref")
    create_company_index("exposures_by_time", "exposures", "shown_at", "id")
    create_company_index(
        "changes_by_session", "changes", "session_id", "project_id", "agent_id", "id"
    )
    create_company_index("changes_by_document", "changes", "chain", "kind", "subject", "id")
