"""The vectors of what is recalled, and how far each chain has them."""

from app.store.migrating import binary, create_company_index, create_company_table, integer, text

revision = "0018"
down_revision = "0017"


def upgrade() -> None:
    create_company_table(
        "search_vectors",
        binary("chain"),
        text("digest"),
        integer("start"),
        text("source"),
        integer("model"),
        integer("at"),
        binary("sketch"),
        binary("vector"),
        key=("chain", "digest", "start"),
    )
    create_company_index(
        "search_vectors_sketches", "search_vectors", "chain", "source", "model", "at", "sketch"
    )
    create_company_table(
        "search_progress",
        binary("chain"),
        *map(integer, ("model", "chosen_at", "seq")),
        text("digest"),
        integer("leased_until"),
        key=("chain",),
        compact=True,
    )
