"""Looking at what a company has stored, beneath the API."""

from contextlib import asynccontextmanager

from app.records.tables import RECORDS
from app.store.erasure.forget import erasing, forget_within


@asynccontextmanager
async def unchanged(company):
    """Asserts that the block stores nothing."""
    before = await company.dump()
    yield
    assert await company.dump() == before


async def stored(company, kind, id):
    """The one stored row of this kind and id, to do damage to."""
    (row,) = (row for row in await company.rows(RECORDS) if (row.kind, row.id) == (kind, id))
    return row


async def put_back(company, row):
    """Restores a row as it once was, digest included, as a partial restore from a backup would."""
    await company.remove(RECORDS, row)
    await company.tamper(RECORDS.inserts([row]))


async def damage(company, how, kind, id):
    """Leaves a record `"removed"`, or `"altered"` in one digit of a time."""
    row = await stored(company, kind, id)
    if how == "removed":
        await company.remove(RECORDS, row)
    else:
        await company.alter(RECORDS, row, body=row.body.replace(b'_millis":1', b'_millis":2'))


async def forget(company, credential_id, person, *, dry_run=False):
    """The store's part of a forget, without the route's checks and receipt."""
    async with erasing(company, credential_id, dry_run=dry_run) as write:
        return await forget_within(write, person, company.person_hash(person))
