"""The route's stream, and clients that stall or hang up."""

import asyncio

import httpx
import pytest

from app.audit import verifying
from app.store.ledger.rows import LEDGER
from tests.audit.support import append, verify_lines


async def test_progress_rises_to_its_total_before_the_report(company):
    await append(company.store, count=9)
    *lines, last = await verify_lines(company.admin)

    done = [line["progress"]["done"] for line in lines]
    assert done == sorted(done)
    # Ten rows in the ledger and in the queue, two heads, and a key with its place in the listing.
    assert lines[-1]["progress"] == {"done": 24, "total": 24}
    assert last["report"] == {"ok": True, "chains": 2, "rows": 10, "erased_rows": 0, "problems": []}


async def test_further_passes_count_toward_the_total(company):
    (row,) = await company.rows(LEDGER)
    await company.alter(LEDGER, row, hash="0" * 64)
    *_, progress, last = await verify_lines(company.admin)

    assert progress["progress"] == {"done": 15, "total": 15}
    problem = last["report"]["problems"][0]
    assert problem.pop("item").startswith('ledger row (kind "credential_bootstrapped"')
    assert "restore the company" in problem.pop("advice")
    assert problem == {
        "chain_key": "c",
        "row_id": row.id,
        "reason": "the ledger row's hash is not that of its body",
    }


@pytest.fixture
async def watched(company, monkeypatch):
    """A verification of many small steps. Gives the future of its task."""
    await append(company.store, count=500)
    monkeypatch.setattr(LEDGER, "batch", 1)
    monkeypatch.setattr(verifying, "_SECONDS_BETWEEN_LINES", 0.001)
    started, real = asyncio.get_running_loop().create_future(), verifying.verify_company

    async def verify_company(*arguments):
        if not started.done():
            started.set_result(asyncio.current_task())
        return await real(*arguments)

    monkeypatch.setattr(verifying, "verify_company", verify_company)
    return started


async def test_a_stalled_client_does_not_keep_the_snapshot_open(company, watched):
    lines = verifying.lines(company.store, None)
    first = await anext(lines)
    assert first.progress.done < first.progress.total

    assert (await asyncio.wait_for(await watched, 60)).ok
    assert [line async for line in lines][-1].report.ok


async def test_hanging_up_stops_the_work(running, company, watched):
    hung_up = asyncio.Event()

    async def hanging_up(scope, receive, send):
        messages = [{"type": "http.request", "body": b'{"contract_version":1}'}]

        async def receive_until_the_first_line():
            if messages:
                return messages.pop()
            await hung_up.wait()
            return {"type": "http.disconnect"}

        async def note_the_first_line(message):
            if message.get("body"):
                hung_up.set()

        await running.http._transport.app(scope, receive_until_the_first_line, note_the_first_line)
        await send({"type": "http.response.start", "status": 200})
        await send({"type": "http.response.body"})

    async with httpx.AsyncClient(transport=httpx.ASGITransport(hanging_up)) as http:
        await http.post("http://ledger/api/v1/company/ledger/verify", headers=company.admin.headers)

    verification = await watched
    await asyncio.wait([verification])
    assert verification.cancelled()
