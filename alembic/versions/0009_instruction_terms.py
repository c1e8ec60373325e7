"""The words of procedures' and strategies' instructions, also of those that are already stored."""

from app.store.migrating import (
    binary,
    compute_afterwards,
    create_company_index,
    create_company_table,
    text,
)

revision = "0009"
down_revision = "0008"


def upgrade() -> None:
    create_company_table(
        "instruction_terms", text("term"), binary("stamp"), key=("term", "stamp"), compact=True
    )
    create_company_index("instruction_terms_by_stamp", "instruction_terms", "stamp", "term")
    compute_afterwards("instruction_terms")
