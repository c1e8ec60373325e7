"""Joining a session, within a write that took the session's lock and both of the user's chains."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import sqlalchemy as sa

from app.core.errors import InvalidState
from app.memory.sessions import (
    SESSIONS,
    SessionKind,
    SessionRow,
    put_session_row,
    session_body,
    session_row,
)
from app.store import Chain, Learner, Reader, Statement, Write
from app.store.chains import join_key

MOST_SESSION_IDS = 256

# Every message asks this, so it leaves out the lists of ids that `session_rows_in` would check.
_PRESENT = Statement(
    sa.select(SESSIONS.c.user_id, SESSIONS.c.kind).where(
        SESSIONS.of_company,
        SESSIONS.c.namespace == sa.bindparam("project_id"),
        SESSIONS.c.agent_key == sa.bindparam("agent_id"),
        SESSIONS.c.session_id == sa.bindparam("session_id"),
    )
)


class Standing(NamedTuple):
    """How a user stands in a session, or would on joining it."""

    kind: SessionKind
    visited: bool
    """Whether the session has a visitor, this user included."""


@dataclass(frozen=True)
class Seat:
    """One user's place in one session.

    Open the write as `company.write(credential_id, *seat.chains, locks=[seat.lock])`.
    """

    user: Learner
    session_id: str

    @property
    def chains(self) -> tuple[Chain, Chain]:
        """Both, since only under the lock is it known which of them the user writes to."""
        return Chain.of_learner(self.user), Chain.of_visitor(self.user)

    @property
    def lock(self) -> str:
        return "session " + join_key(self.user.project_id, self.user.agent_id, self.session_id)

    async def standing(self, reader: Reader) -> Standing:
        project_id, agent_id, user_id = self.user
        rows = await reader.fetch(
            _PRESENT, project_id=project_id, agent_id=agent_id, session_id=self.session_id
        )
        kinds: dict[str | None, SessionKind] = {row[0]: row[1] for row in rows}
        kind = kinds.setdefault(user_id, "visitor" if kinds else "learner")
        return Standing(kind, visited="visitor" in kinds.values())

    async def join(
        self,
        write: Write,
        *,
        persona_id: str | None = None,
        conversation_ids: Sequence[str] = (),
        brain_ids: Sequence[str] = (),
    ) -> SessionRow:
        """Adds the ids to those of the user's row. If nothing is new, nothing is written."""
        kind, _ = await self.standing(write)
        old = await session_row(write, self.user, self.session_id, kind)
        row = old or self._blank_row(kind, write.now)
        row = row._replace(
            persona_id=persona_id or row.persona_id,
            body=session_body(
                _merged(row.conversation_ids, conversation_ids, "conversation_ids"),
                _merged(row.brain_ids, brain_ids, "brain_ids"),
            ),
        )
        if row != old:
            row = await put_session_row(write, row, old)
        return row

    def _blank_row(self, kind: SessionKind, now: int) -> SessionRow:
        project_id, agent_id, user_id = self.user
        assert user_id is not None, "only a user joins a session"
        key = (project_id, agent_id, self.session_id, user_id, kind)
        return SessionRow(*key, None, started_at=now, version=0, body=session_body((), ()))


def _merged(known: Sequence[str], given: Sequence[str], field: str) -> list[str]:
    ids = list(dict.fromkeys([*known, *given]))
    if len(ids) > MOST_SESSION_IDS:
        raise InvalidState(
            f"{field}: a user's session holds at most {MOST_SESSION_IDS}, and this would make "
            f"{len(ids)}; start another session"
        )
    return ids
