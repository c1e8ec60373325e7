"""What a restore carries over, and which database keeps a company's image folder."""

from app.store.migrating import create_company_table, integer, seal_columns, text

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    create_company_table(
        "carried_tombstones",
        text("section"),
        text("entry"),
        integer("number"),
        *seal_columns(),
        key=("section", "entry", "number"),
    )
    create_company_table("folder_claims", text("token", nullable=True), integer("serial"), key=())
