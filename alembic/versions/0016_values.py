"""Values: how they are listed, and when they expire."""

from app.store.migrating import binary, create_company_index, create_company_table, integer, text

revision = "0016"
down_revision = "0015"


def upgrade() -> None:
    create_company_table(
        "value_prefixes",
        binary("branch"),
        integer("updated_at"),
        integer("seq"),
        text("id"),
        text("user_id"),
        binary("chain"),
        integer("size"),
        key=("branch", "updated_at", "seq", "id", "user_id"),
        compact=True,
    )
    create_company_table(
        "value_namespaces",
        binary("branch"),
        binary("path"),
        binary("chain"),
        text("id"),
        text("user_id"),
        key=("branch", "path", "chain", "id"),
        compact=True,
    )
    create_company_table(
        "value_expiries",
        binary("chain"),
        text("id"),
        text("ended_by"),
        integer("ttl_millis"),
        integer("expires_at"),
        key=("chain", "id", "ended_by"),
    )
    create_company_index(
        "value_expiries_by_time", "value_expiries", "expires_at", "chain", "id", "ended_by"
    )
    create_company_index(
        "changes_to_values",
        "changes",
        "chain",
        "subject",
        "id",
        where="kind = 'value' AND request_digest IS NOT NULL",
    )
