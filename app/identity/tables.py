from typing import Annotated, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.marks import Holds, Ref, RefBytes
from app.core.types import MAX_I64
from app.identity.login_schemas import StoredAccount
from app.identity.schemas import Credential
from app.store import UNANCHORED, Anchor, Chained, Derived, Operational, index


class CredentialRow(NamedTuple):
    id: Ref
    subject_id: Ref
    verifier: Ref
    body: Annotated[bytes, Holds(Credential)]
    anchor: Anchor = UNANCHORED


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
    index("listed_keys_by_status", "revoked", "id"),
    index("listed_keys_by_status_and_time", "revoked", "issued_at", "id"),
    index("listed_keys_by_subject", "subject_id", "issued_at", "id"),
    key=ListedKey._fields,
    source=CREDENTIALS,
    derive=_listed,
)


class AccountRow(NamedTuple):
    id: Ref
    username: Ref
    subject_id: Ref
    """That of the bound credential."""
    password_hash: Ref
    body: Annotated[bytes, Holds(StoredAccount)]
    anchor: Anchor = UNANCHORED


ACCOUNTS = Chained(
    "login_accounts",
    AccountRow,
    index("login_accounts_by_username", "username", unique=True),
    index("login_accounts_by_subject", "subject_id", "username"),
    key=("id",),
    isolated=False,
    personal=False,
)


class LoginRow(NamedTuple):
    id: Ref
    account_id: Ref
    position: int
    """Orders an account's sessions, whatever the replicas' clocks say."""
    credential_id: Ref
    credential_revision: int
    """The session ends when its credential moves past this."""
    expires_at: int


LOGIN_SESSIONS = Operational(
    "login_sessions",
    LoginRow,
    sa.Index("login_sessions_by_id", "id", unique=True),
    index("login_sessions_by_account", "account_id", "position"),
    key=("id",),
    isolated=False,
    in_images=False,
)


class LockoutRow(NamedTuple):
    account_id: Ref
    source: RefBytes
    failures: int
    """Wrong passwords in a row since the last success or lock."""
    failed_at: int
    locked_until: int


LOCKOUTS = Operational("login_lockouts", LockoutRow, key=("account_id", "source"), in_images=False)
