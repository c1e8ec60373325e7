"""The search index of notes."""

from alembic import op

from app.store.migrating import binary, create_company_table, integer, text

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    op.add_column("documents", text("terms", nullable=True))
    create_company_table(
        "note_terms",
        binary("shelf"),
        text("term"),
        integer("dilution"),
        text("name"),
        integer("occurrences"),
        integer("length"),
        key=("shelf", "term", "dilution", "name", "occurrences", "length"),
        compact=True,
    )
    create_company_table(
        "note_samples",
        binary("shelf"),
        text("term"),
        text("name"),
        key=("shelf", "term", "name"),
        compact=True,
    )
    create_company_table(
        "note_sizes",
        binary("shelf"),
        text("name"),
        integer("size"),
        key=("shelf", "name"),
        compact=True,
    )
    create_company_table(
        "note_counts",
        binary("shelf"),
        text("measure"),
        integer("total"),
        key=("shelf", "measure"),
        compact=True,
    )
