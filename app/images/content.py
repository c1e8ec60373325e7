"""An image's lines: a header, batches of rows by column, and the counts."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain
from types import NoneType
from typing import Annotated, Any, NamedTuple

import orjson
from pydantic import BaseModel, ConfigDict, Field, ValidationError

from app.core.errors import StorageInconsistency
from app.core.types import Name
from app.images.container import MAX_LINE_BYTES, BadImage, damaged
from app.store import Columns, Schema, Table, Values
from app.store.tables.own import COMPANIES

SIGNING_PURPOSE = "images"

_USUAL_LINE_BYTES = 2**20
_MAX_BATCH_ROWS = 2000
# Given so much at once, the database works on one part while the driver encodes the next.
_JOINED_BYTES = 2 * 2**20
_INTEGERS = range(-(2**63), 2**63)
_Count = Annotated[int, Field(ge=0, lt=2**63)]


class _Line(BaseModel):
    model_config = ConfigDict(strict=True, frozen=True, extra="forbid")


class Moment(_Line):
    """Where a company stood. While this stays the same, a new image would hold nothing new."""

    wrapped_key: Annotated[str, Field(pattern="^([0-9a-f]{2})+$", max_length=1024)]
    origin: str | None
    ledger_rows: _Count
    """All that were ever appended, erased ones included."""
    erasures: _Count
    """Tombstones and redacted ids. An image with fewer holds something that is now erased."""


class Header(_Line):
    release: str
    company_id: Name
    company_created_at_millis: _Count
    dumped_at_millis: _Count
    moment: Moment
    tables: dict[str, list[str]]
    """Each table's columns, in the order in which its batches hold them."""


class Counts(_Line):
    counts: dict[str, _Count]


class Batch(NamedTuple):
    table: Table[Any]
    columns: Columns


def imaged_tables(schema: Schema) -> list[Table[Any]]:
    """The company's own row is in the header."""
    return [table for table in schema.tables if table.in_images and table is not COMPANIES]


def batch_lines(table: Table[Any], rows: Sequence[Values]) -> Iterator[bytes]:
    try:
        columns = list(map(_encode_column, zip(*rows, strict=True), _types_of(table)))
    except TypeError:
        raise StorageInconsistency(
            f"a row of `{table.name}` holds a value of the wrong type; run `verify`"
        ) from None
    line = orjson.dumps({"table": table.name, "columns": columns})
    parts = max(-(-len(line) // _USUAL_LINE_BYTES), -(-len(rows) // _MAX_BATCH_ROWS))
    if parts > 1 and len(rows) > 1:
        del line, columns
        step = max(len(rows) // parts, 1)
        for start in range(0, len(rows), step):
            yield from batch_lines(table, rows[start : start + step])
    elif len(line) < MAX_LINE_BYTES:
        yield line
    else:
        raise StorageInconsistency(f"a row of `{table.name}` is too large for an image")


def read_header(lines: Iterator[bytes]) -> Header:
    try:
        return Header.model_validate_json(next(lines, b""))
    except ValidationError:
        raise damaged("its first line is not a header") from None


def read_batches(lines: Iterator[bytes], header: Header, schema: Schema) -> Iterator[Batch]:
    """The rows after the header. It ends without an error only if the counts agree."""
    tables = _tables_named(header, schema)
    counts = dict.fromkeys(tables, 0)
    held: list[Batch] = []
    held_bytes = 0
    for line in lines:
        if line.startswith(b'{"counts":'):
            _check_counts(line, counts)
            if next(lines, None) is not None:
                raise damaged("it goes on after its counts")
            yield from _joined(held)
            return
        batch = _read_batch(line, header, tables)
        counts[batch.table.name] += len(batch.columns[0])
        if held and (held[0].table is not batch.table or held_bytes + len(line) > _JOINED_BYTES):
            yield from _joined(held)
            held, held_bytes = [], 0
        held.append(batch)
        held_bytes += len(line)
    raise damaged("it ends without its counts")


def _joined(batches: Sequence[Batch]) -> Iterator[Batch]:
    """Batches of one table as one, if there is any."""
    if batches:
        parts = zip(*(batch.columns for batch in batches), strict=True)
        yield Batch(batches[0].table, [list(chain.from_iterable(each)) for each in parts])


def _tables_named(header: Header, schema: Schema) -> dict[str, Table[Any]]:
    known = {table.name: table for table in imaged_tables(schema)}
    for name, columns in header.tables.items():
        if name not in known or not set(columns) <= set(known[name].columns):
            raise BadImage(
                f"is from a newer release: this one does not know its table {name[:80]!r} "
                "with those columns; upgrade learning-ledger"
            )
        # A column that was added since the image was written is null in all its rows.
        table = known[name]
        required = {column for column in table.columns if not table.c[column].nullable}
        if len(set(columns)) != len(columns) or not required.issubset(columns):
            raise damaged(f"it does not name each column of `{name}` once")
    return {name: known[name] for name in header.tables}


def _check_counts(line: bytes, found: dict[str, int]) -> None:
    try:
        stated = Counts.model_validate_json(line).counts
    except ValidationError:
        raise damaged("its counts are unreadable") from None
    for name in stated | found:
        if stated.get(name) != found.get(name):
            raise damaged(f"it does not hold as many rows of {name[:80]!r} as it says")


def _read_batch(line: bytes, header: Header, tables: dict[str, Table[Any]]) -> Batch:
    try:
        batch = orjson.loads(line)
        table = tables[batch["table"]]
        by_name = dict(zip(header.tables[table.name], batch["columns"], strict=True))
        decoded = {
            name: _decode_column(by_name[name], column)
            for name, column in zip(table.columns, _types_of(table), strict=True)
            if name in by_name
        }
        (rows,) = set(map(len, decoded.values()))
        return Batch(table, [decoded.get(name) or [None] * rows for name in table.columns])
    except (LookupError, TypeError, ValueError):
        raise damaged("a line is not a batch of rows of the columns that it names") from None


class _ColumnType(NamedTuple):
    base: type
    nullable: bool


@cache
def _types_of(table: Table[Any]) -> list[_ColumnType]:
    columns = (table.c[name] for name in table.columns)
    return [_ColumnType(column.type.python_type, bool(column.nullable)) for column in columns]


def _encode_column(values: Sequence[Any], column: _ColumnType) -> object:
    if column.base is bool:  # SQLite has only integers for these.
        return [value if value is None else bool(value) for value in values]
    _require_type(values, column)
    if column.base is not bytes:
        return values
    try:
        # Most bytes are JSON, which compresses far better as text, and can then be read.
        return {"utf8": [value if value is None else value.decode() for value in values]}
    except UnicodeDecodeError:
        return {"hex": [value if value is None else value.hex() for value in values]}


def _decode_column(values: Any, column: _ColumnType) -> Sequence[Any]:
    if column.base is bytes:
        (encoding,) = values
        decode = {"utf8": str.encode, "hex": bytes.fromhex}[encoding]
        texts = _decode_column(values[encoding], column._replace(base=str))
        if not column.nullable:
            return list(map(decode, texts))
        return [text if text is None else decode(text) for text in texts]
    if type(values) is not list or not 0 < len(values) <= _MAX_BATCH_ROWS:
        raise TypeError
    _require_type(values, column)
    if column.base is int and max(filter(None, values), default=0) not in _INTEGERS:
        raise ValueError
    return values


def _require_type(values: Sequence[Any], column: _ColumnType) -> None:
    allowed = {column.base, NoneType} if column.nullable else {column.base}
    if not allowed.issuperset(map(type, values)):
        raise TypeError
