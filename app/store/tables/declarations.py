"""The three sorts of table. Writing, forgetting and verifying work from these declarations alone.

A table's columns are the fields of its row type, a NamedTuple, after `company_id`.
"""

import hashlib
import secrets
from collections.abc import Callable, Iterable, Iterator, Sequence
from types import NoneType
from typing import Any, Generic, NamedTuple, TypeVar, get_args, get_type_hints

import orjson
import sqlalchemy as sa
from sqlalchemy.dialects import postgresql, sqlite
from sqlalchemy.schema import SchemaItem

from app.core.errors import StorageInconsistency
from app.core.marks import Ref, RefBytes
from app.store.database.keyed import for_each_key
from app.store.database.statement import (
    BYTES,
    COMPANY,
    INTEGER,
    TEXT,
    Dialect,
    Statement,
    Step,
    Values,
    insert_from_arrays,
)

_COLUMN_TYPES: dict[type, Any] = {str: TEXT, bytes: BYTES, int: INTEGER, bool: sa.Boolean()}
MOST_DERIVED_AT_ONCE = 10_000

_DAMAGE = (TypeError, ValueError, AttributeError, LookupError)


class Anchor(NamedTuple):
    """What the write path adds to a chained row: where it was last written, and its digest."""

    chain: RefBytes
    seq: int
    salt: Ref
    digest: Ref


UNANCHORED = Anchor(b"", 0, "", "")


R = TypeVar("R", bound=NamedTuple)
S = TypeVar("S", bound=NamedTuple)


def index(name: str, *columns: str, where: str | None = None, unique: bool = False) -> sa.Index:
    """An index within each company, of the rows for which the SQL condition `where` holds."""
    condition = sa.text(where) if where else None
    return sa.Index(
        name,
        "company_id",
        *columns,
        unique=unique,
        postgresql_where=condition,
        sqlite_where=condition,
    )


class Table(Generic[R]):
    """What all sorts share. Declare a table as one of the subclasses."""

    def __init__(
        self,
        name: str,
        row_type: type[R],
        *extras: SchemaItem,
        key: Sequence[str],
        isolated: bool = True,
        compact: bool = False,
        batch: int = 2000,
        in_images: bool = True,
    ) -> None:
        """
        `key` is the primary key after `company_id`. A table that is read before the company is
        known is not `isolated`: it has no row-level security and is never distributed. SQLite
        keeps the small rows of a `compact` table in its primary key. `batch` is how many rows a
        stream may hold at once. A table that is not `in_images` is rebuilt or empty after a load.
        """
        self.name = name
        self.row_type = row_type
        self.key = tuple(key)
        self.isolated = isolated
        self.batch = batch
        self.in_images = in_images
        columns = list(_columns_of(row_type))
        self.columns = tuple(column.name for column in columns)
        self.sql = sa.Table(
            name,
            sa.MetaData(),
            sa.Column("company_id", TEXT, nullable=False),
            *columns,
            sa.PrimaryKeyConstraint("company_id", *key, name=f"{name}_key"),
            *extras,
            sqlite_with_rowid=not compact,
        )
        self.c = self.sql.c
        self.of_company = self.c.company_id == COMPANY
        self.has_key = sa.and_(
            self.of_company, *(self.c[part] == sa.bindparam(f"key_{part}") for part in key)
        )
        self.all_rows = Statement(self.select())
        self.row_count = Statement(sa.select(sa.func.count()).where(self.of_company))
        self.one_row = Statement(self.select().where(self.has_key))
        self._insert = self.inserting(lambda insert: insert)
        self._insert_new = self.inserting(lambda insert: insert.on_conflict_do_nothing())
        self._delete = Statement(sa.delete(self.sql).where(self.has_key))

    def select(self) -> sa.Select[Any]:
        """The company's rows, in the form that `load` takes."""
        return sa.select(*(self.c[name] for name in self.columns)).where(self.of_company)

    def load(self, values: Values) -> R:
        return self.row_type._make(values)

    def values(self, row: R) -> Values:
        return row

    def params(self, row: R) -> dict[str, object]:
        return dict(zip(self.columns, self.values(row), strict=True))

    def key_params(self, *key: object) -> dict[str, object]:
        return {f"key_{part}": value for part, value in zip(self.key, key, strict=True)}

    def key_of(self, row: R) -> tuple[object, ...]:
        return tuple(getattr(row, part) for part in self.key)

    def inserts(self, rows: Iterable[R], *, if_absent: bool = False) -> Step:
        statement = self._insert_new if if_absent else self._insert
        return Step(statement, [self.params(row) for row in rows])

    def deletes(self, rows: Iterable[R]) -> Step:
        return Step(self._delete, [self.key_params(*self.key_of(row)) for row in rows])

    def inserting(self, finish: Callable[[Any], sa.Insert]) -> Statement:
        """An insert of whole rows, to which `finish` may add what to do on a conflict."""

        def one_row(dialect: Dialect) -> sa.Insert:
            insert = postgresql.insert if dialect == "postgresql" else sqlite.insert
            values = _placeholders(self.columns)
            return finish(insert(self.sql).values(company_id=COMPANY, **values))

        from_arrays = Statement(lambda _: finish(insert_from_arrays(self.sql)))
        return Statement(one_row, from_arrays=from_arrays)


