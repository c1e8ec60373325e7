"""Setting and lifting freezes.

Both take the exclusive gate: they wait for the writes in flight, and every later write sees them.
"""

from typing import NamedTuple

from app.core.clock import now_millis
from app.core.errors import RevisionConflict, UserForgotten
from app.core.scope import Actor
from app.learners.freeze_history import FreezeHistory, history_of
from app.store import COMPANY_CHAIN, Chain, Company, Learner, Person, Reader, Write
from app.store.freezes import (
    COMPANY_SCOPE_KEY,
    UNNAMED,
    agent_scope_key,
    learner_scope_key,
    target_hash,
)
from app.store.tables.own import FREEZES, FreezeMode, FreezeRow

_ID_DIGITS = 16


class FreezeTarget(NamedTuple):
    """The company if it names nothing, an agent in every project, or with all three a learner."""

    project_id: str | None = None
    agent_id: str | None = None
    user_id: str | None = None

    @property
    def scope_key(self) -> str:
        if self.project_id and self.agent_id and self.user_id:
            return learner_scope_key(self.project_id, self.agent_id, self.user_id)
        return agent_scope_key(self.agent_id) if self.agent_id else COMPANY_SCOPE_KEY

    @property
    def chain(self) -> Chain:
        if self.project_id and self.agent_id and self.user_id:
            return Chain.of_learner(Learner(self.project_id, self.agent_id, self.user_id))
        return COMPANY_CHAIN


class UnnamedTarget(NamedTuple):
    """An agent or a learner whom a restore knew only from the tombstone file."""

    hash: str

    @property
    def scope_key(self) -> str:
        return UNNAMED + self.hash

    @property
    def chain(self) -> Chain:
        return COMPANY_CHAIN


AnyTarget = FreezeTarget | UnnamedTarget


def freeze_id(row: FreezeRow) -> str:
    """It changes whenever the row is written, since each digest has a fresh salt."""
    return row.anchor.digest[:_ID_DIGITS]


async def freeze(
    company: Company, credential_id: str, target: FreezeTarget, mode: FreezeMode, reason: str | None
) -> FreezeHistory:
    async with company.write_alone(credential_id) as write:
        await _refuse_if_forgotten(company, write, target)
        return await insert_freeze(write, target, mode, reason, set_by=credential_id)


async def preview_freeze(
    company: Company, actor: Actor, target: FreezeTarget, mode: FreezeMode, reason: str | None
) -> FreezeHistory:
    """What `freeze` would give, with an unanchored row. It holds up no writer."""
    row = _new_row(target, mode, reason, actor.credential_id, now_millis())
    async with company.read() as reader:
        await _refuse_if_forgotten(company, reader, target)
        old = await _standing(reader, target, mode)
    account_id = actor.account_id
    return old.followed_by(row, account_id) if old else FreezeHistory(row, account_id, [])


async def lift(
    company: Company,
    credential_id: str,
    target: AnyTarget,
    mode: FreezeMode,
    *,
    seen_id: str | None = None,
) -> bool:
    """Whether the freeze was set. Given `seen_id`, any other freeze than that one is left."""
    async with company.write_alone(credential_id) as write:
        await _refuse_if_forgotten(company, write, target)
        row = await write.row(FREEZES, target.scope_key, mode)
        if row and seen_id not in (None, freeze_id(row)):
            raise RevisionConflict(
                "freeze_id: the freeze was set again since, so nothing was lifted; "
                "list the freezes to read why, and name its new id"
            )
        return await delete_freeze(write, target, mode) or await _lift_unnamed(write, target, mode)


async def insert_freeze(
    write: Write, target: AnyTarget, mode: FreezeMode, reason: str | None, *, set_by: str
) -> FreezeHistory:
    """Under the exclusive gate. A freeze that is set already becomes an earlier one."""
    row = _new_row(target, mode, reason, set_by, write.now)
    await _lift_unnamed(write, target, mode)  # This one takes its place.
    if old := await _standing(write, target, mode):
        new = old.followed_by(row, write.account_id)
        edits = [FREEZES.replace(old.row, new.row), *old.edits_of_earlier(new.earlier)]
    else:
        new = FreezeHistory(row, write.account_id, [])
        edits = [FREEZES.insert(row)]
    appended = await write.append(target.chain, "freeze", *edits, facts=_facts(target, mode))
    return new._replace(row=appended.rows[0])


async def delete_freeze(write: Write, target: AnyTarget, mode: FreezeMode) -> bool:
    """Under the exclusive gate. Whether the freeze was set."""
    if old := await _standing(write, target, mode):
        edits = [FREEZES.delete(old.row), *old.edits_of_earlier([])]
        await write.append(target.chain, "freeze_lifted", *edits, facts=_facts(target, mode))
    return old is not None


def _facts(target: AnyTarget, mode: FreezeMode) -> dict[str, str]:
    if isinstance(target, FreezeTarget) and target.agent_id and target.chain == COMPANY_CHAIN:
        return {"mode": mode, "agent_id": target.agent_id}
    return {"mode": mode}


async def _lift_unnamed(write: Write, target: AnyTarget, mode: FreezeMode) -> bool:
    return await delete_freeze(write, UnnamedTarget(target_hash(write, target.scope_key)), mode)


def _new_row(
    target: AnyTarget, mode: FreezeMode, reason: str | None, set_by: str, now: int
) -> FreezeRow:
    why = reason.encode() if reason else None
    names = target if isinstance(target, FreezeTarget) else FreezeTarget()
    return FreezeRow(target.scope_key, mode, *names, set_by, why, now)


async def _standing(reader: Reader, target: AnyTarget, mode: FreezeMode) -> FreezeHistory | None:
    row = await reader.row(FREEZES, target.scope_key, mode)
    return await history_of(reader, row) if row else None


async def _refuse_if_forgotten(company: Company, reader: Reader, target: AnyTarget) -> None:
    project_id, _, user_id = target if isinstance(target, FreezeTarget) else FreezeTarget()
    if user_id and await company.has_forgotten(reader, Person(user_id, project_id)):
        raise UserForgotten("target.user_id: this user was forgotten")
