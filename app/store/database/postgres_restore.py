"""Filling the tables of a PostgreSQL database that has no other company.

Rows go in by COPY, which row-level security would refuse, and each index is then built once, by
sorting. Nobody else sees the tables so: the changes lock them, and are undone before the commit.
"""

from collections.abc import Sequence

from app.store.database.bulk import IS_ONLY_COMPANY, Fetch
from app.store.database.statement import Values

# It leaves out whatever the definition of an index would not bring back as it is.
_INDEXES = """
    SELECT quote_ident(own.relname), pg_get_indexdef(own.oid), pg_get_constraintdef(rule.oid)
    FROM pg_index
    JOIN pg_class AS own ON own.oid = indexrelid
    JOIN pg_class AS parent ON parent.oid = indrelid
    LEFT JOIN pg_constraint AS rule ON conindid = indexrelid AND conrelid = indrelid
    WHERE indrelid = to_regclass($1) AND parent.relforcerowsecurity
      AND pg_has_role(parent.relowner, 'USAGE')
      AND own.reltablespace = 0 AND own.reloptions IS NULL AND NOT indisreplident
      AND NOT EXISTS (
          SELECT FROM pg_constraint WHERE contype = 'f' AND indrelid IN (conrelid, confrelid)
      )
"""


class FirstFill:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._is_open: dict[str, bool] = {}
        self._closing: list[str] = []

    async def applies(self) -> bool:
        ((alone,),) = await self._fetch(IS_ONLY_COMPANY, ())
        return bool(alone)

    async def opens(self, table: str) -> bool:
        """Whether the table now takes a COPY."""
        if table not in self._is_open:
            indexes = await self._fetch(_INDEXES, [table])
            self._is_open[table] = bool(indexes)
            if indexes:
                await self._open(table, indexes)
        return self._is_open[table]

    async def close(self) -> None:
        for sql in self._closing:
            await self._fetch(sql, ())

    async def _open(self, table: str, indexes: Sequence[Values]) -> None:
        await self._fetch(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY", ())
        self._closing.append(f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY")
        for name, definition, constraint in indexes:
            if constraint:
                await self._fetch(f"ALTER TABLE {table} DROP CONSTRAINT {name}", ())
                self._closing.append(f"ALTER TABLE {table} ADD CONSTRAINT {name} {constraint}")
            else:
                await self._fetch(f"DROP INDEX {name}", ())
                self._closing.append(definition)
