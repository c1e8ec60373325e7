"""Forgetting works from declarations and hooks alone, and is all or nothing."""

import sqlite3
from contextlib import asynccontextmanager, closing
from dataclasses import replace
from pathlib import Path

import pytest

from app.snapshots.tables import SNAPSHOTS
from app.store import COMPANY_CHAIN, Person, RecordType, Store
from app.store.declaring import schema_of
from app.store.ledger.rows import LEDGER
from app.store.tables.own import ERASED_ROWS
from app.wiring import DECLARATIONS, SCHEMA
from tests.erasure.support import FORGET, files_holding, stable_dump, write_artifacts
from tests.support.api import refused
from tests.support.stored import forget

(SNAPSHOT,) = (each for each in SCHEMA.declared(RecordType) if each.table is SNAPSHOTS)


@asynccontextmanager
async def with_hook(deployment, company, hook):
    """The company, in a store that asks this of one more record type in a forget."""
    hooked = replace(SNAPSHOT, forget_elsewhere=hook)
    schema = schema_of(hooked if each is SNAPSHOT else each for each in DECLARATIONS)
    async with Store(deployment.settings(), schema) as store:
        yield await store.company(company.id)


async def test_a_hook_that_fails_leaves_everything_as_it_was(deployment, company, dana):
    await write_artifacts(company.store, [("dana", "word")], 3)
    before = await stable_dump(company)

    async def fail(write, forgetting):
        await write.append(COMPANY_CHAIN, "half_done")
        assert len(await write.fetch(LEDGER.all_rows)) > len(before["ledger"])
        raise OSError("the disk is full")

    async with with_hook(deployment, company, fail) as failing:
        with pytest.raises(OSError, match="disk is full"):
            await forget(failing, None, Person("dana"))

    assert await stable_dump(company) == before
    assert (await dana.get("/identity")).status_code == 200


async def test_a_failure_after_the_rows_went_brings_them_all_back(company, dana):
    await write_artifacts(company.store, [("dana", "word")], 3)
    # A stray ledger row takes the place that the forget's own fact needs, as its very last step.
    last = max((row for row in await company.rows(LEDGER) if row.chain_key == "c"), key=seq_of)
    await company.tamper(LEDGER.inserts([last._replace(id="stray", seq=last.seq + 1)]))
    before = await stable_dump(company)

    response = await company.admin.post(FORGET, user_id="dana", project_id="billing")

    refused(response, 500, "storage_inconsistency")
    assert await stable_dump(company) == before


def seq_of(row):
    return row.seq


@pytest.mark.parametrize("dry_run", [False, True])
async def test_the_last_administrator_is_not_forgotten(company, dry_run):
    await write_artifacts(company.store, [("admin", "word")], 3)
    before = await stable_dump(company)

    response = await company.admin.post(FORGET, user_id="admin", project_id=None, dry_run=dry_run)

    refused(response, 409, "invalid_state", naming="credential_admin")
    assert await stable_dump(company) == before


async def test_a_hook_sees_the_rows_before_they_go_and_adds_to_the_counts(deployment, company):
    await write_artifacts(company.store, [("dana", "word")], 3)

    async def count(write, forgetting):
        owners = [LEDGER.load(row).user_id for row in await write.fetch(LEDGER.all_rows)]
        forgetting.deleted["resources"] += 10 * owners.count("dana")

    async with with_hook(deployment, company, count) as counting:
        forgotten = await forget(counting, None, Person("dana"))

    assert forgotten.deleted["resources"] == 33


async def test_the_hashes_of_the_erased_rows_stay_under_the_forgets_id(company):
    await write_artifacts(company.store, [("dana", "word"), ("erin", "word")], 3)
    theirs = {(row.id, row.hash) for row in await company.rows(LEDGER) if row.user_id == "dana"}

    forgotten = await forget(company.store, None, Person("dana"))

    erased = set(await company.rows(ERASED_ROWS))
    assert erased == {(forgotten.ledger_row_id, *each) for each in theirs}
    assert len(erased) == 3


@pytest.mark.sqlite
async def test_a_reader_that_keeps_the_log_makes_it_503_and_a_repeat_finishes(fresh):
    impatient = fresh.configured(lock_timeout_millis=300)
    async with impatient.running() as running, running.company() as company:
        await write_artifacts(company.store, [("dana", "mymarker"), ("erin", "hers")], 100)
        (file,) = Path(fresh.variables["LEDGER_DATA_DIR"]).glob("*-wal")
        request = {"user_id": "dana", "project_id": None}

        with closing(sqlite3.connect(str(file).removesuffix("-wal"))) as outsider:
            outsider.execute("BEGIN")
            outsider.execute("SELECT count(*) FROM records").fetchall()
            response = await company.admin.post(FORGET, **request)
            refused(response, 503, "storage_unavailable", naming="repeat the call")
            assert files_holding(fresh, "mymarker")

        await company.admin.ok(FORGET, **request)
        assert not files_holding(fresh, "mymarker")
        assert files_holding(fresh, "hers")
