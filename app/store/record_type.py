"""A sort of record, declared once. All that a company can do to its data follows from this."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Generic, NamedTuple

import orjson
import sqlalchemy as sa

from app.store.chains import Chain, Learner, Person
from app.store.outcomes import Exported, Forgetting, Redacted, Rewritten
from app.store.tables.declarations import Chained, Edit, R, Table
from app.store.transaction import Reader
from app.store.write import Write

HoldOn = Callable[[R], Awaitable[str | None]]
"""Gives the id of a legal hold that covers a row."""


@dataclass(frozen=True, eq=False)
class Retention(Generic[R]):
    """Puts a type's rows under a company's rules, by their `owner` and `written_at`.

    That column should lead an index, and `owner` must read no binary column outside the key.
    """

    rule: str
    """The `type` of those rules. Several record types can share one."""
    _: KW_ONLY
    among: Sequence[sa.ColumnExpressionArgument[bool] | sa.TextClause] = ()
    """Conditions that leave other rows out."""
    is_due: Callable[[Reader, R, int], Awaitable[bool]] | None = None
    """Whether a row that was written before this cut-off may go, if that is not enough."""
    erase: Callable[[Write, Sequence[R], Redacted, HoldOn[R]], Awaitable[None]] | None = None
    """If not as a redaction does. The rows are free of holds; what goes along may not be."""
    counted_as: str | None = None

    @property
    def label(self) -> str:
        return self.counted_as or self.rule


class Place(NamedTuple):
    """Where a row lies."""

    table: Chained[Any]
    key: tuple[Any, ...]


Alter = Callable[["RecordType[Any]", Any], Any]
"""Gives a row of that type without what must go. It may be given one that needs no change."""


@dataclass(frozen=True, kw_only=True)
class Rewriting(Generic[R]):
    """What it takes, beyond the marks, to change content within rows. Most types need nothing."""

    holds: Callable[[R], object] | None = None
    """The model of a row's `body`, if that depends on the row."""
    mended: Callable[[R, R, Rewritten], R] = lambda old, new, _: new
    """Given a row and its altered form, the row to store: with all that follows from content."""
    kin: Callable[[Reader, Sequence[R]], Awaitable[Sequence[Place]]] | None = None
    """The rows that must agree with these. They are altered alike, in the same transaction."""
    copies: Callable[[Reader, R, R], AsyncIterator[tuple[Sequence[Place], Alter]]] | None = None
    """Given a row and its mended form, other rows that took from it, and how they must follow."""
    former: Callable[[Reader, Sequence[R]], AsyncIterator[tuple[Chained[Any], Any]]] | None = None
    """Earlier states of other rows, whose content only these still hold. An image may have one."""
    afterwards: Callable[[Write, Sequence[Place]], Awaitable[None]] | None = None
    """Sees to operational tables, once these rows are rewritten."""
    edition: Callable[[R, str], int] = lambda row, member: 0
    """Tells apart the contents that one member can have while `written_at` stays the same."""


@dataclass(frozen=True, eq=False)
class RecordType(Generic[R]):
    """Which of its strings are content is marked on their fields: see `app.core.marks`."""

    table: Chained[R]
    _: KW_ONLY
    owner: Callable[[R], Learner | None] = lambda _: None
    """A row's project, agent and user, or None if it is the company's."""
    also_about: Callable[[Reader, R], Awaitable[Iterable[Learner]]] | None = None
    """Others whose legal holds cover a row, as if it were their own. The row may be damaged."""
    ref: str | None = None
    """The column that names a row to outsiders: opaque, unique, and leading an index."""
    written_at: str | None = None
    """The column of the time when a row was last written."""
    refers_to: Sequence[Table[Any]] = ()
    """The tables whose rows its own name, beside its foreign keys. A forget reaches it first."""
    learning: Callable[[R | None, R], bool] | None = None
    """Whether going from one row, or none, to another is learning, which a freeze refuses."""
    needs_room: Callable[[R], bool] | None = None
    """Whether a new row is refused to a company at its quota. None lets all through."""
    erase: Callable[[Write, Sequence[R], Redacted], Awaitable[None]] | None = None
    """How a redaction blanks, rewrites or deletes rows, which may be damaged. None deletes them."""
    rewriting: Rewriting[R] = Rewriting()
    found_as: Callable[[R], Mapping[str, object]] | None = None
    """What a find gives as a row's `ref`, by which other routes take it. By default, its key."""
    faults: Callable[[Reader, Sequence[R]], AsyncIterator[tuple[R, str]]] | None = None
    """For `verify`: those of these intact rows that disagree with others, each with how."""
    retention: Sequence[Retention[R]] = ()
    """The rules under which its rows go when they are old."""
    forget_elsewhere: Callable[[Write, Forgetting], Awaitable[None]] | None = None
    """Changes or reports the rows about a person on chains that are not theirs, before those go."""
    export_elsewhere: (
        Callable[[Reader, Person, Sequence[Chain]], AsyncIterator[Exported]] | None
    ) = None
    """Gives those rows, told the person's chains. Each statement runs in a view of its own."""
    exported: Callable[[R], object] = lambda row: orjson.Fragment(row[-2])
    """A row in its owner's export, as a model or a JSON value. By default, its `body`."""
    labels: Sequence[str] = ()
    """What receipts and exports count its rows under, if not under the table's name."""
    label: Callable[[R], str] | None = None
    """Chooses among several `labels`."""

    @property
    def counted_as(self) -> Sequence[str]:
        return self.labels or [self.table.name]

    def label_of(self, row: R) -> str:
        return self.label(row) if self.label else self.counted_as[0]

    def taught_by(self, edit: Edit) -> Learner | None:
        learns = self.learning and edit.new and self.learning(edit.old, edit.new)
        return self.owner(edit.new) if learns else None
