"""Things of every sort but resources, written in bulk through the real write path.

Each function adds those with the given numbers, within a write that holds the exclusive gate.
"""

import secrets
import uuid
from collections.abc import Awaitable, Callable, Iterable
from typing import Any

from app.conversations.appending import APPENDED
from app.conversations.tables import (
    MESSAGES,
    THREAD_OWNERS,
    THREADS,
    MessageRow,
    Thread,
    ThreadOwner,
    ThreadRow,
)
from app.core.ids import time_ordered_id
from app.erasure import receipts
from app.exposures.showing import EXPOSED
from app.exposures.tables import EXPOSURES, Exposure
from app.identity import accounts, credentials
from app.identity.schemas import CredentialSpec
from app.learners.freezing import FreezeTarget
from app.memory import changes, expiry
from app.retention.holding import insert_hold
from app.snapshots.service import record
from app.store import COMPANY_CHAIN, Chain, Company, Learner, Write
from app.store.erasure.holds import HoldRow, hold_target
from app.store.tables.own import FREEZES, FreezeRow
from app.store.tree.sealing import seal_within
from app.values.bodies import body_after, value_id
from app.values.schemas import ValueWrite

AGENT = Learner("billing", "clerk", None)
REGULAR = AGENT._replace(user_id="regular")
RARE = Learner("rare-project", "rare-agent", "regular")

_YEAR_MILLIS = 365 * 86_400_000
_STOCKER = str(uuid.UUID(int=1))


class Things:
    def __init__(self, company: Company, *, agents: int, rare: int) -> None:
        """The first so many of each sort are `rare`: the oldest, and the last by name."""
        self._company, self._agents, self._rare = company, agents, rare

    async def add(self, sort: Callable[[Write, range], Awaitable[None]], count: int) -> None:
        for start in range(0, count, 1000):
            async with self._company.write_alone(_STOCKER) as write:
                await sort(write, range(start, min(start + 1000, count)))

    def owner(self, number: int) -> Learner:
        """A third each are one person's, one agent's people's, and spread over all agents."""
        if number < self._rare:
            return RARE._replace(user_id=f"visitor-{number}") if number % 2 else RARE
        if number % 3 == 0:
            return REGULAR
        agent = number // 3 % self._agents
        place = (f"project-{agent % 4}", f"agent-{agent}") if number % 3 == 1 else AGENT[:2]
        return Learner(*place, f"person-{number}")

    async def keys(self, write: Write, numbers: range) -> None:
        """Each with an account. The rare ones are revoked."""
        issued = []
        for number in numbers:
            subject = "service" if number % 2 else f"staff-{number}"
            spec = CredentialSpec(subject_id=subject, capabilities=["credential_admin"], grants=[])
            issued.append(key := (await credentials.issue_within(write, spec)).credential)
            await accounts._insert(write, str(uuid.uuid4()), f"staff-{number}", key, "")
        for key in issued[: max(0, self._rare - numbers.start)]:
            await credentials.revoke_within(write, key.id)

    async def holds(self, write: Write, numbers: range) -> None:
        for number in numbers:
            id, name = await write.next_id(COMPANY_CHAIN), f"claimant-{number}"
            target = hold_target(write, "user", name)
            row = HoldRow(id, "user", target, name, _STOCKER, None, write.now, None, b"A claim.")
            await insert_hold(write, row)

    async def freezes(self, write: Write, numbers: range) -> None:
        for number in numbers:
            user = "visitor" if number < self._rare else f"suspect-{number}"
            target = FreezeTarget("paused", f"paused-{number % self._rare}", user)
            row = FreezeRow(target.scope_key, "frozen", *target, _STOCKER, None, write.now)
            await write.append(
                target.chain, "freeze", FREEZES.insert(row), facts={"mode": "frozen"}
            )

    async def receipts(self, write: Write, numbers: range) -> None:
        for number in numbers:
            user = "visitor" if number < self._rare else f"leaver-{number}"
            target = receipts.target_digest(self._company, "user", user)
            receipt = receipts.draft(write, "forget", target, {"messages": 3}, [])
            await receipts.keep(write, self._company, receipt.replace(dry_run=False), None)

    async def snapshots(self, write: Write, numbers: range) -> None:
        sealed = await seal_within(write, self._company)
        for _ in numbers:
            await record(write, sealed, "heartbeat")

    async def old_snapshots(self, write: Write, numbers: range) -> None:
        write.now -= _YEAR_MILLIS
        await self.snapshots(write, numbers)

    async def memory(self, write: Write, numbers: range) -> None:
        """For each a lesson with a session that was shown it, a value, a note and a thread."""
        owners = {number: self.owner(number) for number in numbers}
        await _read_heads(write, owners.values())
        lessons = [
            _proposal(owner, "lesson", f"topic-{number}", {"text": "Quote in euros."}, number)
            for number, owner in owners.items()
        ]
        for change in await _propose(write, lessons):
            whose = (change.project_id, change.agent_id, f"session-{change.id}", change.user_id)
            shown = Exposure(change.id, *whose, "change", change.id, 0, "", write.now)
            await write.append(change.home, EXPOSED, EXPOSURES.insert(shown))
        await _values(write, [(owner, str(n)) for n, owner in owners.items()], _YEAR_MILLIS)
        note = {"content": "Passwords rotate monthly.", "meta": {}}
        await _propose(
            write, [_proposal(owner, "note", f"note-{n}", note) for n, owner in owners.items()]
        )
        await _threads(write, {f"thread-{number}": owner for number, owner in owners.items()})

    async def pending(self, write: Write, numbers: range) -> None:
        left = [_proposal(AGENT, "external", f"ticket-{number}", {}) for number in numbers]
        await _propose(write, left, keep=False)

    async def expired_values(self, write: Write, numbers: range) -> None:
        write.now -= 1000
        await _values(write, [(REGULAR, secrets.token_hex(8)) for _ in numbers], 1)

    async def threads(self, write: Write, numbers: range) -> None:
        await _threads(write, {secrets.token_hex(8): REGULAR for _ in numbers})

    async def events(self, write: Write, numbers: range) -> None:
        """Ledger rows alone."""
        for _ in numbers:
            await write.append(Chain.of_learner(REGULAR), "session")


