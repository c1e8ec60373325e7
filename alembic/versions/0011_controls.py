"""Earlier reasons of a freeze, verdicts by their time, and notes and chains by their agent."""

import orjson
import sqlalchemy as sa
from alembic import op

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    each_company,
    integer,
    seal_columns,
    text,
)

revision = "0011"
down_revision = "0010"

_DECIDED = sa.text(
    "SELECT id, created_at, body FROM changes "
    "WHERE company_id = :company AND id > :after AND verdict != 'pending' ORDER BY id LIMIT 200"
)
_INSERT = sa.text("INSERT INTO late_verdicts VALUES (:company, :decided_at, :created_at, :id)")


def upgrade() -> None:
    freeze = ("scope_key", "mode", "created_at")
    create_company_table(
        "earlier_freezes",
        text("scope_key"),
        text("mode"),
        integer("created_at"),
        text("namespace", nullable=True),
        text("agent_key", nullable=True),
        text("user_id", nullable=True),
        text("set_by"),
        text("set_by_account", nullable=True),
        binary("reason", nullable=True),
        *seal_columns(),
        key=freeze,
    )
    create_company_index("earlier_freezes_by_chain", "earlier_freezes", "chain", *freeze)

    create_company_index("heads_by_agent_alone", "heads", "agent_key")
    create_company_index("freezes_by_agent", "freezes", "agent_key")
    for writer in ("project", "agent"):
        create_company_index(
            f"changes_to_notes_by_{writer}",
            "changes",
            *(f"{writer}_id", "kind", "verdict", "chain_key", "subject"),
            where="kind = 'note' AND verdict = 'kept' AND request_digest IS NOT NULL",
        )

    create_company_table(
        "late_verdicts",
        integer("decided_at"),
        integer("created_at"),
        text("change_id"),
        key=("decided_at", "created_at", "change_id"),
        compact=True,
    )
    for company in each_company():
        _fill_late_verdicts(company)


def _fill_late_verdicts(company: str) -> None:
    connection, after = op.get_bind(), ""
    while changes := connection.execute(_DECIDED, {"company": company, "after": after}).all():
        late = [
            {"company": company, "decided_at": decided_at, "created_at": created_at, "id": id}
            for id, created_at, body in changes
            if (decided_at := _last_decided(body)) > created_at
        ]
        if late:
            connection.execute(_INSERT, late)
        after = changes[-1].id


def _last_decided(body: bytes) -> int:
    try:
        return max(int(decision["at_millis"]) for decision in orjson.loads(body)["history"])
    except (ValueError, LookupError, TypeError):
        return 0  # Damage is for `verify` to report, and must not stop an upgrade.
