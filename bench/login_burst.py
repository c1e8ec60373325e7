"""What a burst of logins costs `/query`, and whether a refusal's time gives a username away."""

import asyncio
import secrets
import statistics
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import count

import httpx

from bench.support.harness import Bench, main
from bench.support.ratios import Result, Work, seconds
from tests.support.api import Client

CLIENTS = 16
PASSWORD = "pale-otter-lamp"


class Logins:
    """Each attempt is forwarded for an address of its own, so that the throttle admits it."""

    def __init__(self, http: httpx.AsyncClient, company_id: str) -> None:
        self._http = http
        self._company_id = company_id
        self._numbers = count()

    async def guess(self, username: str | None = None) -> None:
        number = next(self._numbers)
        response = await self._http.post(
            "/api/v1/login",
            json={
                "contract_version": 1,
                "tenant_id": self._company_id,
                "username": username or f"unknown-{number}",
                "password": "not the password",
            },
            headers={"X-Forwarded-For": f"2001:db8:{number >> 16:x}:{number & 0xFFFF:x}::1"},
        )
        assert response.status_code == 401, response.text

    @asynccontextmanager
    async def burst(self) -> AsyncIterator[None]:
        """Keeps every hashing thread busy, with a queue behind it."""
        over = asyncio.Event()

        async def keep_guessing() -> None:
            while not over.is_set():
                await self.guess()

        async with asyncio.TaskGroup() as clients:
            for _ in range(CLIENTS):
                clients.create_task(keep_guessing())
            await asyncio.sleep(0.1)
            yield
            over.set()


async def measure(bench: Bench) -> list[Result]:
    filled = await bench.company(bench.scaled(10_000, least=200), name=secrets.token_hex(8))
    async with bench.serving(trusted_proxies="127.0.0.1") as served:
        admin = served.client(filled.secret)
        logins = Logins(served.http, filled.company.id)
        return [
            *await _query_during_burst(bench, admin, logins),
            await _unknown_against_known(bench, admin, logins),
        ]


async def _query_during_burst(bench: Bench, admin: Client, logins: Logins) -> list[Result]:
    async def query() -> None:
        await admin.ok("/company/learning/query", query={"kind": "tool_artifact"})

    await query()
    rounds, repeats = [], bench.scaled(400, least=10)
    for _ in range(bench.rounds):
        quiet = await _percentiles(query, repeats)
        async with logins.burst():
            rounds.append((await _percentiles(query, repeats), quiet))

    def result(name: str, percent: int, at_most: float | None) -> Result:
        pairs = [(busy[percent - 1], quiet[percent - 1]) for busy, quiet in rounds]
        ours, theirs = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
        return Result(
            f"`/query` during a burst of logins against without, {name}",
            [busy / quiet for busy, quiet in pairs],
            at_most,
            detail=f"{ours:.2f} ms against {theirs:.2f} ms",
        )

    return [result("median", 50, 2), result("95th percentile", 95, None)]


async def _percentiles(work: Work, repeats: int) -> list[float]:
    times = [await seconds(work) for _ in range(repeats)]
    return statistics.quantiles(times, n=100, method="inclusive")


async def _unknown_against_known(bench: Bench, admin: Client, logins: Logins) -> Result:
    repeats = bench.scaled(20, least=2)
    # Four guesses for each account, so that every one is recorded and none meets a lock.
    key_id = (await admin.get("/identity")).json()["credential"]["id"]
    usernames = [f"known-{number}" for number in range(bench.rounds * repeats // 4 + 1)]
    for username in usernames:
        await admin.ok(
            "/login-accounts", username=username, password=PASSWORD, credential_id=key_id
        )
    known = iter(usernames * 4)
    return await bench.time_ratio(
        "Refusing a wrong password against refusing an unknown user",
        lambda: logins.guess(next(known)),
        logins.guess,
        at_most=1.1,
        repeats=repeats,
    )


if __name__ == "__main__":
    main(measure)
