"""Reading values by their namespace and key."""

from collections.abc import Sequence

import orjson

from app.memory.documents import DOCUMENTS, place_params, select_with_ids
from app.memory.expiry import is_unexpired
from app.store import Company, Learner, Reader
from app.store.freezes import Mode
from app.values.serving import Found, fetch_served, with_standing

_WITH_IDS = with_standing(
    lambda dialect: select_with_ids(dialect, is_unexpired(DOCUMENTS.c.chain, DOCUMENTS.c.id))
)


async def read_values(
    company: Company, reader: Reader, owner: Learner, ids: Sequence[str]
) -> tuple[Mode, dict[str, Found]]:
    """The owner's mode, and those of the values that are served, by id."""
    mode, found = await fetch_served(
        company, reader, owner, _WITH_IDS, **place_params("values", owner), ids=list(set(ids))
    )
    rows = (DOCUMENTS.load_intact(reader.company_id, values) for values in found)
    return mode, {row.id: (row, orjson.loads(row.body)) for row in rows}