class Operational(Table[R]):
    """A table outside the chains. If it has a `chain` column, a row is erased with that chain."""


class Edit(NamedTuple):
    """A change to one chained row, for `Write.append`."""

    table: "Chained[Any]"
    old: Any
    new: Any


class Chained(Table[S]):
    """A table whose rows the ledger commits to. A row belongs to whoever owns its chain.

    The row type ends with `anchor: Anchor = UNANCHORED`. Its fields and their order are the list of
    columns that the digest covers, so they never change: what is new goes in the body, or in
    a table beside it.
    """

    def __init__(
        self,
        name: str,
        row_type: type[S],
        *extras: SchemaItem,
        key: Sequence[str],
        isolated: bool = True,
        batch: int = 200,
        personal: bool = True,
    ) -> None:
        """Rows of a `personal` table may lie on a person's chain."""
        if personal:
            # With the key, so that an export can page through a chain's rows.
            within_chain = (part for part in key if part != "chain")
            extras = (*extras, index(f"{name}_by_chain", "chain", *within_chain))
        super().__init__(name, row_type, *extras, key=key, isolated=isolated, batch=batch)
        self.personal = personal
        self.format = f"{name}.v1"
        self._ends_with_body = self.columns[-5] == "body"
        unchanged = sa.and_(self.has_key, self.c.digest == sa.bindparam("old_digest"))
        assignments = _placeholders(name for name in self.columns if name not in self.key)
        self._update = Statement(sa.update(self.sql).where(unchanged).values(assignments))

    def insert(self, row: S) -> Edit:
        return Edit(self, None, row)

    def replace(self, old: S, new: S) -> Edit:
        return Edit(self, old, new)

    def delete(self, row: S) -> Edit:
        return Edit(self, row, None)

    def load(self, values: Values) -> S:
        # Not `_make`, which takes twice as long, and a page loads dozens.
        return tuple.__new__(self.row_type, (*values[:-4], tuple.__new__(Anchor, values[-4:])))

    def values(self, row: S) -> Values:
        return (*row[:-1], *row[-1])

    def steps(self, edits: Sequence[Edit]) -> list[Step]:
        """For anchored edits. A row that is in the way, or has moved on, is left as it is."""
        updates = [
            {
                "old_digest": old.anchor.digest,
                **self.key_params(*self.key_of(old)),
                **self.params(new),
            }
            for _, old, new in edits
            if old and new
        ]
        steps = [
            self.deletes(old for _, old, new in edits if not new),
            Step(self._update, updates),
            self.inserts((new for _, old, new in edits if not old), if_absent=True),
        ]
        return [step for step in steps if step.rows]

    def anchored(self, company_id: str, row: S, chain: bytes, seq: int) -> S:
        # A fresh salt, so that a digest left behind says nothing about what was erased.
        covered = (*row[:-1], chain, seq, secrets.token_hex(16))
        return self.load((*covered, self._digest(company_id, (*covered, ""))))

    def is_intact(self, company_id: str, values: Values) -> bool:
        try:
            return bool(self._digest(company_id, values) == values[-1])
        except TypeError:  # SQLite lets any column hold any type.
            return False

    def load_intact(self, company_id: str, values: Values) -> S:
        if not self.is_intact(company_id, values):
            raise StorageInconsistency(f"a row of `{self.name}` does not match its digest")
        return self.load(values)

    def _digest(self, company_id: str, values: Values) -> str:
        # JSON delimits itself, so a body can follow it as it is, without a costly encoding.
        columns, body = (values[:-5], values[-5]) if self._ends_with_body else (values[:-4], b"")
        header = orjson.dumps((self.format, company_id, columns, values[-4:-1]), default=bytes.hex)
        return hashlib.sha256(header + body).hexdigest()


