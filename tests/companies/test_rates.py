"""A key's `requests_per_minute`."""

import asyncio
from bisect import bisect_right
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.core.rates import Rates
from tests.identity import logins
from tests.support.api import refused, succeeded


async def test_a_key_is_held_to_its_rate_and_no_other_is(company, dana):
    key = await company.key("dana", requests_per_minute=3)

    answers = await asyncio.gather(*(key.get("/identity") for _ in range(6)))

    assert Counter(each.status_code for each in answers) == {200: 3, 429: 3}
    last = await key.post("/notes/save")
    refused(last, 429, "rate_limited", naming="requests_per_minute of 3")
    assert 1 <= int(last.headers["Retry-After"]) <= 60
    assert key.credential["spec"]["requests_per_minute"] == 3
    assert "requests_per_minute" not in succeeded(await dana.get("/identity"))["credential"]["spec"]


async def test_a_key_shares_its_rate_with_its_logins_and_its_next_secret(running, company):
    key = await company.key("dana", requests_per_minute=1)
    path = f"/credentials/{key.credential['id']}"
    await logins.create_account(company, key)
    succeeded(await (await logins.log_in(running.http, company, "dana")).get("/identity"))

    rotated = await company.admin.ok(f"{path}/rotate", expected_revision=1)
    renewed = type(key)(key.http, rotated["secret"])

    refused(await renewed.get("/identity"), 429, "rate_limited")
    await company.admin.ok(f"{path}/revoke", expected_revision=2)
    refused(await renewed.get("/identity"), 401)


async def test_a_request_to_the_mcp_route_counts_once(company):
    key = await company.key("dana", requests_per_minute=1)
    tool = {"name": "memory_search", "arguments": {"query": "hours"}}

    def call():
        return key.http.post(
            "/mcp?project=billing&agent=clerk",
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool},
            headers=key.headers | {"Accept": "application/json, text/event-stream"},
        )

    first, second = await call(), await call()

    assert not first.json()["result"].get("isError"), first.text
    assert (second.status_code, second.json()["error"]["data"]) == (429, {"code": "rate_limited"})
    assert int(second.headers["Retry-After"]) >= 1


@pytest.mark.parametrize("rate", [0, -1, 1_000_001, 1.5, "9"])
async def test_a_rate_must_be_a_number_of_requests(company, rate):
    spec = {"subject_id": "dana", "capabilities": ["tool_read"], "grants": []}

    response = await company.admin.post("/credentials", spec=spec | {"requests_per_minute": rate})

    refused(response, 400, naming="requests_per_minute")


@given(st.integers(1, 5), st.lists(st.integers(0, 40), max_size=60))
def test_no_minute_has_more_and_the_wait_is_exact(limit, pauses):
    rates, now, admitted = Rates(), 0, []
    for pause in pauses:
        now += pause
        recent = admitted[bisect_right(admitted, now - 60) :]
        wait = rates.count("key", limit, now)
        assert wait == (0 if len(recent) < limit else recent[0] + 60 - now)
        if not wait:
            admitted.append(now)


def test_a_lone_refusal_goes_at_once_and_a_flood_of_them_waits():
    rates = Rates()

    delays = [rates.delay("flood", 0) for _ in range(200)]

    assert delays == sorted(delays)
    assert (delays[0], delays[-1]) == (0, 1)
    assert rates.delay("another", 0) == rates.delay("flood", 2) == 0


def test_keys_that_fell_idle_are_not_remembered():
    rates = Rates()
    for second in range(1000):
        rates.count("busy", 5, second)
        rates.count(f"key-{second}", 5, second)

    assert len(rates) == 61
