"""A message is recalled by its text, for the person in whose turn it was written."""

from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa

from app.conversations.queries import STANDS
from app.conversations.tables import ITEM_START, MESSAGES, WITHDRAWALS, MessageRow
from app.search.sources import Address, Entry, Shown, Source, Withdrawal
from app.store import Chain, Reader, Statement

_AT_ONCE = 16


def _entry(row: MessageRow) -> Entry | None:
    # A summary lies beside the rows that are nobody's, and repeats everyone's words.
    is_summary = row.who == "summary" and not (row.data or b"").startswith(ITEM_START)
    if is_summary or not row.text:
        return None
    return Entry(row.thread_id, row.position, row.recorded_at, row.text.decode())


async def _load(reader: Reader, chain: Chain, addresses: Sequence[Address]) -> dict[Address, Shown]:
    rows: list[MessageRow] = []
    for start in range(0, len(addresses), _AT_ONCE):
        batch = addresses[start : start + _AT_ONCE]
        keys: dict[str, object] = {}
        for number, (thread_id, position) in enumerate(batch):
            keys |= {f"thread_{number}": thread_id, f"position_{number}": position}
        rows += await reader.rows(MESSAGES, _with_keys(len(batch)), **keys)
    return {
        (row.thread_id, row.position): Shown(
            row, {"thread": row.thread, "seq": row.position}, row.text.decode()
        )
        for row in rows
        if row.text and row.anchor.chain == chain.id
    }


@cache
def _with_keys(count: int) -> Statement:
    return Statement(
        sa.union_all(
            *(
                MESSAGES.select().where(
                    MESSAGES.c.thread_id == sa.bindparam(f"thread_{number}"),
                    MESSAGES.c.position == sa.bindparam(f"position_{number}"),
                    STANDS,
                )
                for number in range(count)
            )
        )
    )


RECALLED_MESSAGES = Source("messages", MESSAGES, entry=_entry, load=_load)
NO_LONGER_RECALLED = Withdrawal(
    RECALLED_MESSAGES, WITHDRAWALS, lambda mark: (mark.thread_id, mark.position)
)
