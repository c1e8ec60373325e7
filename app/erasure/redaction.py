"""What each target of a redaction reaches."""

from typing import Any

from app.conversations.feature import MESSAGE
from app.conversations.redaction import thread_reach
from app.conversations.tables import Thread
from app.erasure.schemas import ErasureRedactRequest
from app.memory.record_types import CHANGE
from app.memory.redaction import change_reach
from app.store import RecordType, Redacted, Write
from app.store.erasure.redact import redact

TYPE_OF_TARGET: dict[str, RecordType[Any]] = {"change": CHANGE, "thread": MESSAGE}


async def redact_within(write: Write, asked: ErasureRedactRequest) -> Redacted:
    if at := asked.thread:
        refs, retained = await thread_reach(write, Thread(at.project_id, at.agent_id, at.thread))
    else:
        refs, retained = await change_reach(write, str(asked.change_id))
    target, _ = asked.target
    redacted = await redact(write, target, TYPE_OF_TARGET[target], refs)
    redacted.retained += retained
    return redacted
