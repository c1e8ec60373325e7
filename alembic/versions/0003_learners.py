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
    create_changes()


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
    create_company_index(
        "sessions_by_chain",
        "sessions",
        "chain",
        "namespace",
        "agent_key",
        "session_id",
        "user_id",
        "kind",
    )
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
        "chain": ("chain", "table_name", "namespace", "agent_key", "user_id", "id"),
        "age": ("chain", "table_name", "created_at", "id"),
        "user": ("user_id", "table_name", "namespace", "agent_key", "id"),
        "agent": ("agent_key", "table_name", "namespace", "user_id", "id"),
    }.items():
        create_company_index(f"documents_by_{name}", "documents", *columns)


def create_changes() -> None:
    create_company_table(
        "changes",
        text("id"),
        text("chain_key"),
        text("request_id"),
        text("request_digest", nullable=True),
        text("project_id"),
        text("agent_id"),
        text("user_id", nullable=True),
        text("session_id", nullable=True),
        text("kind"),
        text("subject"),
        integer("base_version"),
        text("verdict"),
        text("proposed_by"),
        integer("created_at"),
        *seal_columns(),
        binary("body"),
        key=("id",),
    )
    create_company_index("changes_by_chain", "changes", "chain", "id")
    create_company_index("changes_by_request", "changes", "chain", "request_id", unique=True)
    for name, columns in {
        "verdict": (),
        "user": ("user_id",),
        "proposer": ("proposed_by",),
        "project_and_agent": ("project_id", "agent_id"),
        "project": ("project_id",),
        "agent": ("agent_id",),
        "kind": ("kind",),
    }.items():
        create_company_index(
            f"changes_by_{name}", "changes", *columns, "verdict", "created_at", "id"
        )
    create_company_index(
        "changes_left_pending",
        "changes",
        *("project_id", "agent_id", "kind", "verdict", "created_at"),
        where="kind = 'external' AND verdict = 'pending'",
    )
