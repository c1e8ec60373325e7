"""Making one schema of the store's own declarations and those of the features."""

from collections.abc import Iterable
from typing import Any

from app.store.erasure.carried import CARRIED
from app.store.erasure.holds import HOLDS
from app.store.erasure.redact import REDACTIONS
from app.store.freezes import freeze_members, freeze_owner
from app.store.ledger.rows import HEADS, LEDGER
from app.store.record_type import RecordType
from app.store.tables.declarations import Derived, Table
from app.store.tables.own import (
    COMPANIES,
    ERASED_ROWS,
    FREEZES,
    LEAVES,
    SEAL_QUEUE,
    TERMS,
    TOMBSTONES,
)
from app.store.tables.schema import Schema
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.store.usage import STORED_BYTES, metering

_OWN = (
    *(COMPANIES, LEDGER, HEADS, SEAL_QUEUE, LEAVES, ERASED_ROWS, TREE_NODES, CHECKPOINTS),
    *(TERMS, STORED_BYTES),
    RecordType(TOMBSTONES, ref="hash", written_at="forgotten_at"),
    RecordType(FREEZES, owner=freeze_owner, written_at="created_at", exported=freeze_members),
    RecordType(REDACTIONS, written_at="redacted_at"),
    RecordType(CARRIED),
    RecordType(HOLDS, ref="id", written_at="placed_at"),
)


def schema_of(declarations: Iterable[object]) -> Schema:
    """They may come in any order: record types, other tables, and whatever a layer looks up."""
    declared = [*_OWN, *declarations]
    types = {each.table: each for each in declared if isinstance(each, RecordType)}
    listed = (each.table if isinstance(each, RecordType) else each for each in declared)
    by_name = {each.name: each for each in listed if isinstance(each, Table)}
    tables: list[Table[Any]] = []

    def place(table: Table[Any]) -> None:
        if table in tables:
            return
        keys = table.sql.foreign_keys
        referred = [by_name[key.target_fullname.partition(".")[0]] for key in keys]
        referred += types[table].refers_to if table in types else []
        referred += [table.feed.source] if isinstance(table, Derived) and table.feed else []
        for each in referred:
            place(each)
        tables.append(table)

    for table in by_name.values():
        place(table)
    others = (each for each in declared if not isinstance(each, RecordType | Table))
    # The rest is what keys, erasures and snapshots leave, which no erasure could free.
    meters = (metering(table, each.owner) for table, each in types.items() if table.personal)
    return Schema(
        tables,
        [*(types[table] for table in tables if table in types), *others, *meters],
        {table: each.taught_by for table, each in types.items() if each.learning},
        {table: each.needs_room for table, each in types.items() if each.needs_room},
    )
