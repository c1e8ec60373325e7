"""The words of procedures' and strategies' instructions, also of those that are already stored."""

from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from app.procedures.instruction_terms import terms_in
from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    each_company,
    text,
)

revision = "0009"
down_revision = "0008"

_BATCH = sa.text(
    "SELECT key, stamp, body FROM records "
    "WHERE company_id = :company_id AND key > :after AND key < :before ORDER BY key LIMIT 100"
)
_INSERT = sa.text(
    "INSERT INTO instruction_terms (company_id, term, stamp) VALUES (:company_id, :term, :stamp)"
)


def upgrade() -> None:
    create_company_table(
        "instruction_terms", text("term"), binary("stamp"), key=("term", "stamp"), compact=True
    )
    create_company_index("instruction_terms_by_stamp", "instruction_terms", "stamp", "term")
    for company_id in each_company():
        for kind in ("procedure", "strategy"):
            _index(company_id, kind)


def _index(company_id: str, kind: str) -> None:
    connection = op.get_bind()
    # A record's key begins with its kind and a slash, and "0" is the character after that.
    keys = {"after": f"{kind}/".encode(), "before": f"{kind}0".encode()}
    while records := connection.execute(_BATCH, {"company_id": company_id, **keys}).all():
        postings = []
        for _, stamp, body in records:
            # A damaged record must not stop the upgrade. `verify` names it.
            with suppress(ValueError, TypeError, KeyError):
                postings += [
                    {"company_id": company_id, "term": term, "stamp": stamp}
                    for term in terms_in(kind, body)
                ]
        if postings:
            connection.execute(_INSERT, postings)
        keys["after"] = records[-1].key
