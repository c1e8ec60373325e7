"""Single sign-on: each company's provider."""

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0022"
down_revision = "0021"


def upgrade() -> None:
    create_company_table(
        "sso_providers",
        text("id"),
        integer("live"),
        binary("encrypted_secret"),
        binary("body"),
        *seal_columns(),
        key=("id",),
    )
    create_company_index("sso_providers_by_life", "sso_providers", "live")
