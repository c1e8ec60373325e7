"""SQLAlchemy Core statements, compiled once for each database."""

import re
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, Literal, NamedTuple

from sqlalchemy import (
    BigInteger,
    ColumnElement,
    LargeBinary,
    Table,
    Text,
    any_,
    bindparam,
    func,
    select,
)
from sqlalchemy.dialects.postgresql import ARRAY, Insert, insert
from sqlalchemy.dialects.postgresql.asyncpg import PGDialect_asyncpg
from sqlalchemy.dialects.sqlite.pysqlite import SQLiteDialect_pysqlite
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql import ClauseElement
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.sql.functions import FunctionElement
from sqlalchemy.types import TypeEngine

Dialect = Literal["postgresql", "sqlite"]
Params = Mapping[str, object]
Values = Sequence[Any]

# Text compares bytewise on both databases, whatever the server's locale.
TEXT = Text().with_variant(Text(collation="C"), "postgresql")
BYTES = LargeBinary()
INTEGER = BigInteger()

# Filled in by the transaction, so that no caller can name another company.
COMPANY = bindparam("company", type_=Text())
LIMIT = bindparam("limit", type_=INTEGER)

_COMPILERS = {
    "postgresql": PGDialect_asyncpg(),  # type: ignore[no-untyped-call]
    "sqlite": SQLiteDialect_pysqlite(),
}


class Compiled(NamedTuple):
    sql: str
    names: tuple[str, ...]
    constants: dict[str, object]
    erases: bool
    """Whether it may delete or overwrite what someone stored."""

    def arguments(self, company_id: str | None, params: Params) -> list[Any]:
        values = {**self.constants, **params, "company": company_id}
        return [values[name] for name in self.names]


class Statement:
    """One statement with named parameters. Build it once, at import.

    Values reach the driver as they are: only str, bytes, int, float, bool, None and lists of them.
    """

    def __init__(
        self,
        clause: ClauseElement | Callable[[Dialect], ClauseElement],
        *,
        from_arrays: "Statement | None" = None,
        bookkeeping: bool = False,
    ) -> None:
        """What a `bookkeeping` update overwrites is nobody's data, and may stay on the disk."""
        self.clause = clause
        self._bookkeeping = bookkeeping
        self._compiled: dict[Dialect, Compiled] = {}
        # PostgreSQL's form that takes many rows as one array per parameter.
        self.from_arrays = from_arrays

    def compiled(self, dialect: Dialect) -> Compiled:
        if dialect not in self._compiled:
            self._compiled[dialect] = self._compile(dialect)
        return self._compiled[dialect]

    @cached_property
    def with_company_hidden(self) -> Compiled:
        """For PostgreSQL, in a form whose plan does not depend on which company asks.

        The planner takes a company that came after the last ANALYZE to have no rows, and so any
        index to be as good as another. It cannot see into a subquery.
        """
        compiled = self.compiled("postgresql")
        if "company" not in compiled.names:
            return compiled
        placeholder = rf"\${compiled.names.index('company') + 1}\b"
        return compiled._replace(sql=re.sub(placeholder, r"(SELECT \g<0>::TEXT)", compiled.sql))

    def _compile(self, dialect: Dialect) -> Compiled:
        clause = self.clause if isinstance(self.clause, ClauseElement) else self.clause(dialect)
        compiler = clause.compile(dialect=_COMPILERS[dialect])
        assert isinstance(compiler, SQLCompiler)
        constants = {
            name: bind.value for bind, name in compiler.bind_names.items() if not bind.required
        }
        erases = not (compiler.isinsert or self._bookkeeping)
        return Compiled(str(compiler), tuple(compiler.positiontup or ()), constants, erases)


Query = tuple[Statement, Params]


class Step(NamedTuple):
    """A statement that changes rows, to be run once for each set of parameters."""

    statement: Statement
    rows: Sequence[Params]


def array_of(column: ColumnElement[Any]) -> TypeEngine[Any]:
    return ARRAY(Text() if isinstance(column.type, Text) else column.type)


def insert_from_arrays(table: Table) -> Insert:
    """PostgreSQL's insert of whole rows, given one array for each column after `company_id`."""
    arrays = (bindparam(column.name, type_=array_of(column)) for column in list(table.c)[1:])
    return insert(table).from_select(table.c.keys(), select(COMPANY, *map(func.unnest, arrays)))


class OneOf(ColumnElement[bool]):
    """The column equals an item of the list that is passed as the parameter `name`."""

    inherit_cache = False

    def __init__(self, column: ColumnElement[Any], name: str) -> None:
        self.column = column
        self.name = name


@compiles(OneOf, "postgresql")
def _one_of_array(element: OneOf, compiler: SQLCompiler, **options: Any) -> str:
    items = bindparam(element.name, type_=array_of(element.column))
    return compiler.process(element.column == any_(items), **options)


@compiles(OneOf)
def _one_of_list(element: OneOf, compiler: SQLCompiler, **options: Any) -> str:
    # The SQLite connection repeats the placeholder for each item.
    column = compiler.process(element.column, **options)
    return f"{column} IN ({compiler.process(bindparam(element.name), **options)})"


class Joined(FunctionElement[bytes]):
    """The bytes of a column in all rows as one value, which is much quicker to fetch than rows."""

    inherit_cache = False
    type = BYTES


@compiles(Joined, "postgresql")
def _joined_bytes(element: Joined, compiler: SQLCompiler, **options: Any) -> str:
    return f"string_agg({compiler.process(element.clauses, **options)}, ''::bytea)"


@compiles(Joined)
def _joined_blobs(element: Joined, compiler: SQLCompiler, **options: Any) -> str:
    return f"CAST(group_concat({compiler.process(element.clauses, **options)}, '') AS BLOB)"
