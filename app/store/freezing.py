"""Setting and lifting freezes.

Both take the exclusive gate: they wait for the writes in flight, and every later write sees them.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import NamedTuple

from app.core.errors import UserForgotten
from app.store.chains import COMPANY_CHAIN, Chain, Learner
from app.store.company import Company, Person
from app.store.freezes import COMPANY_SCOPE_KEY, agent_scope_key, learner_scope_key
from app.store.tables import FREEZES, FreezeMode, FreezeRow
from app.store.write import Write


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


async def freeze(
    company: Company, credential_id: str, target: FreezeTarget, mode: FreezeMode, reason: str | None
) -> FreezeRow:
    """If this freeze is already set, the first row stays."""
    async with _write_about(company, credential_id, target) as write:
        row = await write.row(FREEZES, target.scope_key, mode)
        if row is None:
            why = reason.encode() if reason else None
            row = FreezeRow(target.scope_key, mode, *target, credential_id, why, write.now)
            await write.append(target.chain, "freeze", FREEZES.insert(row), facts={"mode": mode})
        return row


async def lift(
    company: Company, credential_id: str, target: FreezeTarget, mode: FreezeMode
) -> bool:
    """Whether the freeze was set."""
    async with _write_about(company, credential_id, target) as write:
        row = await write.row(FREEZES, target.scope_key, mode)
        if row is not None:
            edit = FREEZES.delete(row)
            await write.append(target.chain, "freeze_lifted", edit, facts={"mode": mode})
        return row is not None


@asynccontextmanager
async def _write_about(
    company: Company, credential_id: str, target: FreezeTarget
) -> AsyncIterator[Write]:
    async with company.write_alone(credential_id) as write:
        project_id, _, user_id = target
        if user_id and await company.has_forgotten(write, Person(user_id, project_id)):
            raise UserForgotten("target.user_id: this user was forgotten")
        yield write
