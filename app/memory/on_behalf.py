"""Changes that a host makes to a project's shelf for a person.

Such a change lies on the project's chain, and names the person. A fact on the person's own chain
points to it, so that a forget, an export and a restore find it as they find all else of theirs.
"""

import secrets
from collections.abc import AsyncIterator, Sequence

import sqlalchemy as sa

from app.core.digest import encode
from app.memory.tables import AGED, CHANGES, ChangeRow, present
from app.store import LIMIT, Chain, Exported, Learner, OneOf, Person, Reader, Statement, Write
from app.store.ledger.rows import LEDGER, read_body

_POINTER = "project_note"
_ANONYMISED = "note_anonymised"
_CHANGES_AT_ONCE = 100

_POINTERS = Statement(
    sa.select(LEDGER.c.seq, LEDGER.c.body)
    .where(
        LEDGER.of_company,
        LEDGER.c.chain == sa.bindparam("chain"),
        LEDGER.c.seq > sa.bindparam("after"),
        LEDGER.c.kind == _POINTER,
    )
    .order_by(LEDGER.c.seq)
    .limit(LIMIT)
)
_CHANGES = Statement(CHANGES.select().where(OneOf(CHANGES.c.id, "ids")).order_by(CHANGES.c.id))


async def point_to(write: Write, chain: Chain, change: ChangeRow) -> None:
    await write.append(chain, _POINTER, facts={"change_id": change.id})


async def changes_made_for(reader: Reader, chains: Sequence[Chain]) -> AsyncIterator[ChangeRow]:
    """Those that are not redacted. Unchecked: damage must not stand in the way of an erasure."""
    for chain in chains:
        after = 0
        while pointers := await reader.fetch(
            _POINTERS, chain=chain.id, after=after, limit=_CHANGES_AT_ONCE
        ):
            bodies = filter(None, (read_body(body) for _, body in pointers))
            ids = [str(body.facts.get("change_id")) for body in bodies]
            for change in map(CHANGES.load, await reader.fetch(_CHANGES, ids=ids)):
                if not change.redacted:
                    yield change
            after = pointers[-1][0]


async def made_for(reader: Reader, change: ChangeRow) -> list[Learner]:
    if change.shelf != "project" or not CHANGES.is_intact(
        reader.company_id, CHANGES.values(change)
    ):
        return []
    user_id = change.content.for_user_id
    return [change.learner._replace(user_id=user_id)] if user_id else []


async def anonymise(write: Write, change: ChangeRow) -> None:
    """The request's digest goes too, since the name could be guessed from it."""
    # Anchored anew, a row that was altered would pass `verify`.
    if CHANGES.is_intact(write.company_id, CHANGES.values(change)):
        body = encode(change.content.replace(for_user_id=None))
        request_digest = AGED if change.aged else secrets.token_hex(32)
        nameless = change._replace(body=body, request_digest=request_digest)
        await write.append(change.home, _ANONYMISED, CHANGES.replace(change, nameless))


async def export_project_notes(
    reader: Reader, _: Person, chains: Sequence[Chain]
) -> AsyncIterator[Exported]:
    async for change in changes_made_for(reader, chains):
        intact = CHANGES.load_intact(reader.company_id, CHANGES.values(change))
        yield Exported("project_notes", present(intact), erased=False)
