"""Each note's section of the block, and which projects wrote a person's notes."""

from alembic import op

from app.store.migrating import binary, compute_afterwards, create_company_table, integer, text

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    op.drop_table("note_sizes")
    create_company_table(
        "note_facts",
        binary("shelf"),
        text("name"),
        integer("size"),
        binary("fingerprint"),
        key=("shelf", "name"),
        compact=True,
    )
    create_company_table(
        "note_sections",
        binary("shelf"),
        text("name"),
        text("hash"),
        binary("text"),
        text("checksum"),
        key=("shelf", "name"),
        compact=True,
    )
    create_company_table(
        "note_steps",
        binary("shelf"),
        text("project_id"),
        text("name"),
        text("change_id"),
        binary("old_text"),
        binary("new_text"),
        key=("shelf", "project_id", "name", "change_id"),
        compact=True,
    )
    create_company_table(
        "note_projects",
        binary("shelf"),
        text("project_id"),
        integer("total"),
        key=("shelf", "project_id"),
        compact=True,
    )
    compute_afterwards("note_facts", "note_sections", "note_steps", "note_projects")
