"""The session and the messages that a change came from."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.queries import IN_THREAD
from app.conversations.reading import read_page
from app.conversations.tables import MESSAGES, Thread
from app.conversations.views import View
from app.memory.changes import require_change
from app.memory.sessions import session_members, session_rows_in
from app.store import LIMIT, Reader, Statement
from app.web.caller import Caller
from app.web.looks import record_look

_MOST_THREADS = 5
# An agent often saves to memory before its turn is appended, so some later rows are shown too.
_ROWS_BEFORE, _ROWS_AFTER = 8, 4

_LAST_BY_THEN = Statement(
    sa.select(MESSAGES.c.position)
    .where(IN_THREAD, MESSAGES.c.recorded_at <= sa.bindparam("at"))
    .order_by(MESSAGES.c.position.desc())
    .limit(LIMIT)
)


async def source_of(caller: Caller, change_id: str) -> dict[str, object]:
    """The members of a `ChangeSource`."""
    participants, threads = [], []
    async with caller.company.read(keyed=True) as reader:
        change = await require_change(reader, change_id)
        project_id, agent_id, user_id = change.learner
        if session_id := change.session_id:
            participants = await session_rows_in(reader, project_id, agent_id, session_id)
            named = (id for each in participants for id in reversed(each.conversation_ids))
            for name in dict.fromkeys([session_id, *named]):
                thread = Thread(project_id, agent_id, name)
                if messages := await _around(reader, thread, change.created_at):
                    threads.append({"thread": name, "messages": messages})
                if len(threads) == _MOST_THREADS:
                    break
    await record_look(
        caller,
        "conversation.read",
        user_id=user_id or change.content.for_user_id,
        project_id=project_id,
        agent_id=agent_id,
        change_id=change.id,
    )
    return {
        "session_id": change.session_id,
        "participants": list(map(session_members, participants)),
        "threads": threads,
    }


async def _around(reader: Reader, thread: Thread, at: int) -> Sequence[object]:
    before = await reader.fetch(_LAST_BY_THEN, of_thread=thread.id, at=at, limit=_ROWS_BEFORE)
    start = before[-1][0] - 1 if before else 0
    view = View(thread, "record")
    return (
        await read_page(reader, view, after_seq=start, limit=len(before) + _ROWS_AFTER)
    ).as_json()
