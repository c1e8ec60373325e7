"""Learned memory as it now stands. One table holds every sort, so each rule exists once."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, Literal, NamedTuple

import sqlalchemy as sa

from app.core.digest import encode
from app.core.marks import Copied, Holds, Ref
from app.core.types import MAX_I64, MIN_I64, Json
from app.store import (
    INTEGER,
    LIMIT,
    TEXT,
    UNANCHORED,
    Anchor,
    Chain,
    Chained,
    Dialect,
    Edit,
    Learner,
    OneOf,
    Reader,
    Statement,
    array_of,
    index,
)

DocumentTable = Literal["traits", "outcomes", "lessons", "skills", "notes", "values"]


class DocumentKey(NamedTuple):
    owner: Learner
    """A user's own notes have an empty project and agent; a project's, an empty agent."""
    table: DocumentTable
    id: str

    @property
    def columns(self) -> tuple[DocumentTable, str, str, str, str]:
        project_id, agent_id, user_id = self.owner
        return self.table, project_id, agent_id, user_id or "", self.id


class Document(NamedTuple):
    table_name: DocumentTable
    namespace: Ref
    agent_key: Ref
    user_id: Ref
    """Empty if the document is nobody's, since a key holds no null."""
    id: Ref
    version: int
    created_at: int
    updated_at: int
    change_id: Ref
    """The change that was last applied to it, by being kept or reverted."""
    terms: Copied | None
    """The words of a note that release 0.1.0 wrote, which its digest covers. Otherwise None."""
    body: Annotated[bytes, Holds(Json)]
    anchor: Anchor = UNANCHORED


class KeepRule(NamedTuple):
    """A table's own rule for keeping or reverting."""

    table: DocumentTable
    apply: Callable[[Reader, DocumentKey, Document | None, Any, Any], Awaitable[Any]]
    """Given `(reader, key, current, after, patch)`, the body to store. It raises to refuse."""


DOCUMENTS = Chained(
    "documents",
    Document,
    index("documents_by_age", "chain", "table_name", "created_at", "id"),
    index("documents_by_user", "user_id", "table_name", "namespace", "agent_key", "id"),
    index("documents_by_agent", "agent_key", "table_name", "namespace", "user_id", "id"),
    index("documents_by_time", "updated_at"),
    key=("table_name", "namespace", "agent_key", "user_id", "id"),
)

_AGE = (DOCUMENTS.c.created_at, DOCUMENTS.c.id)
_OF_LEARNER = Statement(
    DOCUMENTS.select()
    .where(
        DOCUMENTS.c.chain == sa.bindparam("chain"),
        DOCUMENTS.c.table_name == sa.bindparam("table_name"),
        sa.tuple_(*_AGE)
        > sa.tuple_(sa.bindparam("created_at", type_=INTEGER), sa.bindparam("id", type_=TEXT)),
    )
    .order_by(*_AGE)
    .limit(LIMIT)
)


def select_with_ids(dialect: Dialect, *conditions: sa.ColumnElement[bool]) -> sa.Select[Any]:
    """It takes the `place_params`, and `ids`."""
    *place, id = (DOCUMENTS.c[part] for part in DOCUMENTS.key)
    in_place = DOCUMENTS.select().where(*(each == sa.bindparam(each.name) for each in place))
    in_place = in_place.where(*conditions)
    if dialect != "postgresql":
        return in_place.where(OneOf(id, "ids"))
    # One look-up for each id. Given the list, the planner expects an owner of few documents, and
    # would read all of a full shelf.
    ids = sa.func.unnest(sa.bindparam("ids", type_=array_of(id))).table_valued("id")
    ids = ids.render_derived("wanted")
    found = in_place.where(id == ids.c.id).limit(sa.literal_column("1")).lateral("found")
    return sa.select(found).select_from(ids.join(found, sa.true()))


_WITH_IDS = Statement(select_with_ids)


def place_params(table: DocumentTable, owner: Learner) -> dict[str, str]:
    return dict(zip(DOCUMENTS.key, DocumentKey(owner, table, "").columns, strict=True))


async def document(reader: Reader, key: DocumentKey) -> Document | None:
    return await reader.row(DOCUMENTS, *key.columns)


async def documents_with_ids(
    reader: Reader, table: DocumentTable, owner: Learner, ids: list[str]
) -> list[Document]:
    """Those that exist, by id."""
    rows = await reader.rows(DOCUMENTS, _WITH_IDS, **place_params(table, owner), ids=ids)
    return sorted(rows, key=lambda row: row.id)


async def learner_docs(
    reader: Reader,
    table: DocumentTable,
    owner: Learner,
    *,
    after: tuple[int, str] | None = None,
    limit: int = MAX_I64,
) -> list[Document]:
    """Oldest first, `after` a time of creation and an id."""
    created_at, id = after or (MIN_I64, "")
    chain = Chain.of_learner(owner).id
    return await reader.rows(
        DOCUMENTS,
        _OF_LEARNER,
        chain=chain,
        table_name=table,
        created_at=created_at,
        id=id,
        limit=limit,
    )


def insert_document(key: DocumentKey, body: Any, change_id: str, now: int) -> Edit:
    row = Document(*key.columns, 1, now, now, change_id, None, encode(body))
    return DOCUMENTS.insert(row)


def update_document(old: Document, key: DocumentKey, body: Any, change_id: str, now: int) -> Edit:
    """The write fails if the document has moved on from `old`."""
    new = insert_document(key, body, change_id, now).new
    return DOCUMENTS.replace(old, new._replace(version=old.version + 1, created_at=old.created_at))
