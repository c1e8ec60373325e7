"""What follows when a redaction changes a record's content."""

from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from typing import Any

import sqlalchemy as sa

from app.core.marks import AnyContent
from app.core.scope import space_of
from app.core.sought import MASK
from app.core.text import title_of
from app.records.kind import Found, Kind, bonds
from app.records.reading import end_of, related_keys
from app.records.tables import BLANKED, RECORDS, REWRITTEN, Record
from app.records.terms import terms_of
from app.store import (
    TEXT,
    Alter,
    Place,
    Reader,
    RecordType,
    Retained,
    Rewriting,
    Rewritten,
    Schema,
    Statement,
)
from app.store.erasure.strings import blanked, content_of

_DIGESTS = Retained(
    "digests",
    "These resources and their evidence keep the unsalted digests of what they held, since other "
    "records and their writers rely on those. Whoever can guess all of the old content can check "
    "that guess.",
)

_IN_RANGE = sa.and_(
    RECORDS.of_company,
    RECORDS.c.key >= sa.bindparam("first"),
    RECORDS.c.key < sa.bindparam("before"),
)
_IS_BOUND = (
    sa.func.replace(RECORDS.c.bound, sa.bindparam("bond", type_=TEXT), "") != RECORDS.c.bound
)
_KEYS = sa.select(RECORDS.c.key).where(_IN_RANGE)
_KEYS_IN_RANGE = Statement(_KEYS)
_TITLED = Statement(_KEYS.where(_IS_BOUND, RECORDS.c.title == sa.bindparam("title")))
_MAY_REST_ON = RECORDS.select().where(_IN_RANGE, sa.or_(_IS_BOUND, RECORDS.c.bound == ""))
_MAY_REST_ON_ANYWHERE = Statement(_MAY_REST_ON)
_MAY_REST_ON_IN_CHAIN = Statement(_MAY_REST_ON.where(RECORDS.c.chain == sa.bindparam("chain")))


async def places_under(reader: Reader, prefix: bytes) -> list[Place]:
    rows = await reader.fetch(_KEYS_IN_RANGE, first=prefix, before=end_of(prefix))
    return [place_of(key) for (key,) in rows]


def place_of(key: bytes) -> Place:
    return Place(RECORDS, (key,))


@cache
def records_type(schema: Schema) -> RecordType[Record]:
    return next(each for each in schema.declared(RecordType) if each.table is RECORDS)


