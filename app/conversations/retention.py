"""What the `messages` rule does. A summary has no age of its own: it goes with what it covers."""

from collections.abc import Sequence

from app.conversations.forgetting import summaries_after
from app.conversations.queries import IS_SUMMARY
from app.conversations.redaction import erase_messages
from app.conversations.tables import MessageRow
from app.store import HoldOn, Redacted, Retention, Write


async def _erase_with_summaries(
    write: Write, rows: Sequence[MessageRow], erased: Redacted, hold_on: HoldOn[MessageRow]
) -> None:
    first_in: dict[bytes, int] = {}
    for row in rows:
        first_in[row.thread_id] = min(row.position, first_in.get(row.thread_id, row.position))
    for thread_id, first in first_in.items():
        async for summaries in summaries_after(write, thread_id, first):
            if free := [summary for summary in summaries if not await hold_on(summary)]:
                await erase_messages(write, free, erased)
    await erase_messages(write, rows, erased)


OLD_MESSAGES = Retention[MessageRow]("messages", among=[~IS_SUMMARY], erase=_erase_with_summaries)
