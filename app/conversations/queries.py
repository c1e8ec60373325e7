"""What the statements on messages have in common."""

from typing import Any

import sqlalchemy as sa

from app.conversations.tables import MESSAGES
from app.store import COMPANY, Statement

THREAD_ID = sa.bindparam("of_thread", type_=sa.LargeBinary())
AFTER = sa.bindparam("after", type_=sa.BigInteger())

IN_THREAD = sa.and_(MESSAGES.of_company, MESSAGES.c.thread_id == THREAD_ID)
# A literal, because a planner cannot match a parameter to a partial index.
IS_SUMMARY = MESSAGES.c.who == sa.literal_column("'summary'")

LATEST_SUMMARY = Statement(
    MESSAGES.select()
    .where(MESSAGES.c.thread_id == THREAD_ID, IS_SUMMARY)
    .order_by(MESSAGES.c.position.desc())
    .limit(sa.literal_column("1"))
)


def of_its_call(column: str) -> sa.ScalarSelect[Any]:
    """That column of the row that a tool row answers, or null if that row was erased.

    A subquery for one value is always a look-up by key, where a join might be planned as a scan.
    """
    call = MESSAGES.sql.alias("its_call")
    return (
        sa.select(call.c[column])
        .where(
            call.c.company_id == COMPANY,
            call.c.thread_id == MESSAGES.c.thread_id,
            call.c.position == MESSAGES.c.call_position,
        )
        .scalar_subquery()
    )
