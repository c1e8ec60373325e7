"""What a feature declares about a kind of record. The catalog knows nothing else of it."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, lru_cache
from typing import Any, Generic, NamedTuple, TypeVar

from app.core.digest import encode
from app.core.ids import time_ordered_id
from app.core.scope import Space, parse_space
from app.core.text import title_of
from app.core.types import Model
from app.records.tables import RECORDS, Record
from app.records.terms import terms_of, with_status
from app.store import Edit, Rewritten, Schema

M = TypeVar("M", bound=Model)


class Listing(NamedTuple):
    """What a record shows of itself in a list."""

    id: str
    title: str | None
    """The title's source, or None for the title of the first record that it is bound to."""
    recorded_at: int
    status: str = "registered"
    revision: int | None = None
    lookup: bytes | None = None
    """A second key within the record's space and parent, for `looked_up`."""
    people: Sequence[str] = ()
    """The subjects that a resource names: its author, reporter, evaluator or executor."""


@dataclass(frozen=True)
class Found(Generic[M]):
    """A stored record with its kind."""

    kind: "Kind[M]"
    record: Record
    company_id: str

    @cached_property
    def value(self) -> M:
        return self.kind.model.from_stored(self.record.body)

    @property
    def space(self) -> Space | None:
        text = self.record.namespace
        return None if text is None else parse_space(text, self.company_id)

    def revised(self, value: M, *, status: str | None = None, memo: bytes | None = None) -> Edit:
        """The record with a new value. Its id, title, time and bonds stay."""
        old, listing = self.record, self.kind.describe(value)
        status = status or listing.status
        prefix = old.key.removesuffix(old.id.encode())
        new = old._replace(
            status=status,
            revision=listing.revision,
            terms=old.terms and with_status(old.terms, old.kind, old.status, status),
            lookup=listing.lookup and prefix + listing.lookup,
            memo=old.memo if memo is None else memo,
            body=encode(value),
        )
        return RECORDS.replace(old, new)


@dataclass(frozen=True)
class Address(Generic[M]):
    """Where a record lies, if it exists."""

    kind: "Kind[M]"
    space: Space | None
    id: str
    parent_id: str | None = None

    @cached_property
    def prefix(self) -> bytes:
        return self.kind.prefix(self.space, self.parent_id)

    @cached_property
    def key(self) -> bytes:
        return self.prefix + self.id.encode()

    def created(
        self,
        value: M,
        *,
        bound_to: Sequence[Found[Any]] = (),
        memo: bytes | None = None,
        lookup: bytes | None = None,
    ) -> Edit:
        """A new record here, which verifies only as long as the records it is `bound_to` do.

        `lookup` is for an immutable record whose second key does not follow from its value.
        """
        kind, listing = self.kind, self.kind.describe(value)
        assert listing.id == self.id
        title = bound_to[0].record.title if listing.title is None else title_of(listing.title)
        lookup = lookup or listing.lookup
        is_resource = not kind.parents
        terms = terms_of(
            kind.name, listing.status, self.space, f"{title} {self.id}", listing.people
        )
        record = Record(
            key=self.key,
            kind=kind.name,
            namespace=self.space.text if self.space else None,
            id=self.id,
            title=title,
            status=listing.status,
            revision=listing.revision,
            recorded_at=listing.recorded_at,
            stamp=_stamp(listing.recorded_at) if is_resource else None,
            terms=terms if is_resource else None,
            lookup=lookup and self.prefix + lookup,
            bound=bound_column(bound_to),
            memo=memo,
            body=encode(value),
        )
        return RECORDS.insert(record)


@dataclass(frozen=True, kw_only=True, eq=False)
class Kind(Generic[M]):
    name: str
    model: type[M]
    """What a record's body holds."""
    describe: Callable[[M], Listing]
    scoped: bool = True
    learning: bool | Callable[[M], bool] = False
    """Whether creating this record is learning, which a freeze refuses."""
    parents: Sequence[str] = ()
    """For evidence, the kinds of resource that it can belong to."""
    related: Callable[[Found[M]], Sequence[Address[Any]]] | None = None
    """Records, beside those that it is bound to, which must exist and verify when it is read."""
    agrees: Callable[[Found[M], Sequence[Found[Any]]], bool] | None = None
    """What must hold between it and its `related` records, beyond what digests imply."""
    details: Callable[[Found[M], Sequence[Found[Any]]], Mapping[str, bytes]] | None = None
    """The members of what the catalog shows, as JSON, if that is more than the body."""
    details_model: type[Model] | None = None
    bindable: bool = False
    """Whether other records may be bound to it. Only a redaction changes such a record."""
    parent_id: Callable[[M], str] | None = None
    """For evidence that names its resource."""
    twin: str | None = None
    """The kind whose record of the same id and space repeats its content."""
    titled_by: str | None = None
    """The kind whose title it takes."""
    copies_from: Sequence[str] = ()
    """The kinds that it rests on and whose content it repeats."""
    redacted: Callable[[Found[M], Found[M], Rewritten], Record] | None = None
    """Given a record before and after a redaction, what to store if that has consequences."""

    def at(self, space: Space | None, id: str, *, of: str | None = None) -> Address[M]:
        """The address of a resource, or of a piece of evidence `of` one."""
        return Address(self, space, id, of)

    def prefix(self, space: Space | None = None, parent_id: str | None = None) -> bytes:
        """What the keys of all its records begin with, or of those in one space."""
        name = f"{self.name}/".encode()
        if space is None:
            return name
        place = space.text if parent_id is None else f"{space.text}\x00{parent_id}"
        return name + hashlib.sha256(place.encode()).digest()


@cache
def kinds_of(schema: Schema) -> Mapping[str, Kind[Any]]:
    return {kind.name: kind for kind in schema.declared(Kind)}


@lru_cache(maxsize=1024)
def bonds(bound: str) -> Sequence[tuple[bytes, str]]:
    """The key and the body's hash of each record that a `bound` column names."""
    pairs = (bond.split(":") for bond in bound.split())
    return [(bytes.fromhex(key), body_hash) for key, body_hash in pairs]


def bound_column(bound_to: Sequence[Found[Any]]) -> str:
    assert all(each.kind.bindable for each in bound_to), "a redaction would break this bond"
    return " ".join(f"{each.record.key.hex()}:{each.record.first_body_hash}" for each in bound_to)


def _stamp(recorded_at: int) -> bytes:
    # The record's own time decides, and the id's order breaks ties.
    return recorded_at.to_bytes(6) + time_ordered_id().bytes[4:]
