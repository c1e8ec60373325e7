"""From a bearer token to a caller, in one statement. No answer is cached, so a revocation holds."""

import hmac
from functools import lru_cache

import sqlalchemy as sa

from app.core.capabilities import with_implied
from app.core.clock import now_millis
from app.core.errors import CompanySuspended, Unauthorized
from app.core.scope import Actor
from app.identity import logins
from app.identity.keys import credential_id_of, verifier_of
from app.identity.schemas import Credential
from app.identity.tables import CREDENTIALS, LOGIN_SESSIONS, LoginRow
from app.identity.tokens import session_id_of
from app.store import Statement, Store, Values
from app.store.tables.own import COMPANIES, TERMS, Terms
from app.web.caller import Caller

_CREDENTIALS_WITH_COMPANY = (
    sa.select(
        COMPANIES.c.company_id,
        COMPANIES.c.wrapped_key,
        TERMS.c.max_stored_bytes,
        TERMS.c.suspended_at,
        *(CREDENTIALS.c[name] for name in CREDENTIALS.columns),
    )
    .join_from(CREDENTIALS.sql, COMPANIES.sql, COMPANIES.c.company_id == CREDENTIALS.c.company_id)
    .outerjoin(TERMS.sql, TERMS.c.company_id == CREDENTIALS.c.company_id)
)
_OF_KEY = Statement(_CREDENTIALS_WITH_COMPANY.where(CREDENTIALS.c.id == sa.bindparam("id")))
_OF_SESSION = Statement(
    _CREDENTIALS_WITH_COMPANY.add_columns(
        *(LOGIN_SESSIONS.c[name] for name in LOGIN_SESSIONS.columns)
    )
    .join(
        LOGIN_SESSIONS.sql,
        sa.and_(
            LOGIN_SESSIONS.c.company_id == CREDENTIALS.c.company_id,
            LOGIN_SESSIONS.c.credential_id == CREDENTIALS.c.id,
        ),
    )
    .where(LOGIN_SESSIONS.c.id == sa.bindparam("id"))
)

_parse_credential = lru_cache(maxsize=256)(Credential.from_stored)


async def authenticate(store: Store, token: str) -> Caller:
    caller = None
    if credential_id := credential_id_of(token):
        caller = await _by_key(store, credential_id, token)
    elif session_id := session_id_of(store.secret.login_key, token):
        caller = await _by_session(store, session_id)
    if caller is None:
        raise Unauthorized("the token is wrong, expired, rotated or revoked")
    return caller


async def _by_key(store: Store, credential_id: str, secret: str) -> Caller | None:
    found = await store.look_up(_OF_KEY, id=credential_id)
    for company_id, wrapped_key, quota, suspended_at, *values in found:
        # The secret comes first, so that a stranger learns nothing about a damaged row.
        verifier = str(CREDENTIALS.load(values).verifier)
        if hmac.compare_digest(verifier.encode(), verifier_of(secret).encode()):
            credential = _intact_credential(company_id, values)
            return _caller(store, wrapped_key, Terms(quota, suspended_at), credential)
    return None


async def _by_session(store: Store, session_id: str) -> Caller | None:
    width = len(CREDENTIALS.columns)
    found = await store.look_up(_OF_SESSION, id=session_id)
    for company_id, wrapped_key, quota, suspended_at, *values in found:
        credential = _intact_credential(company_id, values[:width])
        session = LOGIN_SESSIONS.load(values[width:])
        if logins.is_live(session, credential, now_millis()):
            return _caller(store, wrapped_key, Terms(quota, suspended_at), credential, session)
    return None


def _intact_credential(company_id: str, values: Values) -> Credential:
    return _parse_credential(CREDENTIALS.load_intact(company_id, values).body)


def _caller(
    store: Store,
    wrapped_key: bytes,
    terms: Terms,
    credential: Credential,
    session: LoginRow | None = None,
) -> Caller | None:
    if not credential.is_live(now_millis()):
        return None
    if terms.suspended_at is not None:
        raise CompanySuspended
    company = store.company_with_key(credential.tenant_id, wrapped_key).under(terms)
    return Caller(
        company=company.through_login(session.account_id) if session else company,
        actor=Actor(
            subject_id=credential.spec.subject_id,
            credential_id=credential.id,
            account_id=session.account_id if session else None,
        ),
        capabilities=with_implied(credential.spec.capabilities),
        covers=credential.spec.covers,
        covers_project=credential.spec.covers_project,
        login_session_id=session.id if session else None,
        requests_per_minute=credential.spec.requests_per_minute,
    )
