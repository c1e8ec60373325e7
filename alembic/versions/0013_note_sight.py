"""Each note's section of the block, and which projects wrote a person's notes."""

from typing import Any

import sqlalchemy as sa
from alembic import op

from app.learners.sight import NOTE_STEPS
from app.notes.tables import NOTE_FACTS, NOTE_SECTIONS
from app.store import Derived
from app.store.migrating import binary, create_company_table, each_company, integer, text
from app.store.verify.stored import derive_if_sound

revision = "0013"
down_revision = "0012"

_ROWS_AT_ONCE = 500


def upgrade() -> None:
    op.drop_table("note_sizes")
    create_company_table(
        "note_facts",
        binary("shelf"),
        text("name"),
        integer("size"),
        integer("length"),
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
    count_steps = sa.text(
        "INSERT INTO note_projects SELECT company_id, shelf, project_id, count(*) FROM note_steps "
        "WHERE company_id = :company GROUP BY company_id, shelf, project_id"
    )
    for company_id in each_company():
        for table in (NOTE_FACTS, NOTE_SECTIONS):
            _fill(table, company_id, table.source.c.table_name == "notes")
        _fill(NOTE_STEPS, company_id, NOTE_STEPS.source.c.kind == "note")
        op.execute(count_steps.bindparams(company=company_id))


def _fill(table: Derived[Any], company_id: str, of_notes: sa.ColumnElement[bool]) -> None:
    """With the service's own function, since that is what `verify` will hold the rows against."""
    connection, source = op.get_bind(), table.source
    key = [source.c[part] for part in source.key]
    first = source.select().where(of_notes).order_by(*key).limit(_ROWS_AT_ONCE)
    page = first
    while sources := [
        source.load(tuple(values)) for values in connection.execute(page, {"company": company_id})
    ]:
        derived = [row for each in sources for row in derive_if_sound(table, each)]
        if rows := [{"company_id": company_id, **table.params(row)} for row in derived]:
            connection.execute(table.sql.insert(), rows)
        page = first.where(sa.tuple_(*key) > source.key_of(sources[-1]))
