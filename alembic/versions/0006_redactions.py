"""What each redaction erased, by opaque id."""

from app.store.migrating import create_company_table, integer, seal_columns, text

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    create_company_table(
        "redactions",
        text("redaction_id"),
        text("erased_id"),
        text("target"),
        integer("redacted_at"),
        *seal_columns(),
        key=("redaction_id", "erased_id"),
    )
