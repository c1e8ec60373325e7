"""The notes that a project or an agent wrote. A note's owner names no agent; its changes do."""

from collections.abc import Sequence
from functools import cache

import sqlalchemy as sa

from app.learners.admin_schemas import LearnerMemoryRequest
from app.memory.documents import Document, DocumentKey, document
from app.memory.tables import CHANGES, KEPT_NOTES
from app.store import LIMIT, Chain, Learner, Reader, Statement


async def written_notes(
    reader: Reader, wanted: LearnerMemoryRequest, *, after: Sequence[str] | None, limit: int
) -> list[Document]:
    """Those with a kept change from there, by shelf and name: projects' shelves, then people's.

    `after` is the project, agent, user and id of a note.
    """
    statement = _changed("agent_id" if wanted.agent_id else "project_id", bool(wanted.user_id))
    project_id, _, user_id, name = after or ("", "", wanted.user_id or "", "")
    owner = Learner(project_id, "", user_id or None)
    shelf = Chain.of_learner(owner).key if project_id or user_id else ""
    filters = {"project_id": wanted.project_id, "agent_id": wanted.agent_id, "limit": limit}
    found: list[Document] = []
    while changed := await reader.fetch(statement, **filters, shelf=shelf, name=name):
        for shelf, name in dict.fromkeys(map(tuple, changed)):
            key = DocumentKey(Chain.from_key(shelf).learner, "notes", name)
            if note := await document(reader, key):
                found.append(note)
            if len(found) == limit:
                return found
    return found


@cache
def _changed(leading: str, one_shelf: bool) -> Statement:
    position = (CHANGES.c.chain_key, CHANGES.c.subject)
    shelf, name, project = (
        sa.bindparam(each, type_=CHANGES.c.subject.type) for each in ("shelf", "name", "project_id")
    )
    further = sa.tuple_(*position) > sa.tuple_(shelf, name)
    if one_shelf:
        further = sa.and_(CHANGES.c.chain_key == shelf, CHANGES.c.subject > name)
    return Statement(
        sa.select(*position)
        .where(
            CHANGES.of_company,
            CHANGES.c[leading] == sa.bindparam(leading, type_=project.type),
            # In this form it cannot draw SQLite, which has no statistics, to a worse index.
            sa.or_(project.is_(None), CHANGES.c.project_id == project),
            sa.text(KEPT_NOTES),
            further,
        )
        .order_by(*position)
        .limit(LIMIT)
    )
