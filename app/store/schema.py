"""Everything that the store is told about the features above it."""

from collections.abc import Callable, Iterable
from copy import copy
from typing import TYPE_CHECKING, Any

import sqlalchemy as sa

from app.store.declarations import Chained, Derived, Table
from app.store.ledger import HEADS, LEDGER
from app.store.records.tables import RECORD_COUNTS, RECORD_TERMS, RECORDS
from app.store.tables import (
    COMPANIES,
    ERASED_ROWS,
    FREEZES,
    LEAVES,
    SEAL_QUEUE,
    SERVICE,
    TOMBSTONES,
)

if TYPE_CHECKING:
    from app.store.company import CommitHook
    from app.store.documents import DocumentTable, KeepRule
    from app.store.forget import ExportHook, ForgetHook
    from app.store.records.kind import Kind

SchemaCheck = Callable[[sa.Connection], list[str]]
"""Inspects the live schema at start-up and in `db check`, and gives a line for each finding."""

_OWN_TABLES: tuple[Table[Any], ...] = (
    COMPANIES,
    LEDGER,
    HEADS,
    SEAL_QUEUE,
    LEAVES,
    ERASED_ROWS,
    TOMBSTONES,
    FREEZES,
    RECORDS,
    RECORD_TERMS,
    RECORD_COUNTS,
)


class Schema:
    def __init__(
        self,
        *,
        tables: Iterable[Table[Any]] = (),
        kinds: Iterable["Kind[Any]"] = (),
        forget_hooks: Iterable["ForgetHook"] = (),
        export_hooks: Iterable["ExportHook"] = (),
        commit_hooks: Iterable["CommitHook"] = (),
        keep_rules: Iterable[tuple["DocumentTable", "KeepRule"]] = (),
        schema_checks: Iterable[SchemaCheck] = (),
    ) -> None:
        """A table comes after those that its foreign keys name."""
        self.tables = (*_OWN_TABLES, *tables)
        self.kinds = {kind.name: kind for kind in kinds}
        self.forget_hooks = tuple(forget_hooks)
        self.export_hooks = tuple(export_hooks)
        self.commit_hooks = tuple(commit_hooks)
        self.keep_rules = dict(keep_rules)
        self.schema_checks = tuple(schema_checks)
        self.chained = [table for table in self.tables if isinstance(table, Chained)]
        self.derived = [table for table in self.tables if isinstance(table, Derived)]

    def derived_from(self, source: Chained[Any]) -> list[Derived[Any]]:
        return [table for table in self.derived if table.source is source]

    def without_derived(self) -> "Schema":
        """That of a copy which holds only what cannot be computed."""
        schema = copy(self)
        schema.tables = tuple(table for table in self.tables if table not in self.derived)
        schema.derived = []
        return schema

    def metadata(self) -> sa.MetaData:
        metadata = sa.MetaData()
        for table in (SERVICE, *(table.sql for table in self.tables)):
            table.to_metadata(metadata)
        return metadata
