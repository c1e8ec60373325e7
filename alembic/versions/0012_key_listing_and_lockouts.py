"""Keys can be listed by age and status, and a lockout holds against one source."""

import json
from contextlib import suppress

import sqlalchemy as sa
from alembic import op

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    each_company,
    integer,
    text,
)

revision = "0012"
down_revision = "0011"

_NEVER = 2**63 - 1
_KEYS = sa.text(
    "SELECT id, subject_id, body FROM credentials WHERE company_id = :company_id AND id > :after "
    "ORDER BY id LIMIT 1000"
)
_LIST = sa.text(
    "INSERT INTO listed_keys (company_id, issued_at, id, subject_id, revoked, expires_at) "
    "VALUES (:company_id, :issued_at, :id, :subject_id, :revoked, :expires_at)"
)


def upgrade() -> None:
    op.drop_table("login_lockouts")
    create_company_table(
        "login_lockouts",
        text("account_id"),
        binary("source"),
        integer("failures"),
        integer("failed_at"),
        integer("locked_until"),
        key=("account_id", "source"),
    )
    create_company_table(
        "listed_keys",
        integer("issued_at"),
        text("id"),
        text("subject_id"),
        integer("revoked"),
        integer("expires_at"),
        key=("issued_at", "id", "subject_id", "revoked", "expires_at"),
        compact=True,
    )
    create_company_index("listed_keys_by_id", "listed_keys", "id")
    create_company_index("listed_keys_by_subject", "listed_keys", "subject_id", "issued_at", "id")
    for company_id in each_company():
        _list_keys(company_id)


def _list_keys(company_id: str) -> None:
    connection, after = op.get_bind(), ""
    while keys := connection.execute(_KEYS, {"company_id": company_id, "after": after}).all():
        listed = []
        for key_id, subject_id, body in keys:
            # A damaged key must not stop the upgrade. `verify` reports it.
            with suppress(ValueError, LookupError, TypeError):
                key = json.loads(body)
                listed.append(
                    {
                        "company_id": company_id,
                        "issued_at": key["history"][0]["at_millis"],
                        "id": key_id,
                        "subject_id": subject_id,
                        "revoked": int(key["revoked_at_millis"] is not None),
                        "expires_at": key["spec"]["expires_at_millis"] or _NEVER,
                    }
                )
        if listed:
            connection.execute(_LIST, listed)
        after = keys[-1].id
