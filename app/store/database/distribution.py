"""Spreading tables over the workers of a Citus cluster, each company's rows on one of them."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import sqlalchemy as sa

from app.core.errors import SetupError
from app.store.database.statement import COMPANY, Statement

Tables = Mapping[str, bool]
"""Whether each table is isolated. A table comes after those that its foreign keys name."""

# The table that all others lie beside.
_ANCHOR = "ledger"

REACH_THE_WORKER = Statement(
    sa.select(sa.column("seq"))
    .select_from(sa.table(_ANCHOR))
    .where(sa.column("company_id") == COMPANY)
    .limit(sa.literal_column("1"))
)

_HAS_CITUS = sa.text("SELECT EXISTS (SELECT FROM pg_extension WHERE extname = 'citus')")
_KNOWS_THE_COORDINATOR = sa.text("SELECT EXISTS (SELECT FROM pg_dist_node WHERE groupid = 0)")
_SHARDS_BY_WORKER = sa.text("""
    SELECT nodename || ':' || nodeport, (
        SELECT count(*) FROM pg_dist_placement JOIN pg_dist_shard USING (shardid)
        WHERE groupid = node.groupid AND logicalrelid = to_regclass(:table)
    )
    FROM pg_dist_node AS node
    WHERE isactive AND shouldhaveshards AND noderole = 'primary'
    ORDER BY nodeid
""").bindparams(table=_ANCHOR)
_LAYOUTS = sa.text("""
    SELECT relname, colocationid, column_to_column_name(logicalrelid, partkey),
           (SELECT count(*) FROM pg_dist_shard WHERE logicalrelid = pg_class.oid)
    FROM pg_dist_partition JOIN pg_class ON pg_class.oid = logicalrelid
    WHERE pg_table_is_visible(pg_class.oid)
""")
_SPREAD = sa.text(
    "SELECT create_distributed_table(to_regclass(:table), 'company_id', colocate_with => :beside)"
)
# Citus commits in two phases only if it knows of both sides of a write. Without this, a crash could
# keep a key's ledger row on the worker and lose the key on the coordinator.
_REGISTER = sa.text("SELECT citus_add_local_table_to_metadata(to_regclass(:table))")
_DROP_LOCAL_ROWS = sa.text(
    "SELECT truncate_local_data_after_distributing_table(to_regclass(:table))"
)


class Distribution(NamedTuple):
    moved: dict[str, int]
    """The tables that this run distributed, with their numbers of rows."""
    shards: dict[str, int]
    """How many shards of each table a worker holds, by its address."""


class _Layout(NamedTuple):
    group: int
    spread_by: str | None
    shards: int


def distribute(connection: sa.Connection, tables: Tables, shards: int | None) -> Distribution:
    """Does what is left to do, so it may run again."""
    _require_cluster(connection)
    layouts = _layouts(connection)
    if shards and (anchor := layouts.get(_ANCHOR)) and anchor.shards != shards:
        raise SetupError(f"the tables have {anchor.shards} shards already; omit --shards")
    if shards:
        connection.exec_driver_sql(f"SET LOCAL citus.shard_count = {shards:d}")
    left = [table for table in tables if table not in layouts]
    moved = _move(connection, [table for table in left if tables[table]])
    for table in left:
        if not tables[table]:
            connection.execute(_REGISTER, {"table": table})
    return Distribution(moved, dict(connection.execute(_SHARDS_BY_WORKER).all()))


def place_new_table(connection: sa.Connection, table: str, *, isolated: bool) -> None:
    """In a distributed database, puts an empty table where `distribute` would."""
    if _ANCHOR not in _layouts(connection):
        return
    if isolated:
        # The workers check its foreign keys with a query, which a migration's `off` would refuse.
        connection.exec_driver_sql("SET LOCAL row_security = on")
        _spread(connection, table)
        connection.exec_driver_sql("SET LOCAL row_security = off")
    else:
        connection.execute(_REGISTER, {"table": table})


def strays(connection: sa.Connection, tables: Tables) -> list[str]:
    """A finding for each table of a distributed database that is not where it belongs."""
    layouts = _layouts(connection)
    if _ANCHOR not in layouts:
        return []
    findings = []
    together = (layouts[_ANCHOR].group, "company_id")
    for table, isolated in tables.items():
        layout = layouts.get(table)
        if layout is None:
            findings.append(f"{table}: Citus does not manage the table; run `db distribute`")
        elif isolated and (layout.group, layout.spread_by) != together:
            findings.append(f"{table}: the table is not co-located with {_ANCHOR} by company_id")
    return findings


def _require_cluster(connection: sa.Connection) -> None:
    if not connection.scalar(_HAS_CITUS):
        raise SetupError(
            "this database lacks the Citus extension; "
            "have a superuser run `CREATE EXTENSION citus` in it and add the workers"
        )
    if not connection.execute(_SHARDS_BY_WORKER).all():
        raise SetupError("Citus has no worker; have a superuser add one with `citus_add_node`")
    if not connection.scalar(_KNOWS_THE_COORDINATOR):
        raise SetupError(
            "Citus lacks the coordinator's address; "
            "have a superuser give it with `citus_set_coordinator_host`"
        )


def _layouts(connection: sa.Connection) -> dict[str, _Layout]:
    if connection.dialect.name != "postgresql" or not connection.scalar(_HAS_CITUS):
        return {}
    return {name: _Layout(*layout) for name, *layout in connection.execute(_LAYOUTS)}


def _move(connection: sa.Connection, tables: Sequence[str]) -> dict[str, int]:
    # Rows reach the workers by COPY, which row-level security refuses, and it would hide them from
    # our counts. Nobody else sees it lifted: the change locks the table, and is undone below.
    for table in tables:
        connection.exec_driver_sql(f"ALTER TABLE {table} NO FORCE ROW LEVEL SECURITY")
    counts = {table: _count(connection, table) for table in tables}
    for table in sorted(tables, key=lambda table: table != _ANCHOR):
        _spread(connection, table)
    # Citus leaves the original rows on the coordinator's disk, where no forget would reach them.
    for table in tables:
        connection.execute(_DROP_LOCAL_ROWS, {"table": table})
    for table, count in counts.items():
        if (arrived := _count(connection, table)) != count:
            raise SetupError(
                f"{table} has {count} rows, but the workers got {arrived}; nothing was changed"
            )
        connection.exec_driver_sql(f"ALTER TABLE {table} FORCE ROW LEVEL SECURITY")
    return counts


def _spread(connection: sa.Connection, table: str) -> None:
    connection.execute(_SPREAD, {"table": table, "beside": "none" if table == _ANCHOR else _ANCHOR})


def _count(connection: sa.Connection, table: str) -> int:
    return int(connection.execute(sa.select(sa.func.count()).select_from(sa.table(table))).one()[0])
