"""What a forget and a redaction share. Both hold the company's exclusive gate."""

from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from app.conversations.tables import MESSAGES, THREADS, MessageRow
from app.store import OneOf, Statement, Step, Write

T = TypeVar("T")

ERASED = "messages_erased"
AT_ONCE = 500

_SURVIVOR = (
    sa.select(MESSAGES.c.position)
    .where(
        MESSAGES.of_company,
        MESSAGES.c.thread_id == THREADS.c.id,
        sa.or_(
            MESSAGES.c.owner.is_(None),
            MESSAGES.c.owner.is_distinct_from(sa.bindparam("leaving", type_=sa.Text())),
        ),
    )
    .limit(sa.literal_column("1"))
    .scalar_subquery()
)
_UPDATE = sa.update(THREADS.sql).where(THREADS.of_company, OneOf(THREADS.c.id, "ids"))
# Two statements, since under row-level security Citus refuses a subquery in an UPDATE's CASE.
_BAR_SUMMARIES = Statement(_UPDATE.values(erased_through=THREADS.c.last_position))
_UNLIST_EMPTY = Statement(_UPDATE.where(_SURVIVOR.is_(None)).values(updated_at=sa.null()))


def in_batches(items: Sequence[T]) -> Iterator[list[T]]:
    for start in range(0, len(items), AT_ONCE):
        yield list(items[start : start + AT_ONCE])


def without_content() -> sa.Select[Any]:
    """The company's messages with null for `data` and `text`, which a deletion does not need."""
    columns = (
        sa.null() if name in ("data", "text") else MESSAGES.c[name] for name in MESSAGES.columns
    )
    return sa.select(*columns).where(MESSAGES.of_company)


async def find(write: Write, statement: Statement, **params: object) -> list[MessageRow]:
    """Unchecked rows: damage must not stand in the way of an erasure."""
    return [MESSAGES.load(values) for values in await write.fetch(statement, **params)]


async def mark_erased(
    write: Write, thread_ids: Sequence[bytes], leaving: str | None = None
) -> None:
    """Bars summaries of the rows so far, and unlists the threads that are left empty.

    The rows of the user who is `leaving` count as gone already.
    """
    for ids in in_batches(thread_ids):
        await write.apply(Step(_BAR_SUMMARIES, [{"ids": ids}]))
        await write.apply(Step(_UNLIST_EMPTY, [{"ids": ids, "leaving": leaving}]))
