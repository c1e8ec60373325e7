"""Companies, the ledger, records and credentials."""

import sqlalchemy as sa
from alembic import op

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "service", text("name"), text("value"), sa.PrimaryKeyConstraint("name", name="service_key")
    )
    create_company_table(
        "companies", binary("wrapped_key"), integer("created_at"), key=(), isolated=False
    )
    create_ledger()
    create_sealing()
    create_guards()
    create_records()
    create_credentials()


def create_ledger() -> None:
    create_company_table(
        "ledger",
        text("id"),
        text("chain_key"),
        integer("seq"),
        text("row_type"),
        text("candidate_id", nullable=True),
        text("namespace"),
        text("agent_key"),
        text("user_id", nullable=True),
        text("turn_user_id", nullable=True),
        text("kind"),
        text("verdict", nullable=True),
        text("prev_hash"),
        integer("created_at"),
        binary("chain"),
        text("hash"),
        binary("body"),
        key=("chain", "seq"),
    )
    create_company_index("ledger_by_id", "ledger", "id", unique=True)
    create_company_index(
        "ledger_by_candidate", "ledger", "candidate_id", where="candidate_id IS NOT NULL"
    )
    create_company_table(
        "heads",
        binary("chain"),
        text("chain_key"),
        text("namespace"),
        text("agent_key"),
        text("user_id", nullable=True),
        text("last_id"),
        text("last_hash"),
        integer("seq"),
        sa.Column("forgotten", sa.Boolean(), nullable=False),
        key=("chain",),
    )
    create_company_index("heads_by_agent", "heads", "namespace", "agent_key")
    create_company_index(
        "heads_by_user", "heads", "user_id", "namespace", "agent_key", where="user_id IS NOT NULL"
    )


def create_sealing() -> None:
    create_company_table("seal_queue", text("row_id"), text("hash"), key=("row_id",), compact=True)
    create_company_table(
        "leaves", integer("position"), text("row_id"), text("hash"), key=("position",), compact=True
    )
    create_company_index("leaves_by_row", "leaves", "row_id", unique=True)
    create_company_table(
        "erased_rows",
        text("forget_id"),
        text("row_id"),
        text("hash"),
        key=("forget_id", "row_id"),
        compact=True,
    )


def create_guards() -> None:
    create_company_table(
        "tombstones", text("hash"), integer("forgotten_at"), *seal_columns(), key=("hash",)
    )
    create_company_table(
        "freezes",
        text("scope_key"),
        text("mode"),
        text("namespace", nullable=True),
        text("agent_key", nullable=True),
        text("user_id", nullable=True),
        text("set_by"),
        binary("reason", nullable=True),
        integer("created_at"),
        *seal_columns(),
        key=("scope_key", "mode"),
    )
    create_company_index("freezes_by_chain", "freezes", "chain", "scope_key", "mode")


def create_records() -> None:
    # The body comes last: SQLite has to walk through a long value to reach a column behind it.
    create_company_table(
        "records",
        binary("key"),
        text("kind"),
        text("namespace", nullable=True),
        text("id"),
        text("title"),
        text("status"),
        integer("revision", nullable=True),
        integer("recorded_at"),
        binary("stamp", nullable=True),
        text("terms", nullable=True),
        binary("lookup", nullable=True),
        text("bound"),
        *seal_columns(),
        binary("memo", nullable=True),
        binary("body"),
        key=("key",),
    )
    create_company_index("records_by_chain", "records", "chain", "key")
    create_company_index("records_by_stamp", "records", "stamp", where="stamp IS NOT NULL")
    create_company_index("records_by_lookup", "records", "lookup", where="lookup IS NOT NULL")
    create_company_table(
        "record_terms", text("term"), binary("stamp"), key=("term", "stamp"), compact=True
    )
    create_company_table(
        "record_counts",
        text("kind"),
        text("status"),
        integer("shard"),
        integer("total"),
        key=("kind", "status", "shard"),
        compact=True,
    )


def create_credentials() -> None:
    create_company_table(
        "credentials",
        text("id"),
        text("subject_id"),
        text("verifier"),
        binary("body"),
        *seal_columns(),
        key=("id",),
        isolated=False,
    )
    op.create_index("credentials_by_id", "credentials", ["id"], unique=True)
    create_company_index("credentials_by_subject", "credentials", "subject_id", "id")
