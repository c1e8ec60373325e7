"""How far a new summary may reach."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.conversations.queries import AFTER, LATEST_SUMMARY, THREAD_ID
from app.conversations.schemas import ConversationCoverage, ConversationDraft
from app.conversations.tables import MESSAGES, WITHDRAWALS, ThreadRow, covered_by
from app.core.errors import InvalidState
from app.store import Statement, Write

_END_AT_LAST_WITHDRAWAL = Statement(
    sa.select(sa.func.max(WITHDRAWALS.c.thread_end)).where(
        WITHDRAWALS.of_company,
        WITHDRAWALS.c.thread_id == THREAD_ID,
        WITHDRAWALS.c.position > AFTER,
        WITHDRAWALS.c.position <= sa.bindparam("up_to"),
    )
)


async def check_summaries(
    write: Write, thread: ThreadRow, drafts: Sequence[ConversationDraft]
) -> None:
    summaries = {
        number: draft.data.upTo
        for number, draft in enumerate(drafts)
        if isinstance(draft.data, ConversationCoverage)
    }
    if not summaries:
        return
    latest = await write.rows(MESSAGES, LATEST_SUMMARY, of_thread=thread.id)
    covered = covered_by(latest[0]) if latest else 0
    for number, up_to in summaries.items():
        field, last = f"messages[{number}].data.upTo", thread.last_position + number
        if not 1 <= up_to <= last:
            choice = f"from {max(covered, 1)} to {last}" if last else "and the thread has none yet"
            raise InvalidState(f"{field}: must be the seq of an earlier row, {choice}")
        if up_to <= thread.erased_through:
            raise InvalidState(
                f"{field}: rows of this thread were erased, so it must name a row written since, "
                f"after seq {thread.erased_through}; get the context again and summarise that"
            )
        if up_to < covered:
            raise InvalidState(
                f"{field}: must not go backwards; the latest summary covers up to {covered}"
            )
        # What the latest summary covers was checked when that was appended.
        ((ended,),) = await write.fetch(
            _END_AT_LAST_WITHDRAWAL, of_thread=thread.id, after=covered, up_to=up_to
        )
        if ended is not None and up_to <= ended:
            raise InvalidState(
                f"{field}: rows up to there were withdrawn, so it must name a row written since, "
                f"after seq {ended}; get the context again and summarise that"
            )
        covered = up_to
