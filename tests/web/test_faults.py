"""Faults that no request can cause, raised here by code of the test's own."""

import asyncio
import json
import logging

import httpx
import pytest

from app.core.errors import StorageUnavailable
from app.core.logs import JsonFormatter
from app.web.background import running_in_background
from app.web.edge import Edge
from app.web.errors import ErrorBoundary
from app.web.responses import JsonLines
from app.web.schemas import ErrorDetail
from tests.support.api import http_client, refused

PRIVATE_TEXT = "what a user stored"


async def ask(application):
    transport = httpx.ASGITransport(Edge(ErrorBoundary(application), metrics=None))
    async with http_client(transport=transport) as http:
        return await http.get("/")


async def test_a_fault_is_logged_by_place_and_request_id_and_its_text_goes_nowhere(caplog):
    async def broken(*_):
        raise ValueError(PRIVATE_TEXT)

    caplog.set_level(logging.ERROR, "app")
    caplog.handler.setFormatter(JsonFormatter())
    response = await ask(broken)
    refused(response, 500, "internal_error")
    line = json.loads(caplog.text)
    assert line["request_id"] == response.headers["x-request-id"]
    assert line["exception"] == "ValueError"
    assert line["frames"][-1].endswith(" broken")
    assert PRIVATE_TEXT not in caplog.text + response.text


@pytest.mark.parametrize(
    ("failure", "code"),
    [(StorageUnavailable("gone"), "storage_unavailable"), (KeyError(), "internal_error")],
)
async def test_a_stream_keeps_one_record_a_line_and_ends_with_its_error(failure, code, caplog):
    caplog.set_level(logging.INFO, "app")
    text = "a\x85b\u2028c\u2029d\ne"

    async def lines():
        yield ErrorDetail(code="any", message=text)
        raise failure

    first, last = map(json.loads, (await ask(JsonLines(lines()))).iter_lines())
    assert first["message"] == text
    assert last["error"]["code"] == code
    assert [r.fields["code"] for r in caplog.records if r.name == "app.requests"] == [code]


async def test_a_streams_source_stops_when_a_slow_client_hangs_up():
    stalled, stopped = asyncio.Event(), asyncio.Event()

    async def lines():
        try:
            yield ErrorDetail(code="any", message="never read")
        finally:
            stopped.set()

    async def send(message):
        if message["type"] == "http.response.body":
            stalled.set()
            await asyncio.Event().wait()

    async def receive():
        await stalled.wait()
        return {"type": "http.disconnect"}

    stream = JsonLines(lines())
    await stream({"type": "http"}, receive, send)
    assert stopped.is_set()


async def test_a_background_task_that_fails_starts_again(in_memory):
    starts = asyncio.Queue()

    async def fragile(_):
        starts.put_nowait(None)
        raise ValueError

    async with (
        in_memory.running() as running,
        running_in_background([fragile], running.service),
    ):
        for _ in range(2):
            await asyncio.wait_for(starts.get(), 60)