async def _read_heads(write: Write, owners: Iterable[Learner]) -> None:
    """Beforehand, since a read between two appends would send the first on its own."""
    for owner in owners:
        await write.next_id(Chain.of_learner(owner))


def _proposal(
    owner: Learner, kind: Any, subject: str, after: object, session: int | None = None
) -> changes.Proposal:
    home = Learner(owner.project_id, "", None) if kind == "note" else owner
    return changes.Proposal(
        chain=Chain.of_learner(home),
        project_id=owner.project_id,
        agent_id=owner.agent_id,
        request_id=secrets.token_hex(8),
        request_digest=secrets.token_hex(32),
        session_id=None if session is None else f"session-{session}",
        kind=kind,
        subject=subject,
        after=after,
    )


async def _propose(
    write: Write, all: Iterable[changes.Proposal], *, keep: bool = True
) -> list[Any]:
    return await changes.propose_all(write, [(each, None) for each in all], keep=keep)


async def _values(write: Write, keys: Iterable[tuple[Learner, str]], ttl_millis: int) -> None:
    """Each in a namespace of its own."""
    proposals = []
    for owner, key in keys:
        value = ValueWrite(namespace=["facts", key], key=key, value={"n": 1}, ttl_millis=ttl_millis)
        id = value_id(value.namespace, key)
        proposals.append(_proposal(owner, "value", id, body_after(value, None)))
    ends = (expiry.CURRENT, ttl_millis, write.now + ttl_millis)
    rows = [expiry.Expiry(each.chain.id, each.subject, *ends) for each in proposals]
    await write.apply(expiry.EXPIRIES.inserts(rows))
    await _propose(write, proposals)


async def _threads(write: Write, owners: dict[str, Learner]) -> None:
    """Of one message each, and a millisecond apart."""
    rows = []
    for name, (project_id, agent_id, user_id) in owners.items():
        thread, text = Thread(project_id, agent_id, name), b"Has the invoice been paid?"
        message = MessageRow(
            *(thread.id, 1, str(time_ordered_id()), *thread, "user", user_id, None, None, None),
            origin=secrets.token_bytes(16),
            recorded_at=write.now - len(owners) + len(rows),
            size=len(text),
            data=None,
            text=text,
        )
        rows.append((thread, thread.chain_of(user_id), message))
    await write.apply(
        THREADS.inserts(ThreadRow(t.id, *t, 1, 0, row.recorded_at) for t, _, row in rows),
        THREAD_OWNERS.inserts(
            ThreadOwner(chain.id, thread.id, str(row.owner), 1, row.recorded_at)
            for thread, chain, row in rows
        ),
    )
    for _, chain, row in rows:
        await write.append(chain, APPENDED, MESSAGES.insert(row), facts={"message_id": row.id})
