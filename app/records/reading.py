"""Finding records, each checked against its digest, its ledger row and the records it rests on."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar, overload

import sqlalchemy as sa

from app.core.digest import sha256_hex
from app.core.errors import RecordNotFound, StorageInconsistency
from app.core.types import Model
from app.records.kind import Address, Found, Kind, M, bonds, kinds_of
from app.records.tables import RECORDS, WITHDRAWN, Record
from app.store import COMPANY, LIMIT, Company, Dialect, OneOf, Reader, Statement, Values, array_of
from app.store.ledger.rows import LEDGER, read_body

N = TypeVar("N", bound=Model)
P = TypeVar("P", bound=Model)
Q = TypeVar("Q", bound=Model)

_NOTHING: Mapping[bytes, Values] = {}
_NAMESPACE = RECORDS.columns.index("namespace")


def keys_named_in(bounds: sa.Select[Any]) -> sa.Select[Any]:
    """On PostgreSQL, where a round trip costs more than all the checks, the bound records' keys."""
    (bound,) = bounds.selected_columns
    bond = sa.func.unnest(sa.func.string_to_array(bound, sa.literal_column("' '")))
    in_hex = sa.func.split_part(bond, sa.literal_column("':'"), sa.literal_column("1"))
    (key,) = bounds.with_only_columns(in_hex.label("key")).subquery("named").c
    is_readable = key.regexp_match(sa.literal_column("'^([0-9a-f]{2})+$'"))
    return sa.select(sa.case((is_readable, sa.func.decode(key, sa.literal_column("'hex'")))))


def _with_ledger_rows(dialect: Dialect) -> sa.Select[Any]:
    wanted: sa.ColumnElement[bool] = OneOf(RECORDS.c.key, "keys")
    if dialect == "postgresql":
        asked = RECORDS.sql.alias("asked")
        bound_keys = keys_named_in(
            sa.select(asked.c.bound).where(
                asked.c.company_id == COMPANY, OneOf(asked.c.key, "keys")
            )
        )
        keys = sa.select(sa.func.unnest(sa.bindparam("keys", type_=array_of(RECORDS.c.key))))
        # One subquery for both: under row-level security, `array_cat` would rule out the index.
        wanted = RECORDS.c.key == sa.any_(
            sa.func.array(keys.union_all(bound_keys).scalar_subquery())
        )
    wrote_it = sa.and_(
        *(LEDGER.c[name] == RECORDS.c[name] for name in ("company_id", "chain", "seq"))
    )
    with_ledger = RECORDS.select().add_columns(LEDGER.c.hash, LEDGER.c.body)
    return with_ledger.outerjoin(LEDGER.sql, wrote_it).where(wanted)


_KEY = Statement(sa.select(RECORDS.c.key).where(RECORDS.has_key))
_BY_KEYS = Statement(RECORDS.select().where(OneOf(RECORDS.c.key, "keys")))
_STAMPS = Statement(
    sa.select(RECORDS.c.key, RECORDS.c.stamp).where(
        RECORDS.of_company, OneOf(RECORDS.c.key, "keys")
    )
)
_WITH_LEDGER_ROWS = Statement(_with_ledger_rows)
_KEYS_IN_RANGE = {
    column.name: Statement(
        sa.select(RECORDS.c.key, RECORDS.c.bound)
        .where(RECORDS.of_company, column > sa.bindparam("after"), column < sa.bindparam("before"))
        .order_by(column)
        .limit(LIMIT)
    )
    for column in (RECORDS.c.key, RECORDS.c.lookup)
}


@overload
async def find(reader: Reader, a: Address[M], /) -> tuple[Found[M] | None]: ...
@overload
async def find(
    reader: Reader, a: Address[M], b: Address[N], /
) -> tuple[Found[M] | None, Found[N] | None]: ...
@overload
async def find(
    reader: Reader, a: Address[M], b: Address[N], c: Address[P], /
) -> tuple[Found[M] | None, Found[N] | None, Found[P] | None]: ...
@overload
async def find(
    reader: Reader, a: Address[M], b: Address[N], c: Address[P], d: Address[Q], /
) -> tuple[Found[M] | None, Found[N] | None, Found[P] | None, Found[Q] | None]: ...
async def find(reader: Reader, /, *addresses: Address[Any]) -> tuple[Found[Any] | None, ...]:
    """The record at each address, or None. Asking for several at once saves round trips."""
    return tuple(await find_all(reader, addresses))


