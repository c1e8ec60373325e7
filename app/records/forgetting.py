"""The records that name a forgotten person and stay, since they are not that person's own."""

import sqlalchemy as sa

from app.records.tables import RECORD_TERMS, RECORDS
from app.records.terms import facet
from app.store import LIMIT, Forgetting, OneOf, Retained, Statement, Write

_MOST_RECORD_IDS = 100

_NAMING = sa.and_(RECORD_TERMS.of_company, RECORD_TERMS.c.term == sa.bindparam("term"))
_COUNT = Statement(sa.select(sa.func.count()).where(_NAMING))
_NEWEST = Statement(
    sa.select(RECORD_TERMS.c.stamp)
    .where(_NAMING)
    .order_by(RECORD_TERMS.c.stamp.desc())
    .limit(LIMIT)
)
_RECORD_IDS = Statement(
    sa.select(RECORDS.c.stamp, RECORDS.c.id).where(
        RECORDS.of_company, RECORDS.c.stamp.is_not(None), OneOf(RECORDS.c.stamp, "stamps")
    )
)


async def report_shared_records(write: Write, forgetting: Forgetting) -> None:
    """The person's own records have no such posting, so these are the ones that stay."""
    term = facet("person", forgetting.person.user_id)
    ((count,),) = await write.fetch(_COUNT, term=term)
    stamps = [stamp for (stamp,) in await write.fetch(_NEWEST, term=term, limit=_MOST_RECORD_IDS)]
    records = sorted(map(tuple, await write.fetch(_RECORD_IDS, stamps=stamps)), reverse=True)
    reason = (
        "These resources, in any project, are not the user's own, and name them as author, "
        "reporter, evaluator or executor. Others rely on them and on their evidence. "
        f"At most the newest {_MOST_RECORD_IDS} are listed."
    )
    forgetting.retained.append(
        Retained("shared_records", reason, count, [record_id for _, record_id in records])
    )
