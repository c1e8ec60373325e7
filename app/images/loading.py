"""Bringing a company back from an image, in one transaction."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

from app.core.errors import SetupError, StorageInconsistency, StorageUnavailable
from app.core.secret import ServiceSecret
from app.images.content import Batch, imaged_tables
from app.images.reading import Image, open_image, pour
from app.images.restoring import Restore, Restored
from app.store import Derived, Schema, Store, Totals, Values, Write
from app.store.tables.own import CompanyRow
from app.store.verify.scan import OnProgress

log = logging.getLogger(__name__)

_MOST_SUMS_HELD = 50_000


class Loaded(NamedTuple):
    company_id: str
    rows: dict[str, int]
    """By table, before any tombstone was applied."""
    restored: Restored


async def load(
    store: Store,
    path: Path,
    *,
    tombstone_file: Path | None = None,
    no_tombstones: bool = False,
    take_over: bool | None = None,
    old_secret: ServiceSecret | None = None,
    progress: OnProgress | None = None,
) -> Loaded:
    """Takes a store that is not open: opening an empty database binds it to the secret."""
    with open_image(path) as image:
        company_id = image.header.company_id
        wrapped_key = _wrapped_key(image, store.secret, old_secret)
        company = store.company_with_key(company_id, wrapped_key)
        image.require_signature(company)
        restore = Restore(store.settings, company, tombstone_file, image=path)
        if not no_tombstones:
            restore.require_file(
                "name the newest with --tombstones, or pass --no-tombstones if nothing was "
                "forgotten, redacted, revoked, frozen or suspended since the dump"
            )
        row = CompanyRow(wrapped_key, image.header.company_created_at_millis)
        async with store:
            try:
                async with store.restore_company(company_id, row) as write:
                    rows = await _put_back(write, image.batches(store.schema, progress))
                    await restore.apply(write, take_over=take_over)
            except StorageInconsistency as damage:
                reason = damage.message.removesuffix("; run `verify`")
                raise SetupError(f"{path} cannot be loaded: {reason}; run `image verify`") from None
            try:
                await restore.finish(scrub=restore.has_erased)
            except (SetupError, StorageUnavailable) as failure:
                # The company is there by now.
                log.warning(
                    "The image is loaded; run `tombstones apply` to finish: %s", failure.message
                )
    return Loaded(company_id, rows, restore.outcome)


def _wrapped_key(image: Image, secret: ServiceSecret, old_secret: ServiceSecret | None) -> bytes:
    """The company's key, wrapped under the secret that is now in use."""
    company_id = image.header.company_id
    wrapped_key = bytes.fromhex(image.header.moment.wrapped_key)
    if secret.unwrap(company_id, wrapped_key):
        return wrapped_key
    if old_secret and (key := old_secret.unwrap(company_id, wrapped_key)):
        return secret.wrap(company_id, key)
    tried = " or ".join(each.source for each in (secret, old_secret) if each)
    raise SetupError(
        f"wrong secret: {image.path} was made under another one than {tried}; "
        "pass that one with --old-secret-file"
    )


async def _put_back(write: Write, batches: Iterable[Batch]) -> dict[str, int]:
    sent: Counter[str] = Counter()

    async def insert(batch: Batch) -> None:
        if isinstance(batch.table, Totals):
            await write.apply(batch.table.adds(zip(*batch.columns, strict=True)))
            return
        await write.copy_in(*batch)
        sent[batch.table.name] += len(batch.columns[0])

    async with write.restoring():
        await pour(_with_derived(batches, write.schema), insert)
    rows = {table.name: await write.count(table) for table in imaged_tables(write.schema)}
    for name, count in rows.items():
        if count != sent[name]:
            raise SetupError(
                f"the database holds {count} rows of `{name}` where the image has {sent[name]}, "
                "so nothing was loaded; run `db check`"
            )
    return dict(sorted(rows.items()))


def _with_derived(batches: Iterable[Batch], schema: Schema) -> Iterator[Batch]:
    """Adds the rows of the derived tables, which no image holds."""
    totals = {table: Counter[Values]() for table in schema.derived if isinstance(table, Totals)}
    waiting: dict[Derived[Any], list[Values]] = {table: [] for table in schema.derived}
    for batch in batches:
        yield batch
        feeds = schema.feeds_from(batch.table)
        sources = list(map(batch.table.load, zip(*batch.columns, strict=True))) if feeds else []
        for feed, source in product(feeds, sources):
            for table, rows in zip(feed.tables, feed.derive_if_sound(source), strict=True):
                if isinstance(table, Totals):
                    for row in rows:
                        totals[table][row[:-1]] += row[-1]
                    if len(totals[table]) >= _MOST_SUMS_HELD:
                        yield from _drain_sums(table, totals[table])
                elif rows:
                    waiting[table] += rows
                    if len(waiting[table]) >= table.batch:
                        yield _drain(table, waiting[table])
    for table, sums in totals.items():
        yield from _drain_sums(table, sums)
    yield from (_drain(table, rows) for table, rows in waiting.items() if rows)


def _drain_sums(table: Totals[Any], sums: Counter[Values]) -> Iterator[Batch]:
    rows: list[Values] = [(*key, total) for key, total in sorted(sums.items()) if total]
    sums.clear()
    for start in range(0, len(rows), table.batch):
        yield _drain(table, rows[start : start + table.batch])


def _drain(table: Derived[Any], rows: list[Values]) -> Batch:
    columns = list(zip(*rows, strict=True))
    rows.clear()
    return Batch(table, columns)
