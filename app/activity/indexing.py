"""Following the tree's leaves, and indexing the ledger row of each as an event."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.activity.actions import action_of, facts_of, target_id
from app.activity.earlier import lacks_its_resource, name_resources
from app.activity.tables import EVENTS, PROGRESS, EventRow, Progress
from app.activity.times import note_times
from app.memory.tables import CHANGES
from app.records.writing import resource_stamp_in
from app.store import COMPANY_CHAIN, Company, OneOf, Reader, Statement, Step, Write
from app.store.ledger.facts import person_pseudonym
from app.store.ledger.rows import LEDGER, LedgerRow, read_body
from app.store.tables.own import LEAVES
from app.store.tree.sealing import latest_checkpoint, seal, verifier_key_of

# On SQLite, writers wait for a batch.
BATCH = 500

_LEAVES = Statement(
    LEAVES.select().where(
        LEAVES.c.position >= sa.bindparam("start"),
        LEAVES.c.position < sa.bindparam("stop"),
    )
)
ROWS_BY_ID = Statement(LEDGER.select().where(OneOf(LEDGER.c.id, "ids")))
_PROPOSERS = Statement(
    sa.select(CHANGES.c.id, CHANGES.c.project_id, CHANGES.c.agent_id).where(
        CHANGES.of_company, OneOf(CHANGES.c.id, "ids")
    )
)
_PUT_PROGRESS = PROGRESS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id"],
        set_={name: insert.excluded[name] for name in PROGRESS.columns},
    )
)
_PROJECT = sa.bindparam("in_project", type_=sa.Text())
_UNLINK = Statement(
    sa.update(EVENTS.sql)
    .where(
        EVENTS.of_company,
        EVENTS.c.person == sa.bindparam("forgotten"),
        EVENTS.c.position < sa.bindparam("before"),
        # As an expression, so that the person's events are read and not the company's.
        sa.func.coalesce(EVENTS.c.chain, EVENTS.c.chain) == sa.bindparam("company_chain"),
        EVENTS.c.action != "user.forget",
        EVENTS.c.action != "user.export",
        sa.or_(_PROJECT.is_(None), EVENTS.c.project_id + "" == _PROJECT),
    )
    .values(person=sa.null())
)


async def catch_up(company: Company) -> int:
    """Indexes every write that was acknowledged before the call, and counts the leaves done."""
    sealed = await seal(company)
    async with company.read(keyed=True) as reader:
        progress = await progress_of(reader)
    while progress.size < sealed.size or progress.unnamed_after is not None:
        # Under the gate, or an event could be stored after the forget that erased its row.
        async with company.write(None, locks=["activity"]) as write:
            before = await progress_of(write)
            progress = await _advance(write, company, before)
            if progress == before:
                break
            await write.apply(Step(_PUT_PROGRESS, [PROGRESS.params(progress)]))
    return progress.size


async def progress_of(reader: Reader) -> Progress:
    return await reader.row(PROGRESS) or Progress()


async def _advance(write: Write, company: Company, progress: Progress) -> Progress:
    # This also refuses a company that was made anew under the same name, with another key.
    sealed = await latest_checkpoint(write, verifier_key_of(company))
    stop = min(progress.size + BATCH, sealed.size if sealed else 0)
    if stop <= progress.size:
        if progress.unnamed_after is None:
            return progress
        return progress._replace(unnamed_after=await name_resources(write, progress.unnamed_after))

    events = await _events(write, progress.size, stop)
    await write.apply(EVENTS.inserts(events))
    for event in events:
        if event.action == "user.forget":
            await _unlink(write, event)
    return Progress(
        size=stop,
        latest_at=await note_times(write, events, progress.latest_at),
        unnamed_after=b"" if any(map(lacks_its_resource, events)) else progress.unnamed_after,
    )


async def _events(reader: Reader, start: int, stop: int) -> list[EventRow]:
    """A leaf whose row was erased gives none."""
    leaves = await reader.rows(LEAVES, _LEAVES, start=start, stop=stop)
    positions = {leaf.row_id: leaf.position for leaf in leaves}
    events = []
    async for batch in reader.stream(ROWS_BY_ID, BATCH, ids=list(positions)):
        for row in map(LEDGER.load, batch):
            if event := _event(reader, row, positions[row.id]):
                events.append(event)
    return sorted(await _with_proposers(reader, events))


def _event(reader: Reader, row: LedgerRow, position: int) -> EventRow | None:
    body = read_body(row.body)
    facts = facts_of(body)
    action = action_of(row, facts)
    if action is None:
        return None
    owner = row.user_id or row.turn_user_id
    # A forget that knew no name, as in a restore or before there was a feed, has only a tombstone.
    person = facts.get("person") or facts.get("tombstone")
    return EventRow(
        position=position,
        row_id=row.id,
        chain=row.chain,
        at=row.created_at,
        action=action.name,
        credential_id=body.credential_id if body else None,
        project_id=row.namespace or facts.get("project_id"),
        agent_id=row.agent_key or facts.get("agent_id"),
        person=person_pseudonym(reader, owner) if owner else person,
        target=resource_stamp_in(facts) or (target_id(action, row, facts) or "").encode() or None,
    )


async def _with_proposers(reader: Reader, events: Sequence[EventRow]) -> list[EventRow]:
    """The chain of a note names no agent, so its change is asked."""
    ids = {
        event.target: event.target.decode()
        for event in events
        if event.target and not event.agent_id and event.action.startswith("change.")
    }
    found = await reader.fetch(_PROPOSERS, ids=list(ids.values())) if ids else ()
    places = {
        id.encode(): {"project_id": project, "agent_id": agent} for id, project, agent in found
    }
    return [event._replace(**places.get(event.target, {})) for event in events]


async def _unlink(write: Write, forget: EventRow) -> None:
    """What administrators did stays on record, but no longer leads to the forgotten person."""
    earlier = {
        "forgotten": forget.person,
        "before": forget.position,
        "in_project": forget.project_id,
        "company_chain": COMPANY_CHAIN.id,
    }
    await write.apply(Step(_UNLINK, [earlier]))
