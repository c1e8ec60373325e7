"""What the statements on messages have in common."""

from typing import Any

import sqlalchemy as sa

from app.conversations.tables import ITEM_START, MESSAGES, WITHDRAWALS
from app.store import COMPANY, Statement

THREAD_ID = sa.bindparam("of_thread", type_=sa.LargeBinary())
AFTER = sa.bindparam("after", type_=sa.BigInteger())
ONE = sa.literal_column("1", sa.BigInteger())

IN_THREAD = sa.and_(MESSAGES.of_company, MESSAGES.c.thread_id == THREAD_ID)
IS_SUMMARY = sa.and_(
    # A literal, because a planner cannot match a parameter to a partial index.
    MESSAGES.c.who == sa.literal_column("'summary'"),
    sa.func.substr(MESSAGES.c.data, ONE, sa.literal_column(str(len(ITEM_START)))).is_distinct_from(
        sa.bindparam("item_start", ITEM_START, type_=sa.LargeBinary())
    ),
)
"""A framework's item is none, whatever its `who`."""


def withdrawn_at(
    thread_id: sa.ColumnElement[Any], position: sa.ColumnElement[Any], chain: sa.ColumnElement[Any]
) -> sa.ScalarSelect[Any]:
    """When that message was withdrawn, or null.

    A subquery for one value is always a look-up, where a join might be planned as a scan. With the
    chain it is one by either index, between which a plan made for an empty table cannot choose.
    """
    mark = WITHDRAWALS.sql.alias()
    return (
        sa.select(mark.c.withdrawn_at)
        .where(
            mark.c.company_id == COMPANY,
            mark.c.thread_id == thread_id,
            mark.c.position == position,
            mark.c.chain == chain,
        )
        .correlate_except(mark)
        .scalar_subquery()
    )


def stands(
    thread_id: sa.ColumnElement[Any], position: sa.ColumnElement[Any], chain: sa.ColumnElement[Any]
) -> sa.ColumnElement[bool]:
    """That message was not withdrawn. Only administrators and erasures may leave this out."""
    return withdrawn_at(thread_id, position, chain).is_(None)


STANDS = stands(MESSAGES.c.thread_id, MESSAGES.c.position, MESSAGES.c.chain)

LATEST_SUMMARY = Statement(
    MESSAGES.select()
    .where(MESSAGES.c.thread_id == THREAD_ID, IS_SUMMARY, STANDS)
    .order_by(MESSAGES.c.position.desc())
    .limit(ONE)
)


def standing_after(
    after: sa.ColumnElement[Any],
    thread_id: sa.ColumnElement[Any] = THREAD_ID,
    chain: sa.ColumnElement[Any] | None = None,
) -> sa.ColumnElement[bool]:
    """The thread's messages beyond a position that were not withdrawn, on one chain or on any.

    The search starts where they were last withdrawn wholesale. Frameworks do that each time that
    they compact a history, and a read would otherwise step over every earlier copy.
    """
    mark = WITHDRAWALS.sql.alias()
    cleared = (
        sa.select(mark.c.position)
        .where(mark.c.company_id == COMPANY, mark.c.thread_id == thread_id, mark.c.position > after)
        .order_by(mark.c.position.desc())
        .limit(ONE)
        .correlate_except(mark)
    )
    among = [MESSAGES.of_company, MESSAGES.c.thread_id == thread_id]
    if chain is None:
        cleared = cleared.where(mark.c.clears == sa.literal_column("'thread'"))
    else:
        cleared = cleared.where(mark.c.chain == chain, mark.c.clears.is_not(None))
        # Summaries lie beside the rows that are nobody's, and repeat everyone's words.
        among += [MESSAGES.c.chain == chain, ~IS_SUMMARY]
    # In a subquery, since under row-level security a bare COALESCE cannot bound an index scan.
    start = sa.select(sa.func.coalesce(cleared.scalar_subquery(), after)).scalar_subquery()
    return sa.and_(*among, MESSAGES.c.position > start, STANDS)


def of_its_call(column: str) -> sa.ScalarSelect[Any]:
    """That column of the row that a tool row answers, or null if it was erased or withdrawn."""
    call = MESSAGES.sql.alias("its_call")
    return (
        sa.select(call.c[column])
        .where(
            call.c.company_id == COMPANY,
            call.c.thread_id == MESSAGES.c.thread_id,
            call.c.position == MESSAGES.c.call_position,
            stands(call.c.thread_id, call.c.position, call.c.chain),
        )
        .scalar_subquery()
    )
