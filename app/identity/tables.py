from typing import NamedTuple

import orjson
import sqlalchemy as sa

from app.core.types import MAX_I64
from app.store import UNSEALED, Chained, Derived, Operational, Seal, index


class CredentialRow(NamedTuple):
    id: str
    subject_id: str
    verifier: str
    body: bytes
    seal: Seal = UNSEALED


CREDENTIALS = Chained(
    "credentials",
    CredentialRow,
    sa.Index("credentials_by_id", "id", unique=True),
    index("credentials_by_subject", "subject_id", "id"),
    key=("id",),
    isolated=False,
    personal=False,
)


class ListedKey(NamedTuple):
    issued_at: int
    id: str
    subject_id: str
    revoked: int
    expires_at: int


def _listed(row: CredentialRow) -> list[ListedKey]:
    key = orjson.loads(row.body)
    revoked = int(key["revoked_at_millis"] is not None)
    expires_at = key["spec"]["expires_at_millis"] or MAX_I64
    return [ListedKey(key["history"][0]["at_millis"], row.id, row.subject_id, revoked, expires_at)]


LISTED_KEYS = Derived(
    "listed_keys",
    ListedKey,
    index("listed_keys_by_id", "id"),
    index("listed_keys_by_subject", "subject_id", "issued_at", "id"),
    key=ListedKey._fields,
    source=CREDENTIALS,
    derive=_listed,
)


class AccountRow(NamedTuple):
    id: str
    username: str
    subject_id: str
    """That of the bound credential."""
    password_hash: str
    body: bytes
    seal: Seal = UNSEALED


ACCOUNTS = Chained(
    "login_accounts",
    AccountRow,
    index("login_accounts_by_username", "username", unique=True),
    index("login_accounts_by_subject", "subject_id", "username"),
    key=("id",),
    isolated=False,
    personal=False,
)


class SessionRow(NamedTuple):
    id: str
    account_id: str
    position: int
    """Orders an account's sessions, whatever the replicas' clocks say."""
    credential_id: str
    credential_revision: int
    """The session ends when its credential moves past this."""
    expires_at: int


LOGIN_SESSIONS = Operational(
    "login_sessions",
    SessionRow,
    sa.Index("login_sessions_by_id", "id", unique=True),
    index("login_sessions_by_account", "account_id", "position"),
    key=("id",),
    isolated=False,
    in_images=False,
)


class LockoutRow(NamedTuple):
    account_id: str
    source: bytes
    failures: int
    """Wrong passwords in a row since the last success or lock."""
    failed_at: int
    locked_until: int


LOCKOUTS = Operational("login_lockouts", LockoutRow, key=("account_id", "source"), in_images=False)
