"""Reading what a company stores."""

import sqlalchemy as sa

from app.companies.schemas import UsageResponse, UsageShare
from app.store import LIMIT, Company, Reader, Statement
from app.store.usage import BYTES_SUM, OF_EVERYTHING, STORED_BYTES

_PLACE = (STORED_BYTES.c.project_id, STORED_BYTES.c.agent_id)
_EVERYTHING = Statement(sa.select(BYTES_SUM).where(OF_EVERYTHING))
_LARGEST = Statement(
    sa.select(*_PLACE, BYTES_SUM)
    .where(STORED_BYTES.of_company, STORED_BYTES.c.project_id > "")
    .group_by(*_PLACE)
    .having(BYTES_SUM > 0)
    .order_by(BYTES_SUM.desc(), *_PLACE)
    .limit(LIMIT)
)


async def stored_bytes(reader: Reader) -> int:
    ((total,),) = await reader.fetch(_EVERYTHING)
    return int(total)


async def usage_of(company: Company, limit: int) -> UsageResponse:
    async with company.read() as reader:
        total = await stored_bytes(reader)
        shares = [
            UsageShare(project_id=project_id, agent_id=agent_id or None, stored_bytes=size)
            for project_id, agent_id, size in await reader.fetch(_LARGEST, limit=limit)
        ]
    return UsageResponse(
        stored_bytes=total,
        max_stored_bytes=company.max_stored_bytes,
        breakdown=shares,
        other_bytes=total - sum(share.stored_bytes for share in shares),
    )
