"""Clients of the API, and the companies that tests work in."""

import json
from dataclasses import dataclass, replace

import httpx
import sqlalchemy as sa

from app.audit.verifying import verify_company
from app.core.capabilities import ADMINISTRATIVE, CAPABILITIES, ROLES
from app.store import Company, Statement, Step
from learning_ledger import AsyncLedger
from tests.support.contract import check_response

AGENT_CAPABILITIES = [each for each in CAPABILITIES if each not in ADMINISTRATIVE]
SHARED = {"project_id": "billing", "agent_id": "clerk", "mission_id": None, "visibility": "shared"}
PRIVATE = SHARED | {"visibility": "private"}
EVERY_SCOPE = {
    "version": "company_scopes_v1",
    "projects": {"mode": "all"},
    "agents": {"mode": "all"},
    "missions": {"mode": "all"},
    "allow_unassigned_mission": True,
    "visibilities": ["private", "shared"],
}


def http_client(**options):
    """Checks every response against the OpenAPI document."""
    defaults = {"base_url": "http://ledger", "timeout": 120, "trust_env": False, "verify": False}
    return httpx.AsyncClient(event_hooks={"response": [check_response]}, **defaults | options)


def succeeded(response):
    assert response.is_success, f"{response.status_code}: {response.text}"
    return response.json()


def refused(response, status, code=None, *, naming=""):
    """Asserts the refusal, and that its message holds the text `naming`."""
    assert response.status_code == status, f"{response.status_code}: {response.text}"
    error = response.json()["error"]
    assert error["code"] == (code or error["code"]), error
    assert naming in error["message"], error
    return error


@dataclass(frozen=True)
class Client:
    """One token's view of the API. Paths are under `/api/v1`."""

    http: httpx.AsyncClient
    secret: str
    credential: dict | None = None

    @property
    def headers(self):
        return {"Authorization": f"Bearer {self.secret}", "Content-Type": "application/json"}

    @property
    def ledger(self):
        """The same view through the Python client."""
        return AsyncLedger(token=self.secret, retries=0, http_client=self.http)

    def through(self, http):
        """The same token at another server."""
        return replace(self, http=http)

    async def send(self, path, content):
        return await self.http.post(f"/api/v1{path}", content=content, headers=self.headers)

    async def post(self, path, /, **members):
        body = json.dumps({"contract_version": 1, **members}, ensure_ascii=False)
        return await self.send(path, body.encode(errors="backslashreplace"))

    async def get(self, path, /, **parameters):
        return await self.http.get(f"/api/v1{path}", params=parameters, headers=self.headers)

    async def ok(self, path, /, **members):
        """The body of a POST that must succeed."""
        return succeeded(await self.post(path, **members))

    async def pages(self, path, /, **members):
        """Every item of a paged POST route."""
        items, cursor = [], None
        while True:
            page = (await self.ok(path, **members, cursor=cursor))["page"]
            items += page["items"]
            if (cursor := page["next_cursor"]) is None:
                return items

    async def key(self, subject_id, *capabilities, grants=None, **spec):
        """Issues a key: by default with all that an agent can be given, in every scope."""
        capabilities = capabilities or AGENT_CAPABILITIES
        if grants is None and ADMINISTRATIVE.isdisjoint(capabilities):
            spec.setdefault("scope_policy", EVERY_SCOPE)
        spec |= {"subject_id": subject_id, "capabilities": capabilities, "grants": grants or []}
        issued = await self.ok("/credentials", spec=spec)
        return Client(self.http, issued["secret"], issued["credential"])


@dataclass
class Tenant:
    """A company of one test, which is verified when the test ends unless it is `damaged`."""

    id: str
    admin: Client
    store: Company
    damaged: bool = False

    async def key(self, subject_id="dana", *capabilities, **spec):
        return await self.admin.key(subject_id, *capabilities, **spec)

    async def role(self, role, **spec):
        """A key of that role, whose subject has the role's name."""
        return await self.admin.key(role, *ROLES[role], **spec)

    async def verify(self):
        return await verify_company(self.store)

    async def rows(self, table):
        async with self.store.read() as reader:
            return [table.load(values) for values in await reader.fetch(table.all_rows)]

    async def dump(self):
        """Every stored row by table, to show that something changed nothing."""
        async with self.store.read() as reader:
            return {
                table.name: sorted(map(tuple, await reader.fetch(table.all_rows)), key=repr)
                for table in reader.schema.tables
            }

    async def tamper(self, change):
        """Runs a Core statement, or a step, behind the service's back."""
        self.damaged = True
        step = change if isinstance(change, Step) else Step(Statement(change), [{}])
        async with self.store.transaction() as transaction:
            assert await transaction.apply(step) != [0], "the damage missed"

    async def alter(self, table, row, **columns):
        key = [table.c[part] == getattr(row, part) for part in table.key]
        await self.tamper(sa.update(table.sql).where(table.of_company, *key).values(columns))

    async def remove(self, table, row):
        await self.tamper(table.deletes([row]))
