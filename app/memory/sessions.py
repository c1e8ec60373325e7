"""Who took part in which session: its one learner, and its visitors."""

from collections.abc import Sequence
from typing import Annotated, Literal, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.marks import Holds, Ref
from app.store import (
    TEXT,
    UNANCHORED,
    Anchor,
    Chain,
    Chained,
    Edit,
    Learner,
    Reader,
    Statement,
    Write,
    index,
)

SessionKind = Literal["learner", "visitor"]


class SessionRow(NamedTuple):
    namespace: Ref
    agent_key: Ref
    session_id: Ref
    user_id: Ref
    kind: SessionKind
    persona_id: Ref | None
    started_at: int
    version: int
    body: Annotated[bytes, Holds(dict[Literal["conversation_ids", "brain_ids"], list[Ref]])]
    """The conversation ids and the brain ids, as `session_body` writes them."""
    anchor: Anchor = UNANCHORED

    @property
    def conversation_ids(self) -> list[str]:
        return list(orjson.loads(self.body)["conversation_ids"])

    @property
    def brain_ids(self) -> list[str]:
        """The outside memory stores that were used."""
        return list(orjson.loads(self.body)["brain_ids"])


def session_body(conversation_ids: Sequence[str], brain_ids: Sequence[str]) -> bytes:
    return orjson.dumps({"conversation_ids": conversation_ids, "brain_ids": brain_ids})


def chain_as(kind: SessionKind, user: Learner) -> Chain:
    return Chain.of_visitor(user) if kind == "visitor" else Chain.of_learner(user)


def session_members(row: SessionRow) -> dict[str, object]:
    """The row under the names that the API gives its fields."""
    return {
        "project_id": row.namespace,
        "agent_id": row.agent_key,
        "session_id": row.session_id,
        "user_id": row.user_id,
        "kind": row.kind,
        "persona_id": row.persona_id,
        "conversation_ids": row.conversation_ids,
        "brain_ids": row.brain_ids,
        "started_at_millis": row.started_at,
        "version": row.version,
    }


SESSIONS = Chained(
    "sessions",
    SessionRow,
    index("sessions_by_user", "user_id", "session_id", "kind"),
    key=("namespace", "agent_key", "session_id", "user_id", "kind"),
)

_PROJECT = sa.bindparam("project_id", type_=TEXT)
_OF_USER = Statement(
    SESSIONS.select()
    .where(
        SESSIONS.c.user_id == sa.bindparam("user_id"),
        sa.or_(_PROJECT.is_(None), SESSIONS.c.namespace == _PROJECT),
    )
    .order_by(SESSIONS.c.session_id, SESSIONS.c.kind, SESSIONS.c.namespace, SESSIONS.c.agent_key)
)
_IN_SESSION = Statement(
    SESSIONS.select()
    .where(
        SESSIONS.c.namespace == _PROJECT,
        SESSIONS.c.agent_key == sa.bindparam("agent_id"),
        SESSIONS.c.session_id == sa.bindparam("session_id"),
    )
    .order_by(SESSIONS.c.user_id, SESSIONS.c.kind)
)


async def session_row(
    reader: Reader, user: Learner, session_id: str, kind: SessionKind
) -> SessionRow | None:
    project_id, agent_id, user_id = user
    return await reader.row(SESSIONS, project_id, agent_id, session_id, user_id, kind)


async def session_rows_of(reader: Reader, project_id: str | None, user_id: str) -> list[SessionRow]:
    """With every agent, in one project or in all; by session id and kind."""
    return await reader.rows(SESSIONS, _OF_USER, project_id=project_id, user_id=user_id)


async def session_rows_in(
    reader: Reader, project_id: str, agent_id: str, session_id: str
) -> list[SessionRow]:
    """By user id and kind."""
    return await reader.rows(
        SESSIONS, _IN_SESSION, project_id=project_id, agent_id=agent_id, session_id=session_id
    )


async def sessions_involving(
    reader: Reader, project_id: str | None, user_id: str
) -> list[SessionRow]:
    """The user's own rows, then the learner's row of each session that they visited."""
    own = await session_rows_of(reader, project_id, user_id)
    hosts = [
        other
        for row in own
        if row.kind == "visitor"
        for other in await session_rows_in(reader, row.namespace, row.agent_key, row.session_id)
        if other.kind == "learner"
    ]
    return own + hosts


async def put_session_row(write: Write, row: SessionRow, old: SessionRow | None) -> SessionRow:
    """Stores the row as the version after `old`. The write fails if that is not the stored one."""
    edit = Edit(SESSIONS, old, row._replace(version=row.version + 1))
    user = Learner(row.namespace, row.agent_key, row.user_id)
    stored: SessionRow = (await write.append(chain_as(row.kind, user), "session", edit)).rows[0]
    return stored
