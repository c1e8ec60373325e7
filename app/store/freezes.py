"""Which freezes cover a learner, and what mode they leave."""

from collections.abc import Iterable
from typing import Literal

import sqlalchemy as sa

from app.store.chains import Learner, join_key
from app.store.database.statement import OneOf, Statement
from app.store.reader import Reader
from app.store.tables import FREEZES

Mode = Literal["on", "frozen", "off"]

COMPANY_SCOPE_KEY = "company"

COVERING = sa.and_(FREEZES.of_company, OneOf(FREEZES.c.scope_key, "scope_keys"))
_MODES = Statement(sa.select(FREEZES.c.mode).where(COVERING))


def agent_scope_key(agent_id: str) -> str:
    return join_key("agent", agent_id)


def learner_scope_key(project_id: str, agent_id: str, user_id: str) -> str:
    return join_key("learner", project_id, agent_id, user_id)


def covering_scope_keys(learner: Learner) -> list[str]:
    keys = [COMPANY_SCOPE_KEY, agent_scope_key(learner.agent_id)]
    if learner.user_id is not None:
        keys.append(learner_scope_key(learner.project_id, learner.agent_id, learner.user_id))
    return keys


def strongest(modes: Iterable[str]) -> Mode:
    found = set(modes)
    return "off" if "off" in found else "frozen" if found else "on"


async def mode_of(reader: Reader, learner: Learner) -> Mode:
    rows = await reader.fetch(_MODES, scope_keys=covering_scope_keys(learner))
    return strongest(mode for (mode,) in rows)