class Feed:
    """How each row of a chained table gives rows of derived ones."""

    def __init__(
        self,
        source: Chained[S],
        tables: Sequence["Derived[Any]"],
        derive: Callable[[S], Sequence[Sequence[Values]]],
    ) -> None:
        """`derive` gives distinct rows for each of the `tables`, from the source row alone."""
        self.source: Chained[Any] = source
        self.tables = tables
        self.derive: Callable[[Any], Sequence[Sequence[Values]]] = derive

    def outdated(self, gone: Sequence[Any], new: Sequence[Any]) -> Step | None:
        """Erases what the background made of the source, as these rows go and come."""
        return None

    def derive_if_sound(self, row: Any) -> Sequence[Sequence[Values]]:
        try:
            return self.derive(row)
        except _DAMAGE:  # `verify` reports the row as changed, and its own as unaccounted for.
            return [() for _ in self.tables]

    def in_portions(
        self, rows: Sequence[Any]
    ) -> Iterator[tuple["Derived[Any]", Sequence[Any], Sequence[Sequence[Values]]]]:
        """A table, some of the rows, and what each gives it. One long text can give thousands."""
        derived, start, held = [], 0, 0
        for end, row in enumerate(rows, 1):
            derived.append(self.derive_if_sound(row))
            held += sum(map(len, derived[-1]))
            if held >= MOST_DERIVED_AT_ONCE or end == len(rows):
                for table, groups in zip(self.tables, zip(*derived, strict=True), strict=True):
                    yield table, rows[start:end], groups
                derived, start, held = [], end, 0


class Derived(Table[R]):
    """A table that the write path computes from chained ones, and that `verify` checks."""

    def __init__(
        self,
        name: str,
        row_type: type[R],
        *extras: SchemaItem,
        key: Sequence[str],
        source: Chained[S] | None = None,
        derive: Callable[[S], Iterable[R]] | None = None,
        per_chain: str | None = None,
        batch: int = 10_000,
    ) -> None:
        """
        A table without a `source` is filled by each `Feed` that names it. One that is kept
        `per_chain` holds in that column the chain of each row's source, and is erased by it.
        """
        super().__init__(
            name, row_type, *extras, key=key, compact=True, batch=batch, in_images=False
        )
        self.per_chain = per_chain
        self._delete = for_each_key(self.sql, lambda is_it: sa.delete(self.sql).where(is_it))
        self.feed = None
        if source and derive:
            self.feed = Feed(source, [self], lambda row: [list(derive(row))])


class Totals(Derived[R]):
    """A derived table of sums: the last column adds up over all source rows that give the key."""

    def __init__(
        self,
        name: str,
        row_type: type[R],
        *,
        source: Chained[S] | None = None,
        derive: Callable[[S], Iterable[R]] | None = None,
        per_chain: str | None = None,
    ) -> None:
        *key, total = get_type_hints(row_type)
        super().__init__(name, row_type, key=key, source=source, derive=derive, per_chain=per_chain)
        self._add = self.inserting(
            lambda insert: insert.on_conflict_do_update(
                index_elements=["company_id", *key],
                set_={total: self.c[total] + insert.excluded[total]},
            )
        )
        self._drop_zero = Statement(sa.delete(self.sql).where(self.has_key, self.c[total] == 0))
        amount = sa.column("change", INTEGER)
        self._use_up = for_each_key(
            self.sql,
            lambda is_it, change: sa.delete(self.sql).where(is_it, self.c[total] + change == 0),
            amount,
        )
        self._lower = for_each_key(
            self.sql,
            lambda is_it, change: (
                sa.update(self.sql)
                .where(is_it, self.c[total] + change != 0)
                .values({total: self.c[total] + change})
            ),
            amount,
        )

    def subtracts(self, rows: Iterable[R]) -> list[Step]:
        """Adds negative amounts to one chain's totals, and drops those that reach zero."""
        params = [{**self.key_params(*row[:-1]), "change": row[-1]} for row in rows]
        return [Step(self._use_up, params), Step(self._lower, params)]

    def adds(self, rows: Iterable[R]) -> Step:
        return Step(self._add, [self.params(row) for row in rows])

    def drops_zeros(self, keys: Iterable[Values]) -> Step:
        return Step(self._drop_zero, [self.key_params(*key) for key in keys])


def _placeholders(names: Iterable[str]) -> dict[str, sa.BindParameter[Any]]:
    return {name: sa.bindparam(name) for name in names}


def _columns_of(row_type: type) -> Iterable[sa.Column[Any]]:
    for name, annotation in get_type_hints(row_type).items():
        if annotation is Anchor:
            yield from _columns_of(Anchor)
            continue
        options = get_args(annotation) or (annotation,)
        # Whatever is not a plain type is a Literal of strings.
        column_type = _COLUMN_TYPES.get(options[0], TEXT)
        yield sa.Column(name, column_type, nullable=NoneType in options)
