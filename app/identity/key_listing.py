"""Pages of keys, in either order and of any status, without reading the keys that they omit."""

from functools import cache
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.types import MAX_I64
from app.identity import credentials
from app.identity.schemas import Credential, CredentialOrder, CredentialQuery, CredentialStatus
from app.identity.tables import LISTED_KEYS
from app.store import LIMIT, Reader, Statement

Position = tuple[int, str]

_KEY = LISTED_KEYS.c
_NOW = sa.bindparam("now", type_=_KEY.expires_at.type)
_AFTER_TIME = sa.bindparam("after_time", type_=_KEY.issued_at.type)
_AFTER_ID = sa.bindparam("after_id", type_=_KEY.id.type)
_HAS_STATUS: dict[CredentialStatus, Any] = {
    "active": sa.and_(_KEY.revoked == 0, _KEY.expires_at > _NOW),
    "expired": sa.and_(_KEY.revoked == 0, _KEY.expires_at <= _NOW),
    "revoked": _KEY.revoked == 1,
}


def position_of(key: Credential) -> Position:
    return key.history[0].at_millis, key.id


async def page(
    reader: Reader, query: CredentialQuery, *, after: Position | None, limit: int
) -> list[Credential]:
    after_time, after_id = after or (MAX_I64, "")
    found = await reader.fetch(
        _statement(query.order, query.status, of_subject=query.subject_id is not None),
        subject_id=query.subject_id,
        now=now_millis(),
        after_time=after_time,
        after_id=after_id,
        limit=limit,
    )
    ids = [key_id for (key_id,) in found]
    keys = await credentials.by_id(reader, ids)
    return [keys[key_id] for key_id in ids]


@cache
def _statement(
    order: CredentialOrder, status: CredentialStatus | None, *, of_subject: bool
) -> Statement:
    ids = sa.select(_KEY.id).where(LISTED_KEYS.of_company).limit(LIMIT)
    if of_subject:
        ids = ids.where(_KEY.subject_id == sa.bindparam("subject_id"))
    if status:
        ids = ids.where(_HAS_STATUS[status])
    if order == "id":
        return Statement(ids.where(_KEY.id > _AFTER_ID).order_by(_KEY.id))
    earlier = sa.tuple_(_KEY.issued_at, _KEY.id) < sa.tuple_(_AFTER_TIME, _AFTER_ID)
    return Statement(ids.where(earlier).order_by(_KEY.issued_at.desc(), _KEY.id.desc()))
