"""Login accounts, their sessions and their lockouts."""

from alembic import op

from app.store.migrating import (
    binary,
    create_company_index,
    create_company_table,
    integer,
    seal_columns,
    text,
)

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    create_company_table(
        "login_accounts",
        text("id"),
        text("username"),
        text("subject_id"),
        text("password_hash"),
        binary("body"),
        *seal_columns(),
        key=("id",),
        isolated=False,
    )
    create_company_index("login_accounts_by_username", "login_accounts", "username", unique=True)
    create_company_index("login_accounts_by_subject", "login_accounts", "subject_id", "username")
    create_company_table(
        "login_sessions",
        text("id"),
        text("account_id"),
        integer("position"),
        text("credential_id"),
        integer("credential_revision"),
        integer("expires_at"),
        key=("id",),
        isolated=False,
    )
    op.create_index("login_sessions_by_id", "login_sessions", ["id"], unique=True)
    create_company_index("login_sessions_by_account", "login_sessions", "account_id", "position")
    create_company_table(
        "login_lockouts",
        text("account_id"),
        integer("failures"),
        integer("locked_until"),
        key=("account_id",),
    )
