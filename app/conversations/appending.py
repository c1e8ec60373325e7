"""Appending a batch of rows to a thread: all of them, or none."""

import hmac
from collections.abc import Sequence

import orjson

from app.conversations.calls import Calls
from app.conversations.reading import messages_at
from app.conversations.schemas import (
    MOST_APPENDED_BYTES,
    ConversationAppendRequest,
    ConversationDraft,
    ToolAnswer,
)
from app.conversations.summaries import check_summaries
from app.conversations.tables import (
    ITEM_START,
    MESSAGES,
    THREAD_OWNERS,
    THREAD_REQUESTS,
    THREADS,
    MessageRow,
    Thread,
    ThreadOwner,
    ThreadRequest,
    ThreadRow,
    shown,
)
from app.conversations.turns import last_starter
from app.core.digest import encode
from app.core.errors import BodyTooLarge, IdempotencyConflict
from app.core.ids import time_ordered_id
from app.core.types import canonical_json
from app.memory.joining import Seat
from app.store import Chain, Learner, Operational, Statement, Step, Write
from app.web.caller import Caller

APPENDED = "messages_appended"


def _advancing(table: Operational[ThreadRow] | Operational[ThreadOwner]) -> Statement:
    return table.inserting(
        lambda insert: insert.on_conflict_do_update(
            index_elements=["company_id", *table.key],
            set_={name: insert.excluded[name] for name in ("last_position", "updated_at")},
        )
    )


_ADVANCE_THREAD = _advancing(THREADS)
_ADVANCE_OWNER = _advancing(THREAD_OWNERS)


async def append(
    caller: Caller, thread: Thread, request: ConversationAppendRequest
) -> list[MessageRow]:
    # Keyed, since ids are the client's own words and these hashes can outlive an erasure.
    key = caller.company.derive_key("conversation requests")
    spent_id = hmac.digest(key, encode([thread, request.request_id]), "sha256")
    origin = hmac.digest(
        key, encode([thread, request.request_id, request.started_by, request.session_id]), "sha256"
    )
    seat = _seat(thread, request)

    async def rule(write: Write) -> list[MessageRow] | None:
        """None if another turn has begun since the `starter` was read."""
        spent, stored = await write.at_once(
            write.row(THREAD_REQUESTS, spent_id), write.row(THREADS, thread.id)
        )
        if spent:
            return await _replay(write, thread, request, spent, origin)
        if request.continues_turn and await last_starter(write, thread) != starter:
            return None
        if seat:
            await seat.join(write, conversation_ids=[thread.name])
        return await _write_batch(write, thread, stored, request, starter, spent_id, origin)

    # The starter's chain is locked together with the thread, so they have to be known beforehand.
    rows = None
    while rows is None:
        starter = await _expected_starter(caller, thread, request, spent_id)
        chains, locks = _to_lock(thread, request, starter, seat)
        rows = await caller.company.write_by(rule, caller.actor.credential_id, *chains, locks=locks)
    return rows


async def _expected_starter(
    caller: Caller, thread: Thread, request: ConversationAppendRequest, spent_id: bytes
) -> str | None:
    if not request.continues_turn:
        return request.started_by
    async with caller.company.read(keyed=True) as reader:
        if await reader.row(THREAD_REQUESTS, spent_id):
            return None  # A retry writes nothing, whoever has spoken or been forgotten since.
        return await last_starter(reader, thread)


def _to_lock(
    thread: Thread, request: ConversationAppendRequest, starter: str | None, seat: Seat | None
) -> tuple[list[Chain], list[str]]:
    owners = [starter, *(_owner(draft, starter) for draft in request.messages)]
    chains = [thread.chain_of(owner) for owner in dict.fromkeys(owners)]
    locks = [thread.lock]
    if seat:
        chains += seat.chains
        locks.append(seat.lock)
    return chains, locks


def _seat(thread: Thread, request: ConversationAppendRequest) -> Seat | None:
    if request.started_by is None or request.session_id is None:
        return None
    return Seat(Learner(thread.project_id, thread.agent_id, request.started_by), request.session_id)


def _owner(draft: ConversationDraft, starter: str | None) -> str | None:
    return None if draft.is_summary else starter


