"""What SQLite writes, where, and who may write meanwhile."""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import pytest
import sqlalchemy as sa

from app.core.errors import SetupError, StorageUnavailable
from app.store import COMPANY_CHAIN, Person, Statement
from app.store.database.url import SQLITE_FILE
from app.store.erasure.forget import forget_within
from app.store.scratch import scratch
from app.wiring import SCHEMA
from tests.erasure.support import FORGET, files_holding, write_artifacts
from tests.support.api import refused, succeeded
from tests.support.deployment import Deployment

DESCRIPTORS = Path("/proc/self/fd")
needs_proc = pytest.mark.skipif(not DESCRIPTORS.is_dir(), reason="no list of open files")
# More than SQLite sorts in memory.
LARGE_SORT = Statement(
    sa.text("""
        WITH RECURSIVE numbers(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 40000)
        SELECT randomblob(1000) FROM numbers ORDER BY 1
    """)
)


@pytest.fixture
def local(tmp_path):
    return Deployment.of(tmp_path / "dana's data")


@pytest.fixture
def file(local):
    return local.settings().data_dir / SQLITE_FILE


def temporary_files():
    """They have no name in any directory, but the process's list of open files says where."""
    found = set()
    for descriptor in DESCRIPTORS.iterdir():
        with suppress(OSError):
            found.add(descriptor.readlink())
    return {path for path in found if path.name.startswith("etilqs_")}


@contextmanager
def opened(path):
    with closing(sqlite3.connect(path, isolation_level=None, timeout=0)) as outsider:
        yield outsider


def rewrites(file):
    """SQLite counts each one as a change of the schema."""
    with opened(file) as outsider:
        return outsider.execute("PRAGMA schema_version").fetchone()[0]


async def forget(company, user_id, **members):
    return await company.admin.post(FORGET, user_id=user_id, project_id=None, **members)


@needs_proc
async def test_a_forget_copies_the_database_nowhere_but_beside_it(local, file):
    async with local.running() as running, running.company() as company:
        await write_artifacts(company.store, [("dana", "hers")], 1)
        await local.sql("CREATE TABLE ballast AS SELECT zeroblob(30000000)")
        before, seen = temporary_files(), set()
        forgetting = asyncio.create_task(forget(company, "dana"))
        while not forgetting.done():
            seen |= temporary_files() - before
            await asyncio.sleep(0)
        succeeded(forgetting.result())
    assert {path.parent for path in seen} == {file.parent}


@needs_proc
@pytest.mark.parametrize("url", [None, "memory://"])
async def test_a_sort_spills_beside_the_database_or_not_at_all(local, file, url):
    async with local.configured(database_url=url).running() as running, running.company() as acme:
        before, seen = temporary_files(), set()
        async with acme.store.read() as reader:
            async for _ in reader.stream(LARGE_SORT, 3000):
                seen |= temporary_files() - before
    assert {path.parent for path in seen} == (set() if url else {file.parent})


async def test_only_a_forget_that_erases_something_rewrites_the_file(local, file):
    async with local.running() as running, running.company() as company:
        await write_artifacts(company.store, [("dana", "mymarker")], 3)
        before = rewrites(file)
        succeeded(await forget(company, "dana", dry_run=True))
        succeeded(await forget(company, "stranger"))
        assert rewrites(file) == before

        succeeded(await forget(company, "dana"))
        assert rewrites(file) == before + 1
        for again in ("dana", "stranger"):
            succeeded(await forget(company, again))
        assert rewrites(file) == before + 1


async def test_a_repeat_scrubs_what_a_process_erased_just_before_it_died(local, file, tmp_path):
    async with local.running() as running, running.company() as company:
        await write_artifacts(company.store, [("dana", "mymarker")], 30)
        async with company.store.write_alone(None) as write:
            await forget_within(write, Person("dana"), company.store.person_hash(Person("dana")))
        survivor = Deployment.of(shutil.copytree(file.parent, tmp_path / "as a kill leaves it"))

    async with survivor.running() as running:
        assert files_holding(survivor, "mymarker")
        succeeded(await forget(await running.tenant(company.id, company.admin), "dana"))
        assert not files_holding(survivor, "mymarker")


async def test_a_file_that_was_never_marked_is_scrubbed_once(local, file):
    async with local.running() as running, running.company() as company:
        await local.sql("PRAGMA user_version = 0")
        before = rewrites(file)
        for stranger in ("one", "two"):
            succeeded(await forget(company, stranger))
        assert rewrites(file) == before + 1


async def test_nothing_is_written_while_another_process_may_be_in_a_checkpoint(local, file):
    hasty = local.configured(lock_timeout_millis=200)
    async with hasty.running() as running, running.company() as company:
        with opened(f"{file}-lock") as other:
            other.execute("BEGIN IMMEDIATE")
            refused(await forget(company, "dana"), 503, naming="in time")
            for work in (company.store.scrub, running.store.check_schema):
                with pytest.raises(StorageUnavailable, match="in time"):
                    await work()
            succeeded(await company.admin.get("/identity"))

        async with company.store.write(None, COMPANY_CHAIN):
            with opened(f"{file}-lock") as other, pytest.raises(sqlite3.OperationalError):
                other.execute("BEGIN IMMEDIATE")


async def test_the_lock_is_for_whoever_owns_the_database(local, file):
    file.parent.mkdir(mode=0o700)
    file.touch()
    file.chmod(0o660)
    if os.geteuid() == 0:
        os.chown(file, 65534, 65534)
    async with local.running():
        lock, database = Path(f"{file}-lock").stat(), file.stat()
    assert (lock.st_mode, lock.st_uid) == (database.st_mode, database.st_uid)


async def test_a_sqlite_that_is_too_old_is_refused(local, file, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 31, 1))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.31.1")
    with pytest.raises(SetupError, match=r"3\.33\.0 or later is needed.* 3\.31\.1"):
        async with local.running():
            pass
    assert not file.exists()


@needs_proc
async def test_an_image_is_unpacked_in_the_data_directory(tmp_path):
    async with scratch("acme", SCHEMA, tmp_path / "auditor") as copy:
        before, seen = temporary_files(), set()
        async for _ in copy.stream(LARGE_SORT, 30_000):
            seen |= temporary_files() - before
    assert {path.parent for path in seen} == {tmp_path / "auditor"}
