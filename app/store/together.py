"""Several writes in one transaction, which share its round trips, its statements and its commit.

Their locks have no name in common, so they might as well have run side by side. Nothing is sent
until all their rules have run, so one that is refused leaves nothing behind.
"""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from app.store.database.base import Connection, Lock
from app.store.database.statement import Params, Query, Statement, Values
from app.store.guards import Preflight
from app.store.intent import GATE, Intent, preflights_in_company
from app.store.lockstep import Lockstep, Results
from app.store.transaction import Transaction
from app.store.write import Write

Rule = Callable[[Write], Awaitable[Any]]


class Member(NamedTuple):
    intent: Intent
    rule: Rule


class Done(NamedTuple):
    write: Write
    result: Any


Outcome = Done | Exception | None
"""None for a write that needs a transaction of its own."""


async def run_together(transaction: Transaction, members: Sequence[Member]) -> list[Outcome]:
    """It waits for no chain's lock, since one that is busy would hold up all the others."""
    outcomes: dict[int, Outcome] = dict.fromkeys(range(len(members)))
    gate = Lock(GATE, shared=True)
    granted = await transaction.try_locks(
        [gate, *(Lock(name) for member in members for name in member.intent.locks)]
    )
    ready = {
        number: member
        for number, member in enumerate(members)
        if granted.issuperset([gate, *map(Lock, member.intent.locks)])
    }
    if not ready:
        return list(outcomes.values())
    preflights = await preflights_in_company(
        transaction, *(member.intent.concerns for member in ready.values())
    )
    lockstep = Lockstep(transaction.fetch_all)
    reading = transaction.through(_OnlyReading(lockstep))

    async def follow(member: Member, preflight: Preflight) -> Outcome:
        try:
            write = member.intent.admitted(reading, preflight)
            return Done(write, await member.rule(write))
        except _NeedsItsOwn:
            return None
        except Exception as refusal:
            return refusal

    followed = await lockstep.run(list(map(follow, ready.values(), preflights)))
    await Write.finish_all(transaction, [each.write for each in followed if isinstance(each, Done)])
    outcomes.update(zip(ready, followed, strict=True))
    return list(outcomes.values())


class _NeedsItsOwn(Exception):
    """The rule does more than read and then append."""


class _OnlyReading(Connection):
    def __init__(self, lockstep: Lockstep) -> None:
        self._lockstep = lockstep

    async def fetch(self, statement: Statement, params: Params) -> Sequence[Values]:
        return (await self._lockstep.fetch_all([(statement, params)]))[0]

    async def fetch_all(self, queries: Sequence[Query]) -> Results:
        return await self._lockstep.fetch_all(queries)

    def _refuse(self, *_: object, **__: object) -> NoReturn:
        raise _NeedsItsOwn

    stream = apply = restoring = copy_in = lock = try_locks = _refuse
