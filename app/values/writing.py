"""Writing a batch of values, all or none, in a number of statements that does not grow with it."""

from collections.abc import Mapping

import sqlalchemy as sa

from app.core.digest import digest
from app.core.errors import IdempotencyConflict, RevisionConflict
from app.core.ids import time_ordered_id
from app.core.types import canonical_json
from app.memory import changes, expiry
from app.memory.documents import Document, documents_with_ids
from app.memory.tables import CHANGES, ChangeRow
from app.store import Chain, Learner, Reader, Statement, Write
from app.values.bodies import body_after, changes_nothing, value_id
from app.values.schemas import MOST_AT_ONCE, ValueWriteRequest
from app.web.caller import Caller

_FIRST, _LAST = (sa.bindparam(name, type_=CHANGES.c.request_id.type) for name in ("first", "last"))
_OF_REQUEST = Statement(
    CHANGES.select().where(
        CHANGES.c.chain == sa.bindparam("chain"),
        CHANGES.c.request_id >= _FIRST,
        CHANGES.c.request_id <= _LAST,
        sa.func.length(CHANGES.c.request_id) == sa.func.length(_FIRST),
    )
)


class _Batch:
    """One request. Its writes go by the ids of their values."""

    def __init__(self, owner: Learner, request: ValueWriteRequest) -> None:
        self.owner, self.chain = owner, Chain.of_learner(owner)
        self.writes = {value_id(each.namespace, each.key): each for each in request.writes}
        self._places = {id: place for place, id in enumerate(self.writes)}
        self._request_id = request.request_id or str(time_ordered_id())
        self._session_id = request.session_id
        self._outline = digest([request.session_id, list(self.writes)])

    def request_id_at(self, place: int) -> str:
        return f"{self._request_id}#{place:02}"

    def digest_of(self, id: str) -> str:
        """Without the other writes' content, which could be guessed from it once erased."""
        return digest([self._outline, canonical_json(dict(self.writes[id]))])

    def proposal(self, id: str, current: Document | None) -> changes.Proposal:
        return changes.Proposal(
            chain=self.chain,
            project_id=self.owner.project_id,
            agent_id=self.owner.agent_id,
            request_id=self.request_id_at(self._places[id]),
            request_digest=self.digest_of(id),
            session_id=self._session_id,
            kind="value",
            subject=id,
            after=body_after(self.writes[id], current),
        )


async def write_values(
    caller: Caller, owner: Learner, request: ValueWriteRequest
) -> list[ChangeRow | None]:
    """For each write its change, or None if it changes nothing."""
    if request.keep:
        caller.require("memory_review")
    keep = caller.may("memory_review") and request.keep is not False
    batch = _Batch(owner, request)

    async def rule(write: Write) -> dict[str, ChangeRow]:
        made = await _replayed(write, batch) if request.request_id else {}
        return made or await _apply(write, batch, keep=keep)

    made = await caller.company.write_by(rule, caller.actor.credential_id, batch.chain)
    return [made.get(id) for id in batch.writes]


async def _apply(write: Write, batch: _Batch, *, keep: bool) -> dict[str, ChangeRow]:
    await write.refuse_if_frozen()
    chain = batch.chain
    stored, deadlines = await write.at_once(
        _stored(write, batch), expiry.deadlines(write, chain.id, list(batch.writes))
    )
    expired = {id for id, deadline in deadlines.items() if deadline <= write.now}
    current = {id: row for id, row in stored.items() if id not in expired}
    _require_versions(batch, current)
    proposals = {
        id: batch.proposal(id, current.get(id))
        for id, each in batch.writes.items()
        if not changes_nothing(each, current.get(id))
    }
    if repeated := [id for id in deadlines if id in current and id not in proposals]:
        await expiry.renew(write, chain, repeated)
    if replaced := expired.intersection(proposals):
        await expiry.make_way(write, chain, {id: stored.get(id) for id in replaced})
    if keep:
        timed = (id for id in proposals if id in deadlines or batch.writes[id].ttl_millis)
        await expiry.restart(write, chain, {id: proposals[id].after for id in timed})
    elif proposals:
        write.refuse_if_full()
    asked = [(proposal, current.get(id)) for id, proposal in proposals.items()]
    return {row.subject: row for row in await changes.propose_all(write, asked, keep=keep)}


async def _stored(reader: Reader, batch: _Batch) -> dict[str, Document]:
    rows = await documents_with_ids(reader, "values", batch.owner, list(batch.writes))
    return {row.id: row for row in rows}


def _require_versions(batch: _Batch, current: Mapping[str, Document]) -> None:
    for place, (id, each) in enumerate(batch.writes.items()):
        version = current[id].version if id in current else 0
        if each.expected_version not in (None, version):
            state = f"at version {version}" if version else "absent"
            raise RevisionConflict(f"writes[{place}].expected_version: the value is {state}")


async def _replayed(reader: Reader, batch: _Batch) -> dict[str, ChangeRow]:
    """The changes that an equal request made under this id, as they now stand."""
    first, last = batch.request_id_at(0), batch.request_id_at(MOST_AT_ONCE - 1)
    rows = await reader.rows(CHANGES, _OF_REQUEST, chain=batch.chain.id, first=first, last=last)
    if any(row.blank for row in rows):
        raise _spent_on("a change that was redacted, or has expired")
    known = {row.subject: row for row in rows}
    for id, row in known.items():
        if id not in batch.writes or row.request_digest != batch.digest_of(id):
            raise _spent_on("a different change")
    if 0 < len(known) < len(batch.writes):
        # The other writes changed nothing, so they must agree with what has not moved since.
        for id, stored in (await _stored(reader, batch)).items():
            has_stood = id not in known and stored.updated_at < rows[0].created_at
            sets_a_value = batch.writes[id].value is not None
            if has_stood and sets_a_value and not changes_nothing(batch.writes[id], stored):
                raise _spent_on("a different change")
    return known


def _spent_on(what: str) -> IdempotencyConflict:
    return IdempotencyConflict(f"request_id: this id already names {what}; choose another")
