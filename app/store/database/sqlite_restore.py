"""Filling SQLite's indexes in their own order, without which a large restore outgrows the cache."""

import sqlalchemy as sa

from app.store.database.bulk import IS_ONLY_COMPANY, Fetch

# Sorting takes as much memory again.
_CACHE = "PRAGMA cache_size = -12288"
_INDEXES = "SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND tbl_name = ? AND sql > ''"


class SqliteRestore:
    def __init__(self, fetch: Fetch) -> None:
        self._fetch = fetch
        self._alone = False
        self._targets: dict[sa.Table, sa.Table] = {}
        self._closing: list[str] = []

    async def begin(self) -> None:
        await self._fetch(_CACHE, ())
        ((self._alone,),) = await self._fetch(IS_ONLY_COMPANY, ())

    async def target_for(self, table: sa.Table) -> sa.Table:
        """Where the table's rows are to be inserted."""
        if table not in self._targets:
            has_rowid = table.dialect_options["sqlite"]["with_rowid"]
            self._targets[table] = table if has_rowid else await self._stand_in(table)
            if self._alone:  # Otherwise, building an index anew would cost all companies' rows.
                for name, sql in await self._fetch(_INDEXES, [table.name]):
                    await self._fetch(f'DROP INDEX "{name}"', ())
                    self._closing.append(sql)
        return self._targets[table]

    async def close(self) -> None:
        for sql in self._closing:
            await self._fetch(sql, ())

    async def _stand_in(self, table: sa.Table) -> sa.Table:
        """A table that is stored in the order of its key gets its rows last, sorted."""
        name = f"unsorted_{table.name}"
        columns = ", ".join(f'"{column.name}"' for column in table.c)
        key = ", ".join(f'"{column.name}"' for column in list(table.primary_key)[1:])
        await self._fetch(f"CREATE TEMP TABLE {name} ({columns})", ())
        self._closing += [
            f"INSERT OR FAIL INTO {table.name} ({columns}) SELECT * FROM {name} ORDER BY {key}",
            f"DROP TABLE {name}",
        ]
        return table.to_metadata(sa.MetaData(), name=name)
