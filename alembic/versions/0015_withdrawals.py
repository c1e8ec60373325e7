"""Messages that an engine took back."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    create_company_table(
        "withdrawals",
        binary("thread_id"),
        integer("position"),
        text("project_id"),
        text("agent_id"),
        text("thread"),
        text("owner", nullable=True),
        text("clears", nullable=True),
        integer("thread_end"),
        integer("withdrawn_at"),
        *seal_columns(),
        key=("thread_id", "position"),
    )
    place = ("thread_id", "position")
    create_company_index("withdrawals_by_chain", "withdrawals", "chain", *place)
    create_company_index(
        "withdrawals_clearing_threads", "withdrawals", *place, where="clears = 'thread'"
    )
    create_company_index(
        "withdrawals_clearing_chains", "withdrawals", "chain", *place, where="clears IS NOT NULL"
    )
    create_company_table(
        "withdrawal_requests",
        binary("id"),
        binary("origin"),
        integer("withdrawn"),
        integer("newest_position", nullable=True),
        key=("id",),
        compact=True,
    )
