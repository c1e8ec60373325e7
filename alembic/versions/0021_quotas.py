"""What each company stores, and what its operator allows it."""

from app.store.migrating import compute_afterwards, create_company_table, integer, text

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    create_company_table(
        "company_terms",
        integer("max_stored_bytes", nullable=True),
        integer("suspended_at", nullable=True),
        key=(),
        isolated=False,
    )
    create_company_table(
        "stored_bytes",
        text("project_id"),
        text("agent_id"),
        integer("shard"),
        integer("total"),
        key=("project_id", "agent_id", "shard"),
        compact=True,
    )
    compute_afterwards("stored_bytes")
