"""Indexes without which some lists and background jobs read more as a company grows."""

from alembic import op

from app.store.migrating import create_company_index

revision = "0026"
down_revision = "0025"


def upgrade() -> None:
    op.drop_index("changes_left_pending", "changes")
    create_company_index(
        "changes_left_pending",
        "changes",
        *("project_id", "agent_id", "kind", "verdict", "user_id", "id"),
        where="kind = 'external' AND verdict = 'pending' AND chain_key < 'u'",
    )
    create_company_index("listed_keys_by_status", "listed_keys", "revoked", "id")
    create_company_index(
        "listed_keys_by_status_and_time", "listed_keys", "revoked", "issued_at", "id"
    )
    create_company_index("holds_by_release", "holds", "release_id", where="release_id IS NOT NULL")
    op.drop_index("search_vectors_sketches", "search_vectors")
    create_company_index(
        "search_vectors_sketches",
        "search_vectors",
        *("chain", "source", "model", "at", "sketch"),
        where="source != ''",
    )