async def find_all(reader: Reader, addresses: Sequence[Address[M]]) -> list[Found[M] | None]:
    found = await read_closure(reader, [address.key for address in addresses])
    return [found.get(address.key) for address in addresses]


async def require(reader: Reader, address: Address[M], field: str) -> Found[M]:
    """The record that a request's `field` names, or 404."""
    (found,) = await find(reader, address)
    return present(found, address.kind, field)


async def read(company: Company, address: Address[M], field: str) -> M:
    """As `require`, for a request that reads nothing else."""
    async with company.read(keyed=True) as reader:
        return (await require(reader, address, field)).value


def present(found: Found[M] | None, kind: Kind[M], field: str) -> Found[M]:
    """For agents, to whom a record that was redacted or withdrawn is as good as gone."""
    found = stored(found, kind, field)
    if found.record.is_blanked or found.record.status == WITHDRAWN:
        fate = "redacted" if found.record.is_blanked else "withdrawn when a redaction changed it"
        raise RecordNotFound(f"{field}: the {kind.name} was {fate}, and is no longer served")
    return found


async def require_stored(reader: Reader, address: Address[M], field: str) -> Found[M]:
    (found,) = await find(reader, address)
    return stored(found, address.kind, field)


def stored(found: Found[M] | None, kind: Kind[M], field: str) -> Found[M]:
    """As `present`, for administrators, who are shown whatever is left."""
    if found is None:
        raise not_found(kind, field)
    return found


def not_found(kind: Kind[Any], field: str) -> RecordNotFound:
    place = "scope" if kind.scoped else "company"
    return RecordNotFound(f"{field}: there is no such {kind.name} in this {place}")


async def exists(reader: Reader, address: Address[Any]) -> bool:
    """Whether a record lies there, verified or not."""
    return bool(await reader.fetch(_KEY, **RECORDS.key_params(address.key)))


async def stamps_by_key(reader: Reader, keys: Iterable[bytes]) -> dict[bytes, bytes]:
    """Of those resources that exist. Unchecked, so that a damaged one keeps its history."""
    return {key: stamp for key, stamp in await reader.fetch(_STAMPS, keys=list(keys)) if stamp}


async def read_closure(reader: Reader, keys: Iterable[bytes]) -> dict[bytes, Found[Any]]:
    """These records and all that they rest on, fully verified. Absent ones are left out."""
    found: dict[bytes, Found[Any]] = {}
    related: dict[bytes, list[bytes]] = {}
    asked: set[bytes] = set()
    wanted = set(keys)
    while wanted:
        asked |= wanted
        rows = await reader.fetch(_WITH_LEDGER_ROWS, keys=list(wanted))
        wanted = set()
        for row in rows:
            record = RECORDS.load_intact(reader.company_id, row[:-2])
            _require_ledger_row(record, *row[-2:])
            found[record.key] = each = _with_kind(reader, record)
            related[record.key] = related_keys(each)
            wanted.update(related[record.key], (key for key, _ in bonds(record.bound)))
        wanted -= asked | found.keys()

    def hash_of(key: bytes) -> str | None:
        return found[key].record.first_body_hash if key in found else None

    for key, each in found.items():
        _require_bonds(each.record.bound, hash_of)
        if not found.keys() >= set(related[key]):
            raise _inconsistent("a record that it relates to is missing")
        if each.kind.agrees and not each.kind.agrees(each, [found[k] for k in related[key]]):
            raise _inconsistent("it disagrees with a record that it relates to")
    return found


