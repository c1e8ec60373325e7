"""Which freezes cover a learner, and what mode they leave."""

from collections.abc import Collection, Iterable
from typing import Literal

import sqlalchemy as sa

from app.core.errors import LearningFrozen
from app.core.types import MAX_I64
from app.store.chains import Learner, join_key
from app.store.database.statement import LIMIT, TEXT, OneOf, Statement
from app.store.ledger.rows import HEADS
from app.store.tables.own import FREEZES, FreezeRow
from app.store.transaction import Reader

Mode = Literal["on", "frozen", "off"]

COMPANY_SCOPE_KEY = "company"
UNNAMED = "unnamed|"
"""Begins the scope key of a restored freeze whose target is known only by its hash."""

COVERING = sa.and_(FREEZES.of_company, OneOf(FREEZES.c.scope_key, "scope_keys"))
_KEY = (FREEZES.c.scope_key, FREEZES.c.mode)
_MODES = Statement(sa.select(*_KEY).where(COVERING))
_PAGE = (
    FREEZES.select()
    .where(sa.tuple_(*_KEY) > sa.tuple_(*(sa.bindparam(each.name, type_=TEXT) for each in _KEY)))
    .order_by(*_KEY)
    .limit(LIMIT)
)
_IN_ORDER = Statement(_PAGE)
_OF_USER = Statement(
    _PAGE.where(
        FREEZES.c.chain.in_(
            sa.select(HEADS.c.chain).where(
                HEADS.of_company, HEADS.c.user_id == sa.bindparam("user_id")
            )
        )
    )
)


def agent_scope_key(agent_id: str) -> str:
    return join_key("agent", agent_id)


def learner_scope_key(project_id: str, agent_id: str, user_id: str) -> str:
    return join_key("learner", project_id, agent_id, user_id)


def target_hash(reader: Reader, scope_key: str) -> str:
    """What stands for a freeze's target in the tombstone file."""
    if scope_key.startswith(UNNAMED):
        return scope_key.removeprefix(UNNAMED)
    return reader.pseudonym(f"freeze|{scope_key}".encode())


def covering_scope_keys(reader: Reader, learner: Learner) -> list[str]:
    keys = [agent_scope_key(learner.agent_id)]
    if learner.user_id is not None:
        keys.append(learner_scope_key(learner.project_id, learner.agent_id, learner.user_id))
    return _covering(reader, keys)


def _covering(reader: Reader, keys: list[str]) -> list[str]:
    return [COMPANY_SCOPE_KEY, *keys, *(UNNAMED + target_hash(reader, key) for key in keys)]


def strongest(modes: Iterable[str]) -> Mode:
    found = set(modes)
    return "off" if "off" in found else "frozen" if found else "on"


def refuse_unless_on(mode: Mode) -> None:
    if mode != "on":
        raise LearningFrozen(
            f"learning is {mode} for this company, agent or user until an administrator "
            "lifts the freeze"
        )


async def mode_of(reader: Reader, learner: Learner) -> Mode:
    rows = await reader.fetch(_MODES, scope_keys=covering_scope_keys(reader, learner))
    return strongest(mode for _, mode in rows)


async def agent_modes(reader: Reader, agent_ids: Collection[str]) -> dict[str, Mode]:
    keys = {agent_id: _covering(reader, [agent_scope_key(agent_id)]) for agent_id in agent_ids}
    rows = await reader.fetch(_MODES, scope_keys=list(set[str]().union(*keys.values())))
    return {
        agent_id: strongest(mode for key, mode in rows if key in covering)
        for agent_id, covering in keys.items()
    }


async def freeze_rows(
    reader: Reader,
    *,
    user_id: str | None = None,
    after: tuple[str, str] | None = None,
    limit: int = MAX_I64,
) -> list[FreezeRow]:
    """All, or those that name this user: by scope key and mode, `after` such a pair."""
    scope_key, mode = after or ("", "")
    statement = _IN_ORDER if user_id is None else _OF_USER
    return await reader.rows(
        FREEZES, statement, user_id=user_id, scope_key=scope_key, mode=mode, limit=limit
    )


def freeze_owner(row: FreezeRow) -> Learner:
    return Learner(row.namespace or "", row.agent_key or "", row.user_id)


def freeze_members(row: FreezeRow) -> object:
    return {
        "project_id": row.namespace,
        "agent_id": row.agent_key,
        "user_id": row.user_id,
        "mode": row.mode,
        "reason": row.reason and row.reason.decode(),
        "set_by": row.set_by,
        "created_at_millis": row.created_at,
    }
