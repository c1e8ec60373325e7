"""One index of words for all that is recalled, in place of that of notes."""

import sqlalchemy as sa
from alembic import op

from app.store.migrating import (
    binary,
    compute_afterwards,
    create_company_index,
    create_company_table,
    integer,
    text,
)

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    for table in ("note_terms", "note_samples", "note_counts"):
        op.drop_table(table)
    place = ("slot", "position")
    posting = ("at", *place, "occurrences", "length")
    entry = (binary("key"), integer("at"), integer("length"), integer("seq"), text("digest"))
    _create("search_entries", *map(integer, place), *entry, key=place)
    create_company_index(
        "search_entries_in_order", "search_entries", "chain", "seq", "digest", where="digest != ''"
    )
    _create("search_postings", text("word"), *map(integer, posting), key=("word", *posting))
    _create("search_vocabulary", text("key"), text("word"), integer("entries"), key=("key", "word"))
    _create("search_sizes", text("measure"), integer("total"), key=("measure",))
    _create("search_withdrawn", *map(integer, place), key=place)


def _create(name: str, *columns: sa.Column, key: tuple[str, ...]) -> None:
    create_company_table(
        name, binary("chain"), text("source"), *columns, key=("chain", "source", *key), compact=True
    )
    compute_afterwards(name)
