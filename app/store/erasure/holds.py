"""Legal holds: what they cover, and the check that every erasure passes."""

from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from functools import cache
from typing import Any, Literal, NamedTuple

import sqlalchemy as sa

from app.core.errors import LegalHold
from app.core.marks import ProseBytes, Ref
from app.store.chains import Chain, Learner, Person
from app.store.database.statement import Statement
from app.store.record_type import RecordType
from app.store.tables.declarations import UNANCHORED, Anchor, Chained, Edit, Table, index
from app.store.transaction import Reader
from app.store.write import Write

HoldType = Literal["company", "project", "user"]


class HoldRow(NamedTuple):
    """A release takes its name and its reason. The rest stays, to tell a restore what was held."""

    id: Ref
    type: HoldType
    target: Ref
    """The keyed hash of the project or the user."""
    name: Ref | None
    """None too if a restore knew the target only by its hash."""
    placed_by: Ref | None
    placed_by_account: Ref | None
    placed_at: int
    release_id: Ref | None
    """It sorts by time among the holds' own ids."""
    reason: ProseBytes | None
    anchor: Anchor = UNANCHORED


_UNRELEASED = "release_id IS NULL"
IS_IN_FORCE = sa.text(_UNRELEASED)

HOLDS = Chained(
    "holds",
    HoldRow,
    index("holds_in_force", "id", where=_UNRELEASED),
    index("holds_by_release", "release_id", where="release_id IS NOT NULL"),
    key=("id",),
    personal=False,
)

_IN_FORCE = Statement(
    sa.select(HOLDS.c.id, HOLDS.c.type, HOLDS.c.target)
    .where(HOLDS.of_company, IS_IN_FORCE)
    .order_by(HOLDS.c.id)
)


class _Refusal(LegalHold):
    def __init__(self, hold_id: str, outcome: str = "nothing was erased") -> None:
        super().__init__(
            f"the legal hold {hold_id} covers data that this would erase, so {outcome}; "
            "it has to be released first"
        )
        self.hold_id = hold_id


@contextmanager
def having_erased(rows: int) -> Iterator[None]:
    """For a later piece of an erasure, whose refusal must not claim that nothing was done."""
    try:
        yield
    except _Refusal as refusal:
        if not rows:
            raise
        outcome = f"it stopped unfinished, with {rows:,} of its rows rewritten and no receipt"
        raise _Refusal(refusal.hold_id, outcome) from None


def hold_target(reader: Reader, type: HoldType, name: str | None) -> str:
    return reader.pseudonym(f"hold|{type}|{name or ''}".encode())


class Holds:
    """Some holds, each given by its id, type and target. False if there are none."""

    def __init__(self, holds: Iterable[Sequence[str]]) -> None:
        self._ids: dict[str, dict[str, str]] = {}
        for id, type, target in holds:
            self._ids.setdefault(type, {}).setdefault(target, id)

    def __bool__(self) -> bool:
        return bool(self._ids)

    def has(self, type: HoldType) -> bool:
        return type in self._ids

    def on(self, reader: Reader, owner: Learner | None) -> str | None:
        """The id of a hold on what this owner has. None stands for the company itself."""
        project_id, _, user_id = owner or ("", "", None)
        names: dict[HoldType, str | None] = {"project": project_id, "user": user_id}
        for type, name in names.items():
            ids = self._ids.get(type)
            if name and ids and (id := ids.get(hold_target(reader, type, name))):
                return id
        return next(iter(self._ids.get("company", {}).values()), None)

    async def over(self, reader: Reader, record_type: RecordType[Any], row: Any) -> str | None:
        """The id of a hold that covers this row."""
        if not self:
            return None
        if id := self.on(reader, record_type.owner(row)):
            return id
        for other in await record_type.also_about(reader, row) if record_type.also_about else ():
            if id := self.on(reader, other):
                return id
        return None

    async def require_free(self, reader: Reader, record_type: RecordType[Any], row: Any) -> None:
        _refuse_for(await self.over(reader, record_type, row))


async def standing_holds(reader: Reader) -> Sequence[Sequence[str]]:
    # Unchecked: a damaged hold still forbids.
    return await reader.fetch(_IN_FORCE)


async def holds_in_force(reader: Reader) -> Holds:
    return Holds(await standing_holds(reader))


@asynccontextmanager
async def respecting_holds(write: Write) -> AsyncIterator[None]:
    """Within this, the write can neither delete nor replace a held row.

    The write must have the exclusive gate, as has one that places a hold: so the two take turns.
    """
    if write.guard:
        yield
        return
    holds = await holds_in_force(write)
    record_types = {each.table: each for each in write.schema.declared(RecordType)}

    async def guard(chain: Chain, edits: Sequence[Edit]) -> None:
        for table, old, _ in edits if holds else ():
            if old:
                _refuse_for(holds.on(write, chain.learner))
                await holds.require_free(write, record_types[table], old)

    write.guard = guard
    try:
        yield
    finally:
        write.guard = None


async def require_person_free(reader: Reader, person: Person) -> None:
    holds = await holds_in_force(reader)
    _refuse_for(holds.on(reader, Learner(person.project_id or "", "", person.user_id)))


async def require_chains_free(reader: Reader, chains: Sequence[Chain]) -> None:
    """For a person's chains, which are deleted whole and so pass no guard."""
    holds = await holds_in_force(reader)
    for chain in chains:
        _refuse_for(holds.on(reader, chain.learner))
    # A chain that lies in no project can have rows that came from any.
    outside = [chain for chain in chains if not chain.project_id and holds.has("project")]
    for chain in outside:
        for each in reader.schema.declared(RecordType):
            if each.table.personal:
                async for row in reader.intact(each.table, _on_chain(each.table), chain=chain.id):
                    _refuse_for(holds.on(reader, each.owner(row)))


async def require_no_hold(reader: Reader) -> None:
    for id, *_ in await standing_holds(reader):
        _refuse_for(id)


def _refuse_for(hold_id: str | None) -> None:
    if hold_id:
        raise _Refusal(hold_id)


@cache
def _on_chain(table: Table[Any]) -> Statement:
    return Statement(table.select().where(table.c.chain == sa.bindparam("chain")))
