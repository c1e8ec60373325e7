"""Policies and contexts: company-wide, and immutable once registered."""

from typing import Any, TypeVar

from app.core.digest import digest
from app.core.types import Model
from app.records.kind import Kind
from app.records.reading import find
from app.records.writing import record, require_replay
from app.registry.schemas import Entry
from app.web.caller import Caller

E = TypeVar("E", bound=Entry[Any])


async def register(caller: Caller, kind: Kind[E], id: str, payload: Model) -> E:
    address = kind.at(None, id)
    async with caller.write(None) as write:
        (known,) = await find(write, address)
        if known:
            require_replay(known, known.value.payload, payload, "id")
            return known.value
        entry = kind.model(
            tenant=write.company_id,
            id=id,
            payload=payload,
            payload_digest=digest(payload),
            registered_by=caller.actor.author,
            registered_by_account=caller.actor.account_id,
            recorded_at_millis=write.now,
        )
        await record(write, address, address.created(entry))
        return entry
