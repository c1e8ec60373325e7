"""Keyset pages of credentials or of accounts: the whole company's, or one subject's."""

from typing import Generic

import sqlalchemy as sa

from app.store import LIMIT, Reader, Statement, Table
from app.store.tables.declarations import R


class SubjectListing(Generic[R]):
    def __init__(self, table: Table[R], *, order_by: str) -> None:
        position = table.c[order_by]
        rows = (
            table.select().where(position > sa.bindparam("after")).order_by(position).limit(LIMIT)
        )
        self._table = table
        self._all = Statement(rows)
        self._of_subject = Statement(rows.where(table.c.subject_id == sa.bindparam("subject_id")))

    async def rows(
        self, reader: Reader, subject_id: str | None, after: str | None, limit: int
    ) -> list[R]:
        statement = self._all if subject_id is None else self._of_subject
        return await reader.rows(
            self._table, statement, subject_id=subject_id, after=after or "", limit=limit
        )
