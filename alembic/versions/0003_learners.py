"""Sessions, documents and changes."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    create_sessions()
    create_documents()


def create_sessions() -> None:
    create_company_table(
        "sessions",
        text("namespace"),
        text("agent_key"),
        text("session_id"),
        text("user_id"),
        text("kind"),
        text("persona_id", nullable=True),
        integer("started_at"),
        integer("version"),
        *seal_columns(),
        binary("body"),
        key=("namespace", "agent_key", "session_id", "user_id", "kind"),
    )
    create_company_index("sessions_by_chain", "sessions", "chain")
    create_company_index("sessions_by_user", "sessions", "user_id", "session_id", "kind")


def create_documents() -> None:
    create_company_table(
        "documents",
        text("table_name"),
        text("namespace"),
        text("agent_key"),
        text("user_id"),
        text("id"),
        integer("version"),
        integer("created_at"),
        integer("updated_at"),
        text("change_id"),
        *seal_columns(),
        binary("body"),
        key=("table_name", "namespace", "agent_key", "user_id", "id"),
    )
    for name, columns in {
        "chain": ("chain",),
        "age": ("chain", "table_name", "created_at", "id"),
        "user": ("user_id", "table_name", "namespace", "agent_key", "id"),
        "agent": ("agent_key", "table_name", "namespace", "user_id", "id"),
    }.items():
        create_company_index(f"documents_by_{name}", "documents", *columns)
