"""The Merkle tree's interior nodes, and each company's latest checkpoint."""

from app.store.migrating import binary, create_company_table, integer, text

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    create_company_table(
        "tree_nodes", integer("split"), binary("hash"), key=("split",), compact=True
    )
    create_company_table("checkpoints", text("note"), text("verifier_key"), key=())
