"""Writing one view of a company as an image."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import sqlalchemy as sa

from app.core.clock import now_millis
from app.core.digest import encode
from app.core.errors import RecordNotFound, SetupError, StorageInconsistency, explaining
from app.core.version import VERSION
from app.images.container import LineWriter, starts_as_image
from app.images.content import SIGNING_PURPOSE, Counts, Header, Moment, batch_lines, imaged_tables
from app.images.files import replacing
from app.store import Company, Reader, Store, Table, Values
from app.store.erasure.redact import REDACTIONS
from app.store.tables.own import COMPANIES, SEAL_QUEUE, TOMBSTONES, CompanyRow
from app.store.tree.sealing import latest_checkpoint, seal, verifier_key_of
from app.store.verify.report import Progress
from app.store.verify.scan import OnProgress


async def dump(
    store: Store, company: Company, path: Path, progress: OnProgress | None = None
) -> dict[str, int]:
    """Counts the rows by table. A company that is damaged is copied as it is."""
    _require_replaceable(path)
    with suppress(StorageInconsistency):
        await seal(company)
    async with company.read(patient=True) as reader:
        # A company made anew under the same name has another key.
        there = store.company_with_key(company.id, (await _company_row(reader)).wrapped_key)
        if there.derive_key(SIGNING_PURPOSE) != company.derive_key(SIGNING_PURPOSE):
            raise _deleted(company.id)
        return await write_image(company, reader, path, progress)


async def write_image(
    company: Company, reader: Reader, path: Path, progress: OnProgress | None = None
) -> dict[str, int]:
    tables = imaged_tables(reader.schema)
    header = Header(
        release=VERSION,
        company_id=company.id,
        company_created_at_millis=(await _company_row(reader)).created_at,
        dumped_at_millis=now_millis(),
        moment=await moment_of(company, reader),
        tables={table.name: list(table.columns) for table in tables},
    )
    total = sum([await reader.count(table) for table in tables]) if progress else 0
    counts = dict.fromkeys(header.tables, 0)
    with explaining(f"write the image {path}"):
        async with replacing(path) as file:
            writer = LineWriter(file)
            writer.write(encode(header))
            for table in tables:
                async for rows in reader.stream(table.all_rows, table.batch):
                    await asyncio.to_thread(_write_rows, writer, table, rows)
                    counts[table.name] += len(rows)
                    if progress:
                        progress(Progress(sum(counts.values()), total))
            writer.write(encode(Counts(counts=counts)))
            await asyncio.to_thread(writer.finish, company.derive_key(SIGNING_PURPOSE))
    return counts


async def moment_of(company: Company, reader: Reader) -> Moment:
    sealed = None
    with suppress(StorageInconsistency):
        sealed = await latest_checkpoint(reader, verifier_key_of(company))
    return Moment(
        wrapped_key=(await _company_row(reader)).wrapped_key.hex(),
        origin=sealed.origin if sealed else None,
        ledger_rows=(sealed.size if sealed else 0) + await reader.count(SEAL_QUEUE),
        erasures=await count_erasures(reader),
    )


async def count_erasures(reader: Reader) -> int:
    return await reader.count(TOMBSTONES) + await reader.count(REDACTIONS)


async def added_columns(store: Store) -> list[str]:
    """Those that an operator added to the tables of an image, which leaves them out."""

    def inspect(connection: sa.Connection) -> list[str]:
        inspector = sa.inspect(connection)
        return [
            f"{table.name}.{column['name']}"
            for table in (COMPANIES, *imaged_tables(store.schema))
            if inspector.has_table(table.name)
            for column in inspector.get_columns(table.name)
            if column["name"] not in table.c
        ]

    return await store.administer(inspect)


async def _company_row(reader: Reader) -> CompanyRow:
    if row := await reader.row(COMPANIES):
        return row
    raise _deleted(reader.company_id)


def _deleted(company_id: str) -> RecordNotFound:
    return RecordNotFound(f"the company {company_id!r} was deleted meanwhile")


def _write_rows(writer: LineWriter, table: Table[Any], rows: Sequence[Values]) -> None:
    for line in batch_lines(table, rows):
        writer.write(line)


def _require_replaceable(path: Path) -> None:
    with explaining(f"write the image {path}"):
        if path.is_symlink() or (path.exists() and not path.is_file()):
            raise SetupError(f"cannot write the image {path}: it is not a regular file")
        # A slip of the hand must not cost the database, the secret or a tombstone file.
        with suppress(FileNotFoundError), path.open("rb") as file:
            if not starts_as_image(file):
                raise SetupError(f"cannot write the image {path}: another kind of file is there")
