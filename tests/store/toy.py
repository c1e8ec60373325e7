"""A record type that the service does not have: all that it takes to add one."""

from typing import NamedTuple

from app.core.marks import Prose, Ref
from app.store import UNANCHORED, Anchor, Chain, Chained, Learner, RecordType, Retention


class Bookmark(NamedTuple):
    id: Ref
    project_id: Ref
    agent_id: Ref
    user_id: Ref | None
    saved_at: int
    remark: Prose
    anchor: Anchor = UNANCHORED


BOOKMARKS = Chained("bookmarks", Bookmark, key=("id",))
BOOKMARK = RecordType(
    BOOKMARKS,
    owner=lambda row: Learner(row.project_id, row.agent_id, row.user_id),
    ref="id",
    written_at="saved_at",
    retention=[Retention("bookmarks")],
    learning=lambda old, new: True,
    exported=lambda row: {"id": row.id, "remark": row.remark},
)


async def save(company, learner, id, remark):
    chain = Chain.of_learner(learner)
    async with company.write(None, chain) as write:
        row = Bookmark(id, *learner, write.now, remark)
        await write.append(chain, "bookmark", BOOKMARKS.insert(row))
