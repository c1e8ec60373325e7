"""A short procedure that is repeated through the faults, and checks each step at once."""

from abc import ABC, abstractmethod
from typing import Any

import httpx

from bench.soak.caller import Caller, Reply
from bench.soak.journal import Account, Journal
from bench.soak.rig import Rig


class Broken(Exception):
    """A promise was not kept, so the rest of the round would mean nothing."""


class Drill(ABC):
    def __init__(self, caller: Caller, journal: Journal, account: Account) -> None:
        self.caller = caller
        self.account = account
        self.secret = account.admin_secret
        self.round = 0
        self._journal = journal

    async def prepare(self, rig: Rig) -> None:  # noqa: B027 - most need nothing
        """Comes before any fault, so it may send what cannot be repeated."""

    @abstractmethod
    async def run(self) -> None: ...

    async def problems(self, http: httpx.AsyncClient) -> list[str]:
        """What can only be checked afterwards."""
        return []

    async def rehearse(self) -> None:
        name = type(self).__name__
        self.round += 1
        try:
            await self.run()
        except Broken as broken:
            self._journal.problems[f"{name}: {broken}"] += 1
        self._journal.drills[name] += 1

    async def post(self, path: str, secret: str = "", /, **members: object) -> dict[str, Any]:
        return _accepted(path, await self.caller.post(secret or self.secret, path, **members))

    async def get(self, path: str, secret: str = "") -> dict[str, Any]:
        return _accepted(path, await self.caller.get(secret or self.secret, path))

    async def refused(self, code: str, path: str, secret: str = "", /, **members: object) -> None:
        status, body = await self.caller.post(secret or self.secret, path, **members)
        given = body.get("error", {}).get("code", status)
        expect(given == code, f"{path} answered {given}, not {code}")


def expect(holds: object, otherwise: str) -> None:
    if not holds:
        raise Broken(otherwise)


def _accepted(path: str, reply: Reply) -> dict[str, Any]:
    expect(reply.status < 300, f"{path} answered {reply.body.get('error')}")
    return reply.body
