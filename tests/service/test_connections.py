"""The ways of reaching a database: URLs, passwords, TLS and a pooler."""

import asyncio

import asyncpg
import pytest

from app.core.errors import SetupError
from tests.images.support import dump, load
from tests.support.api import SHARED, succeeded
from tests.support.deployment import Deployment, empty_database
from tests.support.samples import artifact


@pytest.fixture
async def guarded(cluster, own):
    """The address of a database whose owner `u` needs the password `p@ss`."""
    superuser = own.configured(database_url=cluster.superuser_url)
    await superuser.sql("CREATE ROLE u LOGIN PASSWORD 'p@ss' IN ROLE with_password")
    await superuser.sql("CREATE DATABASE guarded OWNER u")
    yield f"127.0.0.1:{cluster.port}/guarded"
    await superuser.sql("DROP DATABASE guarded WITH (FORCE)")
    await superuser.sql("DROP ROLE u")


@pytest.mark.parametrize(
    "url",
    [
        "postgres://u:p%40ss@{}?sslmode=disable",
        "postgresql://u:p%40ss@{}",
        "postgresql+asyncpg://u:p%40ss@{}?ssl=prefer",
        "postgresql://u:p%40ss@{}?connect_timeout=10&application_name=ledger",
    ],
)
async def test_each_form_of_url_migrates_and_serves(own, guarded, url):
    deployment = own.configured(database_url=url.format(guarded))
    async with deployment.running() as running, running.company() as company:
        succeeded(await company.admin.get("/identity"))


async def test_the_password_may_come_apart_from_the_url(own, guarded, monkeypatch):
    monkeypatch.setenv("PGPASSWORD", "p@ss")
    async with own.configured(database_url=f"postgresql://u@{guarded}").running() as running:
        succeeded(await running.http.get("/ready"))


@pytest.mark.parametrize(
    ("url", "named"),
    [
        ("postgresql://u:p%40ss@{}?sslmode=require", "SSL"),
        ("postgresql+asyncpg://u:p%40ss@{}?ssl=require", "SSL"),
        ("postgresql://u:p%40ss@{}?sslmode=sometimes", "options"),
        ("postgresql://u:p%40ssword@{}", "password authentication failed"),
        ("postgresql://u:pass/x@{}", "percent-encode"),
        ("postgresql://u@{}", "password"),
        ("postgresql://u:p%40ss@{}-not", "does not exist"),
    ],
)
async def test_a_url_that_cannot_be_honoured_says_why(own, guarded, url, named):
    with pytest.raises(SetupError, match=named) as refusal:
        async with own.configured(database_url=url.format(guarded)).running():
            pass
    assert "p@ss" not in refusal.value.message


@pytest.mark.parametrize(
    ("setting", "value", "named"),
    [
        ("database_url", "sqlite:///{}/notes.txt", "not a database"),
        ("database_url", "sqlite:///{}/missing/ledger.db", "No such file or directory"),
        ("data_dir", "{}/notes.txt", "cannot use the directory"),
    ],
)
async def test_a_path_that_will_not_do_is_refused_and_left_alone(tmp_path, setting, value, named):
    notes = tmp_path / "notes.txt"
    notes.write_text("my notes\n" * 100)
    deployment = Deployment.of(tmp_path / "data").configured(**{setting: value.format(tmp_path)})
    with pytest.raises(SetupError, match=named):
        async with deployment.running():
            pass
    assert notes.read_text() == "my notes\n" * 100


async def test_a_database_that_cannot_hold_all_text_is_refused(cluster, tmp_path):
    async with empty_database(cluster.url, "ENCODING LATIN1 TEMPLATE template0") as url:
        with pytest.raises(SetupError, match="UTF8, not LATIN1"):
            async with Deployment.of(tmp_path, url).running():
                pass


async def test_twenty_clients_of_two_companies_share_two_pooled_connections(cluster, tmp_path):
    async def work(company, number):
        client = await company.key(f"client-{number}")
        for step in range(3):
            given = artifact(id=f"{number}-{step}", entrypoint=company.id)
            written = await client.ok("/tools/artifacts", scope=SHARED, artifact=given)
            read = await client.ok("/tools/artifacts/read", scope=SHARED, artifact_id=given["id"])
            assert read == written
            assert read["artifact"]["proposal"]["entrypoint"] == company.id

    async with empty_database(cluster.url) as direct:
        with cluster.pooler(direct, server_connections=2) as url:
            async with (
                Deployment.of(tmp_path, url).running() as running,
                running.company() as one,
                running.company() as other,
            ):
                await asyncio.gather(*(work(c, n) for c in (one, other) for n in range(10)))
                assert await running.store.check_schema() == []

                image = await dump(running, one, tmp_path / "image")
                await running.store.delete_company(one.id)
                assert (await load(running.deployment, image)).rows["records"] == 30

                # Two open transactions hold both of the pooler's connections.
                outsiders = [await asyncpg.connect(url, statement_cache_size=0) for _ in range(2)]
                for outsider in outsiders:
                    await outsider.execute("BEGIN")
                for outsider in outsiders:
                    assert await outsider.fetchval("SELECT count(*) FROM records") == 0
                    assert await outsider.fetchval("SHOW statement_timeout") == "0"
                    await outsider.close()
