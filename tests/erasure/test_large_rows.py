"""However many rows a batch may have, it has only a few megabytes of them."""

import pytest

from app.store.database.postgres_connection import PostgresConnection
from app.store.database.sqlite_connection import SqliteConnection
from tests.erasure.support import export, forget, learn, redact, say, summarise
from tests.images.support import dump

MOST_BYTES = 5 * 2**20
LARGE = "x" * 1_000_000


@pytest.fixture
def batches(monkeypatch):
    """The bytes of each result that a real database gives from now on."""
    sizes = []

    def measured(rows):
        sizes.append(sum(len(value) for row in rows for value in row if isinstance(value, bytes)))
        return rows

    def watch(connection):
        fetch, stream = connection.fetch, connection.stream

        async def watched_fetch(*arguments):
            return measured(await fetch(*arguments))

        async def watched_stream(*arguments):
            async for rows in stream(*arguments):
                yield measured(rows)

        monkeypatch.setattr(connection, "fetch", watched_fetch)
        monkeypatch.setattr(connection, "stream", watched_stream)

    watch(SqliteConnection)
    watch(PostgresConnection)
    return sizes


async def test_large_messages_after_small_ones(running, company, dana, batches, tmp_path):
    await say(dana, "erin", "chat", *["small"] * 50)
    for up_to in range(1, 7):
        await say(dana, "erin", "chat", LARGE)
        await summarise(dana, "chat", LARGE, up_to)

    lines, counts = await export(company, "erin")
    assert (await company.verify()).problems == []
    await dump(running, company, tmp_path / "image")
    assert (await forget(company, "erin"))["deleted"] == counts

    messages = [line["row"]["seq"] for line in lines if line["table"] == "messages"]
    assert sorted(messages) == list(range(1, 63))
    assert 2 * len(LARGE) < max(batches) < MOST_BYTES


async def test_a_long_history_of_large_changes(company, dana, batches):
    for number in range(60):
        change = await learn(dana, "erin", "manual", [number, "x" * 60_000])

    receipt = await redact(company, change_id=change["id"])

    assert receipt["deleted"]["changes"] == 60
    assert 2 * len(LARGE) < max(batches) < MOST_BYTES