def related_keys(found: Found[Any]) -> list[bytes]:
    return [address.key for address in found.kind.related(found)] if found.kind.related else []


async def read_listed(
    reader: Reader, listed: Mapping[bytes, str], at_hand: Mapping[bytes, Values] = _NOTHING
) -> list[Record]:
    """Records for a list, given each one's key and `bound`: verified, in at most one statement.

    `at_hand` are stored rows that this view has given already.
    """
    if not listed:
        return []
    distinct_bounds = set(listed.values())
    try:
        bound_keys = {key for bound in distinct_bounds for key, _ in bonds(bound)}
    except (ValueError, TypeError, AttributeError):
        raise _inconsistent("its bonds are unreadable") from None
    rows, company_id = at_hand, reader.company_id
    if missing := bound_keys.union(listed).difference(rows):
        rows = {**rows, **{row[0]: row for row in await reader.fetch(_BY_KEYS, keys=list(missing))}}
    hashes = {key: _bound_hash(company_id, rows[key]) for key in bound_keys & rows.keys()}
    for bound in distinct_bounds:
        _require_bonds(bound, hashes.get)
    if not rows.keys() >= listed.keys():
        raise _inconsistent("it cannot be found by its key")
    return [RECORDS.load_intact(company_id, rows[key]) for key in listed]


def _bound_hash(company_id: str, stored: Values) -> str:
    """Most records rest on the same few policies and contexts, which lie in nobody's space."""
    check = _remembered_hash if stored[_NAMESPACE] is None else _checked_hash
    return check(company_id, tuple(stored))


def _checked_hash(company_id: str, stored: Values) -> str:
    return RECORDS.load_intact(company_id, stored).first_body_hash


# By the whole stored row, so only one that is equal in every byte skips the check.
_remembered_hash = lru_cache(maxsize=128)(_checked_hash)


async def in_order(
    reader: Reader, kind: Kind[M], prefix: bytes, *, after: bytes = b"", limit: int
) -> list[Found[M]]:
    """Records whose key begins with `prefix`, by id, from the id `after`. Verified as in a list."""
    return await _in_range(reader, "key", kind, prefix, after, limit)


async def looked_up(
    reader: Reader, kind: Kind[M], prefix: bytes, *, after: bytes = b"", limit: int
) -> list[Found[M]]:
    """As `in_order`, by their second key: `prefix` is a key's, and may go on into a `lookup`."""
    return await _in_range(reader, "lookup", kind, prefix, after, limit)


def end_of(prefix: bytes) -> bytes:
    """The least value above all that begin with the prefix."""
    kept = prefix.rstrip(b"\xff")
    return kept[:-1] + bytes([kept[-1] + 1])


async def _in_range(
    reader: Reader, column: str, kind: Kind[M], prefix: bytes, after: bytes, limit: int
) -> list[Found[M]]:
    rows = await reader.fetch(
        _KEYS_IN_RANGE[column], after=prefix + after, before=end_of(prefix), limit=limit
    )
    records = await read_listed(reader, {row[0]: row[1] for row in rows})
    return [Found(kind, record, reader.company_id) for record in records]


def _with_kind(reader: Reader, record: Record) -> Found[Any]:
    kinds = kinds_of(reader.schema)
    if record.kind not in kinds:
        raise _inconsistent("its kind is unknown")
    return Found(kinds[record.kind], record, reader.company_id)


def _require_ledger_row(record: Record, row_hash: object, body: object) -> None:
    intact = isinstance(body, bytes) and sha256_hex(body) == row_hash and read_body(body)
    if not intact or [RECORDS.name, record.anchor.digest] not in intact.wrote:
        raise _inconsistent("the ledger does not account for it")


def _require_bonds(bound: str, hash_of: Callable[[bytes], str | None]) -> None:
    for key, body_hash in bonds(bound):
        if hash_of(key) != body_hash:
            raise _inconsistent("a record that it is bound to is missing or was replaced")


def _inconsistent(reason: str) -> StorageInconsistency:
    return StorageInconsistency(f"a stored record fails verification: {reason}")
