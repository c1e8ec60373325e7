"""Redaction: the features' rules, in the transaction of an erasure and with a record of it."""

from collections.abc import Sequence

from app.conversations.redaction import redact_thread
from app.erasure.schemas import ErasureRedactRequest
from app.erasure.tables import REDACTIONS, RedactedId, Target
from app.learners.redaction import redact_change
from app.store import COMPANY_CHAIN, Write
from app.store.forget import Redacted, Retained

REDACTION = "redaction"

_IDS_PER_LEDGER_ROW = 500
_CHANGE_LISTINGS = Retained(
    "change_listings",
    "The changes stay listed without content: with their ids, the document's name, their owner, "
    "their session and their verdicts.",
)


async def redact_within(write: Write, asked: ErasureRedactRequest) -> tuple[str, Redacted]:
    """The id of the redaction's ledger row, and what it erased."""
    if (thread := asked.thread) is not None:
        redacted = await redact_thread(write, thread.project_id, thread.agent_id, thread.thread)
        return await record_redaction(write, "thread", redacted.ids), redacted
    assert asked.change_id is not None
    redacted = await redact_change(write, asked.change_id)
    redacted.retained.append(_CHANGE_LISTINGS)
    return await record_redaction(write, "change", redacted.ids), redacted


async def record_redaction(write: Write, target: Target, ids: Sequence[str]) -> str:
    """On the company's chain, which outlives any person's and names nobody."""
    fact = await write.append(
        COMPANY_CHAIN, REDACTION, facts={"target": target, "erased": len(ids)}
    )
    for start in range(0, len(ids), _IDS_PER_LEDGER_ROW):
        edits = (
            REDACTIONS.insert(RedactedId(fact.id, erased_id, target, write.now))
            for erased_id in ids[start : start + _IDS_PER_LEDGER_ROW]
        )
        await write.append(COMPANY_CHAIN, "redacted_ids", *edits, facts={"redaction_id": fact.id})
    return fact.id
