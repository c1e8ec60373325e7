import hashlib
import json
from contextlib import AsyncExitStack

import httpx

from app.records.tables import RECORDS
from tests.erasure.support import (
    EXPORT,
    export,
    forget,
    learn,
    nonzero,
    say,
    summarise,
    write_artifacts,
)
from tests.support.api import PRIVATE, succeeded


def rows_of(lines, table):
    return [line["row"] for line in lines if line["table"] == table]


async def test_each_row_comes_once_however_the_pages_fall(company):
    for agent, count in (("a", 31), ("b", 32), ("c", 137)):
        scope = PRIVATE | {"agent_id": agent}
        await write_artifacts(company.store, [("dana", agent), ("erin", "hers")], count, scope)

    lines, counts = await export(company, "dana")

    assert nonzero(counts) == {"ledger": 200, "heads": 3, "resources": 200}
    for table in ("ledger", "resources"):
        ids = [row["id"] for row in rows_of(lines, table)]
        assert len(ids) == len(set(ids)) == 200
    assert "hers" not in json.dumps(lines)


async def test_an_exported_chain_can_be_checked_by_its_owner(company):
    await write_artifacts(company.store, [("dana", "word")], 3)

    lines, _ = await export(company, "dana")

    previous = "0" * 64
    for row in rows_of(lines, "ledger"):
        assert json.loads(row["body"])["prev_hash"] == previous
        assert hashlib.sha256(row["body"].encode()).hexdigest() == row["hash"]
        previous = row["hash"]
    assert [head["last_hash"] for head in rows_of(lines, "heads")] == [previous]


async def test_text_and_numbers_come_back_unchanged_one_record_a_line(company, dana):
    text = "a\u2028b\u2029c\x85d\ne\r\x0b\x0c\x1c\x00\U0001f600"
    body = {text: [9007199254740993, 2**64 - 1]}
    await say(dana, "erin", "chat", text)
    await learn(dana, "erin", "lesson", body)

    lines, _ = await export(company, "erin")

    assert [row["text"] for row in rows_of(lines, "messages")] == [text]
    assert [row["body"] for row in rows_of(lines, "lessons")] == [body]


async def test_a_summary_that_also_covers_someone_else_is_counted_and_not_shown(company, dana):
    await say(dana, "erin", "alone", "Mine")
    await summarise(dana, "alone", "Only about erin", 1)
    await say(dana, "erin", "together", "Mine too")
    await say(dana, "frank", "together", "A secret of frank's")
    await summarise(dana, "together", "About erin, and frank's secret", 2)

    lines, counts = await export(company, "erin")

    texts = {row["text"] for row in rows_of(lines, "messages")}
    assert texts == {"Mine", "Mine too", "Only about erin"}
    assert counts["messages"] == 4
    assert counts == (await forget(company, "erin"))["deleted"]


async def test_damage_ends_an_export_with_an_error_and_does_not_stop_a_forget(company):
    await write_artifacts(company.store, [("dana", "word")], 2)
    await company.alter(RECORDS, (await company.rows(RECORDS))[1], body=b"not JSON")

    response = await company.admin.post(EXPORT, user_id="dana", project_id=None)

    assert json.loads(response.text.splitlines()[-1])["error"]["code"] == "storage_inconsistency"
    assert (await forget(company, "dana"))["deleted"]["resources"] == 2
    # Nothing can tell any more how large the row was before the damage.
    assert {each.item for each in (await company.verify()).problems} == {"the table `stored_bytes`"}


async def test_slow_readers_and_those_who_hang_up_hold_no_connection(
    deployment, serve, company, other_company, dana
):
    # Sixteen megabytes, which is more than the sockets between us can take.
    for _ in range(16):
        await say(dana, "erin", "chat", *["x" * 20_000] * 50)
    server = await serve(deployment.configured(pool_size=2))
    body = {"contract_version": 1, "user_id": "erin", "project_id": None}

    async def both_companies_are_served():
        for tenant in (other_company, company):
            await tenant.admin.through(server.http).ok(EXPORT, user_id="nobody", project_id=None)

    async with httpx.AsyncClient(base_url=server.url, timeout=120, trust_env=False) as http:

        def start():
            return http.stream("POST", f"/api/v1{EXPORT}", json=body, headers=company.admin.headers)

        for _ in range(10):
            async with start() as abandoned:
                assert abandoned.status_code == 200
        await both_companies_are_served()

        async with AsyncExitStack() as stack:
            slow = [(await stack.enter_async_context(start())).aiter_lines() for _ in range(5)]
            for lines in slow:
                assert json.loads(await anext(lines))["table"] == "messages"
            await both_companies_are_served()

            # On SQLite this would be 503 if any of them still held a snapshot.
            await forget(company, "erin")
            rest = [line async for line in slow[0]]
            assert 0 < json.loads(rest[-1])["counts"]["messages"] < 800

    await both_companies_are_served()
    assert succeeded(await server.http.get("/ready"))
    assert '"level":"error"' not in server.output
