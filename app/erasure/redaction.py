"""What each target reaches, of the redactions that are done in one transaction."""

from typing import Any

from app.conversations.feature import MESSAGE
from app.conversations.redaction import message_reach, thread_reach
from app.conversations.tables import Thread
from app.erasure.schemas import ErasureRedactRequest
from app.memory.record_types import CHANGE
from app.memory.redaction import change_reach
from app.store import RecordType, Redacted, Retained, Write
from app.store.erasure.redact import redact

TYPE_OF_TARGET: dict[str, RecordType[Any]] = {
    "change": CHANGE,
    "thread": MESSAGE,
    "message": MESSAGE,
}


async def redact_within(write: Write, asked: ErasureRedactRequest) -> Redacted:
    retained: list[Retained] = []
    if one := asked.message:
        refs = await message_reach(write, Thread(one.project_id, one.agent_id, one.thread), one.seq)
    elif at := asked.thread:
        refs, retained = await thread_reach(write, Thread(at.project_id, at.agent_id, at.thread))
    else:
        refs, retained = await change_reach(write, str(asked.change_id))
    target, _ = asked.target
    redacted = await redact(write, target, TYPE_OF_TARGET[target], refs)
    redacted.retained += retained
    return redacted
