"""The operator's drill, on a small company of its own, and the usage that the operator sees."""

import json
from collections.abc import AsyncIterator
from typing import Any

import httpx

from bench.soak.drill import Drill, expect
from bench.soak.journal import Account
from bench.soak.rig import Rig
from tests.support.api import AGENT_CAPABILITIES, EVERY_SCOPE, SHARED, Client, succeeded
from tests.support.conversations import user
from tests.support.deployment import OPERATOR_TOKEN
from tests.support.operator import COMPANIES, operate

_COMPANY = "acme-small"
_APPEND = "/conversations/append"


class Operating(Drill):
    async def prepare(self, rig: Rig) -> None:
        created = await self.post(COMPANIES, OPERATOR_TOKEN, tenant_id=_COMPANY, subject_id="admin")
        self.secret = created["secret"]
        spec = {"subject_id": "engine", "capabilities": AGENT_CAPABILITIES, "grants": []}
        issued = await self.post("/credentials", spec=spec | {"scope_policy": EVERY_SCOPE})
        self._engine = issued["secret"]

    async def run(self) -> None:
        answer = await self.post(_APPEND, self._engine, **self._turn("taken"))
        expect(answer["messages"][0]["seq"] == self.round, "a message was lost, or one too many")
        stored = (await self.get("/company/usage"))["stored_bytes"]
        await self._set(max_stored_bytes=stored)
        await self.refused("quota_exceeded", _APPEND, self._engine, **self._turn("full"))
        await self._set(default_quota=True, suspended=True)
        await self.refused("company_suspended", _APPEND, self._engine, **self._turn("suspended"))
        await self._set(suspended=False)
        companies = (await self.get(COMPANIES, OPERATOR_TOKEN))["page"]["items"]
        listed = {each["tenant_id"]: each["stored_bytes"] for each in companies}
        expect(listed.get(_COMPANY) == stored, "refused writes changed the usage")

    async def problems(self, http: httpx.AsyncClient) -> list[str]:
        lines = await Client(http, self.secret).post("/company/ledger/verify")
        last = json.loads(lines.content.splitlines()[-1])
        return [] if last.get("report", {}).get("ok") else [f"{_COMPANY}: verify gave {last}"]

    async def _set(self, **terms: object) -> None:
        await self.post(f"{COMPANIES}/{_COMPANY}", OPERATOR_TOKEN, **terms)

    def _turn(self, text: str) -> dict[str, Any]:
        ids = {"thread": "rounds", "request_id": f"{text}-{self.round}"}
        return {"scope": SHARED, **ids, "started_by": None, "messages": [user(text)]}


async def misreported_usage(admin: Client, account: Account) -> AsyncIterator[str]:
    """Both come from the totals that `verify` has just held against the rows."""
    usage = succeeded(await admin.get("/company/usage"))
    company = succeeded(await operate(admin.http, account.company_id))["company"]
    if not 0 < usage["stored_bytes"] == company["stored_bytes"]:
        yield f"usage is {usage['stored_bytes']}, and the operator sees {company['stored_bytes']}"
