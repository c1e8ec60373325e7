"""Which of a thread's rows a request reaches."""

from typing import Literal, NamedTuple

import sqlalchemy as sa

from app.conversations.queries import AFTER, IN_THREAD, standing_after
from app.conversations.schemas import ConversationRowsRequest
from app.conversations.tables import MESSAGES, Thread
from app.core.errors import Forbidden, LearningFrozen, UserForgotten
from app.core.scope import Scope
from app.store import Company, Learner, Person, Reader
from app.store.freezes import mode_of
from app.web.caller import Caller

Reach = Literal["record", "everyones", "own"]

ROWS_AFTER: dict[Reach, sa.ColumnElement[bool]] = {
    "record": sa.and_(IN_THREAD, MESSAGES.c.position > AFTER),
    "everyones": standing_after(AFTER),
    "own": standing_after(AFTER, chain=sa.bindparam("chain_id", type_=sa.LargeBinary())),
}
"""Each takes a view's `params`, and `after`."""


class View(NamedTuple):
    thread: Thread
    reach: Reach
    """Only the `record`, which is the administrators', has withdrawn rows."""
    owner: str | None = None
    """Whose `own` rows they are. None is nobody."""

    @property
    def params(self) -> dict[str, bytes]:
        return {"of_thread": self.thread.id, "chain_id": self.thread.chain_of(self.owner).id}


def owner_in_view(caller: Caller, scope: Scope) -> str | None:
    """Whose rows the caller may read in this scope: their own, or with None everyone's."""
    caller.require("memory_read", scope=scope)
    if scope.visibility == "private":
        return caller.actor.subject_id
    caller.require("learner_host")
    return None


def readers_view(caller: Caller, thread: Thread, request: ConversationRowsRequest) -> View:
    owner = owner_in_view(caller, request.scope)
    if owner is None:
        return hosts_view(thread, request)
    if request.names_starter:
        raise Forbidden("started_by: needs the shared scope; a private one shows your own rows")
    return View(thread, "own", owner)


def hosts_view(thread: Thread, request: ConversationRowsRequest) -> View:
    return View(thread, "own" if request.names_starter else "everyones", request.started_by)


async def refuse_unless_served(company: Company, reader: Reader, view: View) -> None:
    """A history that serves as someone's memory must not pass for empty when it is withheld."""
    project_id, agent_id, _ = view.thread
    if view.owner and await company.has_forgotten(reader, Person(view.owner, project_id)):
        raise UserForgotten("started_by: this user was forgotten, and nothing about them is stored")
    if await mode_of(reader, Learner(project_id, agent_id, view.owner)) == "off":
        raise LearningFrozen(
            "memory is off for this company, agent or user until an administrator lifts the freeze"
        )
