"""All that the store is told about what lies above it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from app.store.chains import Learner
from app.store.tables.declarations import Chained, Derived, Edit, Feed, Table
from app.store.tables.own import SERVICE

D = TypeVar("D")


class Schema:
    def __init__(
        self,
        tables: Iterable[Table[Any]],
        declarations: Iterable[object],
        learning: Mapping[Chained[Any], Callable[[Edit], Learner | None]],
        needs_room: Mapping[Chained[Any], Callable[[Any], bool]],
    ) -> None:
        """A table comes after those that it refers to. `learning` says whom an edit teaches."""
        self.tables = tuple(tables)
        self.chained = [table for table in self.tables if isinstance(table, Chained)]
        self.derived = [table for table in self.tables if isinstance(table, Derived)]
        self.declarations = tuple(declarations)
        self._declared: dict[type, list[Any]] = {}
        self.learning = learning
        self.needs_room = needs_room
        feeds = (*(table.feed for table in self.derived), *self.declared(Feed))
        self.feeds = [feed for feed in feeds if feed and feed.tables[0] in self.derived]

    def declared(self, sort: type[D]) -> Sequence[D]:
        """Each layer asks for the declarations that it defines, so the schema need know none."""
        if sort not in self._declared:
            self._declared[sort] = [each for each in self.declarations if isinstance(each, sort)]
        return self._declared[sort]

    def feeds_from(self, source: Table[Any]) -> list[Feed]:
        return [feed for feed in self.feeds if feed.source is source]

    def without_derived(self) -> "Schema":
        """That of a copy which holds only what cannot be computed."""
        stored = (table for table in self.tables if table not in self.derived)
        return Schema(stored, self.declarations, self.learning, self.needs_room)

    def metadata(self) -> sa.MetaData:
        metadata = sa.MetaData()
        for table in (SERVICE, *(table.sql for table in self.tables)):
            table.to_metadata(metadata)
        return metadata