def _content(draft: ConversationDraft) -> tuple[bytes | None, bytes | None]:
    return (
        None if draft.data is None else encode(draft.data),
        None if draft.text is None else draft.text.encode(),
    )


def _comparable(data: bytes | None, text: bytes | None) -> tuple[bytes | None, bytes | None]:
    """An item keeps its keys in their order, but a retry may send them in another."""
    if data and data.startswith(ITEM_START):
        return encode(canonical_json(orjson.loads(data))), text
    return data, text


async def _replay(
    write: Write,
    thread: Thread,
    request: ConversationAppendRequest,
    spent: ThreadRequest,
    origin: bytes,
) -> list[MessageRow]:
    """The request is compared with the rows themselves, so no digest of them is ever stored."""
    positions = list(range(spent.first_position, spent.last_position + 1))
    rows = await messages_at(write, thread, positions)
    if len(rows) < len(positions):
        raise IdempotencyConflict(
            "request_id: its messages were erased, and it cannot be used again in this thread"
        )
    stored = [(row.origin, row.run, row.who, _comparable(row.data, row.text)) for row in rows]
    sent = [
        (origin, request.run, each.who, _comparable(*_content(each))) for each in request.messages
    ]
    # The origin does not tell a null `started_by` from one that was left out.
    same_owner = request.continues_turn or all(
        row.owner in (None, request.started_by) for row in rows
    )
    if stored != sent or not same_owner:
        raise IdempotencyConflict(
            "request_id: was used in this thread for another request; give this one a new id"
        )
    return rows


async def _write_batch(
    write: Write,
    thread: Thread,
    stored: ThreadRow | None,
    request: ConversationAppendRequest,
    starter: str | None,
    spent_id: bytes,
    origin: bytes,
) -> list[MessageRow]:
    before = stored or ThreadRow(thread.id, *thread, 0, 0, None)
    await check_summaries(write, before, request.messages)
    calls = Calls(write, thread.id)

    rows = []
    for number, draft in enumerate(request.messages):
        position = before.last_position + number + 1
        call = None
        if isinstance(draft.data, ToolAnswer):
            call = await calls.answer(draft.data, at=f"messages[{number}].data")
        calls.open(draft.calls, position, thread.chain_of(starter))
        data, text = _content(draft)
        if len(data or b"") > MOST_APPENDED_BYTES:  # `1e15` grows fourfold, past an image's line.
            raise BodyTooLarge(
                f"messages[{number}].data: must be at most {MOST_APPENDED_BYTES} bytes "
                "with its numbers written out"
            )
        row = MessageRow(
            thread_id=thread.id,
            position=position,
            id=str(time_ordered_id()),
            project_id=thread.project_id,
            agent_id=thread.agent_id,
            thread=thread.name,
            who=draft.who,
            owner=_owner(draft, starter),
            run=request.run,
            call_position=call.position if call else None,
            call_index=call.call_index if call else None,
            origin=origin,
            recorded_at=write.now,
            size=0,
            data=data,
            text=text,
        )
        rows.append(row._replace(size=len(shown(row))))

    spent = ThreadRequest(spent_id, rows[0].position, rows[-1].position)
    # The thread comes first, because its messages are linked to it.
    write.apply_later(
        *_counter_steps(thread, before, rows), THREAD_REQUESTS.inserts([spent]), *calls.steps()
    )
    for owner in dict.fromkeys(row.owner for row in rows):
        own = [row for row in rows if row.owner == owner]
        edits = map(MESSAGES.insert, own)
        await write.append(
            thread.chain_of(owner), APPENDED, *edits, facts={"message_id": own[0].id}
        )
    return rows


def _counter_steps(thread: Thread, before: ThreadRow, rows: Sequence[MessageRow]) -> list[Step]:
    now = rows[-1].recorded_at
    after = before._replace(last_position=rows[-1].position, updated_at=now)
    last_of = {row.owner: row.position for row in rows if row.owner is not None}
    owners = [
        ThreadOwner(thread.chain_of(owner).id, thread.id, owner, position, now)
        for owner, position in last_of.items()
    ]
    return [
        Step(_ADVANCE_THREAD, [THREADS.params(after)]),
        Step(_ADVANCE_OWNER, [THREAD_OWNERS.params(owner) for owner in owners]),
    ]
