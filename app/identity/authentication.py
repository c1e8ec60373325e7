"""From a bearer token to a caller. Nothing is cached, so a revocation holds at once."""

import hmac
from functools import lru_cache

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.errors import Unauthorized
from app.core.scope import Actor
from app.identity.keys import credential_id_of, verifier_of
from app.identity.schemas import Credential
from app.identity.tables import CREDENTIALS
from app.store import Statement, Store
from app.store.tables import COMPANIES
from app.web.caller import Caller

_CREDENTIAL_WITH_COMPANY = Statement(
    sa.select(
        COMPANIES.c.company_id,
        COMPANIES.c.wrapped_key,
        *(CREDENTIALS.c[name] for name in CREDENTIALS.columns),
    )
    .join_from(CREDENTIALS.sql, COMPANIES.sql, COMPANIES.c.company_id == CREDENTIALS.c.company_id)
    .where(CREDENTIALS.c.id == sa.bindparam("id"))
)

_parse_credential = lru_cache(maxsize=256)(Credential.from_stored)


async def authenticate(store: Store, token: str) -> Caller:
    credential_id = credential_id_of(token)
    found = await store.look_up(_CREDENTIAL_WITH_COMPANY, id=credential_id) if credential_id else ()
    for row in found:
        company_id, wrapped_key, values = row[0], row[1], row[2:]
        # The secret comes first, so that a stranger learns nothing about a damaged row.
        if not hmac.compare_digest(
            str(CREDENTIALS.load(values).verifier).encode(), verifier_of(token).encode()
        ):
            break
        credential = _parse_credential(CREDENTIALS.load_intact(company_id, values).body)
        if credential.is_live(now_millis()):
            return Caller(
                company=store.company_with_key(company_id, wrapped_key),
                actor=Actor(subject_id=credential.spec.subject_id, credential_id=credential.id),
                capabilities=frozenset(credential.spec.capabilities),
                covers=credential.spec.covers,
            )
    raise Unauthorized("the token is wrong, expired, rotated or revoked")