class RecordRewriting:
    def __init__(self, kinds: Mapping[str, Kind[Any]]) -> None:
        self._kinds = kinds

    @property
    def rules(self) -> Rewriting[Record]:
        return Rewriting(holds=self._model, mended=self._mended, kin=self._kin, copies=self._copies)

    def found_as(self, record: Record) -> dict[str, object]:
        """A resource as the catalog selects it, or evidence with the resource that it is of."""
        space = space_of(record.namespace) if record.namespace else None
        place = {"scope": space and space.scope, "private_subject_id": space and space.owner}
        kind = self._kinds.get(record.kind)
        if kind is None or not kind.parents:
            return {"kind": record.kind, "id": record.id, **place}
        resource = None
        if kind.parent_id:
            with suppress(ValueError):  # It is damaged.
                parent_id = kind.parent_id(self._found(record).value)
                resource = {"kind": kind.parents[0], "id": parent_id, **place}
        return {"resource": resource, "kind": record.kind, "id": record.id}

    def _model(self, record: Record) -> object:
        return self._kinds[record.kind].model if record.kind in self._kinds else AnyContent

    def _found(self, record: Record) -> Found[Any]:
        company_id = space_of(record.namespace).company_id if record.namespace else ""
        return Found(self._kinds[record.kind], record, company_id)

    def _mended(self, old: Record, new: Record, outcome: Rewritten) -> Record:
        found = self._found(new)
        kind, listing = found.kind, found.kind.describe(found.value)
        if listing.title is not None:
            new = new._replace(title=title_of(listing.title))
        elif new.is_blanked:
            new = new._replace(title=MASK)
        if not kind.parents:
            text = f"{new.title} {new.id}"
            terms = terms_of(kind.name, new.status, found.space, text, listing.people)
            new = new._replace(terms=terms)
        if new.body != old.body:
            outcome.note(_DIGESTS, kind.parent_id(found.value) if kind.parent_id else new.id)
        if kind.bindable:
            state = BLANKED if new.is_blanked else REWRITTEN
            new = new._replace(memo=state + old.first_body_hash.encode())
        if kind.redacted:
            new = kind.redacted(self._found(old), self._found(new), outcome)
        # Agents look for work and for procedures by a resource's second key.
        return new._replace(lookup=None) if new.is_blanked and not kind.parents else new

    async def _kin(self, reader: Reader, records: Sequence[Record]) -> list[Place]:
        """Twins, and a resource with the evidence that `agrees` with it."""
        keys: dict[bytes, None] = {}
        prefixes: dict[bytes, None] = {}
        for found in map(self._found, records):
            kind, space, id = found.kind, found.space, found.record.id
            if kind.twin:
                keys[self._kinds[kind.twin].at(space, id).key] = None
            if kind.parent_id and kind.agrees:
                id = kind.parent_id(found.value)
                kind = self._kinds[kind.parents[0]]
                keys[kind.at(space, id).key] = None
            for each in self._kinds.values():
                if each.agrees and kind.name in each.parents:
                    prefixes[each.prefix(space, id)] = None
        places = list(map(place_of, keys))
        for prefix in prefixes:
            places += await places_under(reader, prefix)
        return places

    async def _copies(
        self, reader: Reader, old: Record, new: Record
    ) -> AsyncIterator[tuple[Sequence[Place], Alter]]:
        """A search finds copies of a text by itself, but not in a title that cuts it short."""
        for kind in self._kinds.values():
            first = kind.prefix()
            asked = {"first": first, "before": end_of(first), "bond": f"{old.key.hex()}:"}
            if kind.titled_by == old.kind and new.title != old.title:
                rows = await reader.fetch(_TITLED, **asked, title=old.title)
                yield [place_of(key) for (key,) in rows], _retitling(old, new)
            if old.kind in kind.copies_from and new.is_blanked and not old.is_blanked:
                alter = _without_content_of(reader, old)
                async for found in self._resting_on(reader, old, asked):
                    if alter(records_type(reader.schema), found.record) != found.record:
                        # Its evidence first, which only a record that has yet to follow brings.
                        yield await self._with_evidence(reader, found), alter

    async def _resting_on(
        self, reader: Reader, source: Record, asked: Mapping[str, object]
    ) -> AsyncIterator[Found[Any]]:
        statement = _MAY_REST_ON_IN_CHAIN if source.namespace else _MAY_REST_ON_ANYWHERE
        async for record in reader.intact(RECORDS, statement, **asked, chain=source.anchor.chain):
            found = self._found(record)
            if source.key in (*dict(bonds(record.bound)), *related_keys(found)):
                yield found

    async def _with_evidence(self, reader: Reader, found: Found[Any]) -> list[Place]:
        places = []
        for kind in self._kinds.values():
            if found.kind.name in kind.parents:
                places += await places_under(reader, kind.prefix(found.space, found.record.id))
        return [*places, place_of(found.record.key)]


def _retitling(old: Record, new: Record) -> Alter:
    def alter(_: RecordType[Record], record: Record) -> Record:
        is_copy = record.stamp is not None and record.title == old.title
        return record._replace(title=new.title) if is_copy else record

    return alter


def _without_content_of(reader: Reader, source: Record) -> Alter:
    content = content_of(records_type(reader.schema), source)
    return lambda record_type, record: blanked(record_type, record, only=content)
