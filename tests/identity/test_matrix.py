"""Every route against every sort of caller, generated from the route table."""

import re
from dataclasses import dataclass
from itertools import product

import jsonschema_rs
import pytest

from app.core.capabilities import ADMINISTRATIVE, CAPABILITIES, ROLES, with_implied
from app.main import create_app
from app.web.examples import DIGEST, SCOPE
from app.web.permissions import ANY_CREDENTIAL
from app.web.routing import Route
from app.wiring import ROUTES
from tests.erasure import planting
from tests.erasure.support import holds, learn, say
from tests.identity.logins import create_account
from tests.support.api import AGENT_CAPABILITIES, Client, Tenant, refused
from tests.support.contract import document
from tests.support.deployment import OPERATOR_TOKEN, Deployment
from tests.support.notes import Shelf
from tests.support.operator import set_terms
from tests.support.snapshots import take

# Pages and files, which hold no company's data. `/metrics` has a token of its own.
# `/mcp` calls the routes with its caller's key, and is tried by itself.
PLAIN_PATHS = re.compile(r"/|/openapi\.json|/metrics|/mcp|/(docs|console)(/.*)?")
UNKNOWN_ID = "00000000-0000-4000-8000-000000000000"
SUBJECT = "subject-of-the-matrix"
NO_SCOPE = "scope: no grant"
OTHER_PROJECT = "marketing"

PUBLIC = [route for route in ROUTES if route.declared.permission.public]
OF_OPERATOR = [route for route in ROUTES if route.declared.permission.operator]
GUARDED = [route for route in ROUTES if route not in (*PUBLIC, *OF_OPERATOR)]
FOR_AGENTS = [
    route for route in GUARDED if ADMINISTRATIVE.isdisjoint(route.declared.permission.company_wide)
]
SCOPED = [
    route
    for route in GUARDED
    if route.declared.permission.scoped or route.declared.permission.by_request
]


def each(routes):
    return pytest.mark.parametrize("route", routes, ids=lambda route: route.name)


def scope_of(route):
    return {"mission_id": None, **(route.declared.example or {}).get("scope", SCOPE)}


def in_both_visibilities(scopes):
    both = [scope | {"visibility": each} for scope in scopes for each in ("shared", "private")]
    return list({tuple(sorted(scope.items())): scope for scope in both}.values())


GRANTS = in_both_visibilities([SCOPE, *map(scope_of, SCOPED)])
NEAR_MISSES = [
    grant | {part: "elsewhere"}
    for grant in GRANTS
    for part in ("project_id", "agent_id", "mission_id")
]


def parameters_of(route, place, record_id):
    """A valid value for each required parameter in the path or in the query."""
    operation = document()["paths"][route.path_format][route.method.lower()]
    return {
        parameter["name"]: next(
            value
            for value in (record_id, DIGEST, 1, *parameter["schema"].get("enum", ()))
            if jsonschema_rs.is_valid(parameter["schema"], value)
        )
        for parameter in operation.get("parameters", ())
        if parameter["in"] == place and parameter["required"]
    }


async def send(client, route, *, record_id=UNKNOWN_ID, headers=None, example=None):
    example = example or route.declared.example
    return await client.http.request(
        route.method,
        route.path_format.format(**parameters_of(route, "path", record_id)),
        params=parameters_of(route, "query", record_id),
        json=None if example is None else {"contract_version": 1, **example},
        headers=client.headers if headers is None else headers,
    )


def refusal_by_permission(route, response):
    """The message, if a capability or a scope was lacking. The route's own refusals pass."""
    # Logout alone takes a session's token and no key.
    assert response.status_code != 401 or route.path == "/api/v1/logout", response.text
    assert response.status_code < 500, response.text
    message = response.json()["error"]["message"] if response.status_code == 403 else ""
    return message if "lacks the capability" in message or NO_SCOPE in message else None


@dataclass
class Keys:
    company: Tenant
    complete: Client
    revoked: Client
    elsewhere: Client
    only: dict
    all_but: dict
    of_visibility: dict
    of_role: dict
    suspended: Client


@pytest.fixture(scope="module")
async def keys(running):
    async with running.company() as company, running.company() as stopped:
        suspended = await stopped.key(SUBJECT, *CAPABILITIES, grants=GRANTS)
        await set_terms(stopped, suspended=True)

        async def key(capabilities=CAPABILITIES, grants=GRANTS):
            return await company.key(SUBJECT, *capabilities, grants=grants)

        revoked = await key()
        path = f"/credentials/{revoked.credential['id']}/revoke"
        await company.admin.ok(path, expected_revision=1)
        yield Keys(
            company,
            complete=await key(),
            revoked=revoked,
            elsewhere=await key(grants=NEAR_MISSES),
            only={each: await key([each]) for each in CAPABILITIES},
            all_but={
                each: await key([c for c in CAPABILITIES if each not in with_implied([c])])
                for each in CAPABILITIES
            },
            of_visibility={
                each: await key(grants=[grant for grant in GRANTS if grant["visibility"] == each])
                for each in ("shared", "private")
            },
            of_role={role: await company.role(role) for role in ROLES},
            suspended=suspended,
        )


@dataclass
class Neighbour:
    company: Tenant
    key_id: str
    account_id: str


async def chained_rows(company):
    async with company.store.read() as reader:
        return {
            tuple(row)
            for table in reader.schema.chained
            for row in await reader.fetch(table.all_rows)
        }


@pytest.fixture(scope="module")
async def neighbour(running):
    """A company that holds whatever the examples write, under the ids that they read."""
    async with running.company() as company:
        key = await company.key(SUBJECT, *CAPABILITIES, grants=GRANTS)
        account = await create_account(company, key, SUBJECT)
        for _ in range(3):  # Some examples build on others.
            for route in reversed(FOR_AGENTS):
                await send(key, route)
        yield Neighbour(company, key.credential["id"], account["id"])


@dataclass
class Person:
    """Someone with data of every sort in the examples' project, all of which holds a marker."""

    owner: planting.Owner
    targets: dict
    """For members of a request, the values that lead to this data."""

    async def host(self, project_id):
        grants = [grant | {"project_id": project_id} for grant in GRANTS]
        return await self.owner.company.key("host", *AGENT_CAPABILITIES, grants=grants)

    def is_theirs(self, row):
        return holds(row, self.owner.marker)

    def requests(self, route, project_id):
        """The route's example, aimed from this project at each of the targets."""
        example = route.declared.example
        if example is None:
            return [None]
        fields = route.body_model.model_fields
        choices = {name: values for name, values in self.targets.items() if name in fields}
        if "scope" in fields:
            choices["scope"] = in_both_visibilities([scope_of(route) | {"project_id": project_id}])
        if "project_id" in fields:
            choices["project_id"] = [project_id]
        if "query" in choices and not isinstance(example.get("query"), str):
            del choices["query"]
        return [
            example | dict(zip(choices, each, strict=True)) for each in product(*choices.values())
        ]


@pytest.fixture(scope="module")
async def person(running):
    async with running.company() as company:
        engine = await planting.open_company(company)
        owner = await planting.Owner.arrive(company, engine)
        name, marker = owner.name, owner.marker
        snapshot = await take(company)
        await planting.plant_everywhere(owner)
        await say(engine, name, "thread", marker)
        asking = await company.key(name, "memory_write")
        changes = [
            await learn(engine, name, "lesson", marker, keep=False),
            await Shelf(asking, "user").patch("greeting", "then", "later"),
            await Shelf(engine, "user", user_id=name).save("hosted", marker),
            await Shelf(engine, user_id=name).save("greeting", f"then {marker}"),
            # From the host's own project, but to a note with words from the other.
            await Shelf(asking, "user", OTHER_PROJECT).patch("greeting", "then", "now"),
        ]
        targets = {
            "user_id": [name, None],
            "started_by": [name],
            "change_id": [change["id"] for change in changes],
            "shelf": ["user", "project"],
            "name": ["greeting"],
            "old_text": ["then"],
            "query": [marker[:8]],
            "thread": ["thread"],
            "snapshot_id": [snapshot["id"]],
            "index": [None],
            "dry_run": [True, False],
            "refs": [[{"namespace": ["facts"], "key": "brief"}]],
            "prefix": [[]],
            "filter": [None],
        }
        yield Person(owner, targets)


def test_every_route_of_the_application_declares_a_permission(tmp_path):
    settings = Deployment.of(tmp_path).configured(metrics_token="m" * 32).settings()
    served = create_app(settings).routes

    assert [route for route in served if isinstance(route, Route)] == ROUTES
    plain = [route.path or "/" for route in served if not isinstance(route, Route)]
    assert [path for path in plain if not PLAIN_PATHS.fullmatch(path)] == []


def test_only_the_known_routes_need_no_capability():
    public = {route.path for route in PUBLIC}
    any_token = {route.path for route in ROUTES if route.declared.permission == ANY_CREDENTIAL}

    assert public == {
        "/health",
        "/ready",
        "/api/v1/login",
        "/api/v1/login/sso",
        "/api/v1/login/sso/finish",
    }
    assert any_token == {"/api/v1/identity", "/api/v1/logout", "/api/v1/login/password"}


def test_administration_needs_an_administrator():
    for route in ROUTES:
        if route.path.startswith("/api/v1/company/"):
            assert ADMINISTRATIVE & {*route.declared.permission.company_wide}, route.name
        if re.match(r"/api/v1/(credentials|login-accounts|company/(sso|webhooks))\b", route.path):
            assert "credential_admin" in route.declared.permission.company_wide, route.name


@each([route for route in ROUTES if route.body_model])
def test_a_route_with_a_body_has_a_valid_example(route):
    assert route.declared.example is not None
    route.body_model.model_validate({"contract_version": 1, **route.declared.example})


@each(GUARDED)
async def test_only_a_live_key_of_a_company_that_is_not_suspended_is_taken(keys, route):
    operator = Client(keys.complete.http, OPERATOR_TOKEN)

    refused(await send(operator, route), 401, "unauthorized")
    refused(await send(keys.suspended, route), 403, "company_suspended")
    refused(await send(keys.complete, route, headers={}), 401, "unauthorized")
    refused(await send(keys.revoked, route), 401, "unauthorized")


async def test_the_mcp_route_takes_only_a_live_key_and_opens_nothing_to_a_role(keys):
    def search(key):
        tool = {"name": "memory_search", "arguments": {"query": "hours"}}
        return key.http.post(
            "/mcp",
            params={"project": SCOPE["project_id"], "agent": SCOPE["agent_id"]},
            json={"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": tool},
            headers=key.headers | {"Accept": "application/json, text/event-stream"},
        )

    for key, status, code in [
        (Client(keys.complete.http, OPERATOR_TOKEN), 401, "unauthorized"),
        (keys.revoked, 401, "unauthorized"),
        (keys.suspended, 403, "company_suspended"),
    ]:
        response = await search(key)
        assert (response.status_code, response.json()["error"]["data"]) == (status, {"code": code})
    for key in keys.of_role.values():
        assert (await search(key)).json()["result"]["isError"]
    assert not (await search(keys.complete)).json()["result"].get("isError")


@each(OF_OPERATOR)
async def test_a_route_of_the_operator_takes_no_other_token(keys, route):
    assert route.path.startswith("/operator/")
    refused(await send(keys.complete, route, headers={}), 401, "unauthorized")
    for key in (keys.complete, keys.suspended, *keys.of_role.values()):
        refused(await send(key, route), 401, "unauthorized", naming="LEDGER_OPERATOR_TOKEN")


@pytest.mark.parametrize("role", ROLES)
async def test_a_role_opens_its_own_routes_and_no_others(keys, role):
    held = with_implied(ROLES[role])
    for route in GUARDED:
        permission = route.declared.permission
        lacking = {*permission.company_wide, *permission.scoped, *permission.by_request} - held
        response = await send(keys.of_role[role], route)
        if lacking:
            message = refused(response, 403, "forbidden")["message"]
            assert any(each in message for each in (*lacking, "learner_host")), route.name
        else:
            assert refusal_by_permission(route, response) is None, route.name


OPENED_BY = {
    "company_audit": """
        activity_query erasure_receipts ledger_chains ledger_checkpoint ledger_consistency
        ledger_inclusion ledger_rows ledger_verify tombstones_read usage_read
    """,
    "company_read": """
        catalog_query catalog_query_evidence catalog_read catalog_read_evidence catalog_search
        catalog_served catalog_summarize catalog_trials conversation_company_query
        conversation_company_read erasure_find freeze_list hold_list incident_read_source
        incident_trace memory_recall_as_agent retention_read review_query_agents
        review_query_changes review_query_learners review_query_memory snapshot_list
    """,
    "company_review": """
        activity_query_own catalog_suspend freeze_lift freeze_set incident_contain incident_undo
        review_decide_change snapshot_roll_back snapshot_take
    """,
    "company_erase": """
        erasure_export erasure_forget erasure_redact hold_place hold_release retention_run
        retention_set
    """,
}


@pytest.mark.parametrize("capability", OPENED_BY)
def test_each_capability_opens_just_what_the_manual_says(capability):
    opened = [route for route in ROUTES if capability in route.declared.permission.company_wide]

    assert sorted(route.name for route in opened) == OPENED_BY[capability].split()


async def test_no_answer_to_an_auditor_holds_content(person):
    company, marker = person.owner.company, person.owner.marker
    auditor, viewer = await company.role("auditor"), await company.role("viewer")
    learner = {"type": "learner", "project_id": "billing", "agent_id": "idle", "user_id": "x"}
    await company.admin.ok("/company/freezes", target=learner, mode="frozen", reason=marker)
    await company.admin.ok("/company/snapshots", label=marker)

    async def answers(key, route):
        examples = person.requests(route, SCOPE["project_id"])
        return [(await send(key, route, example=each)).text for each in examples]

    seen = [text for route in GUARDED for text in await answers(auditor, route)]
    for head in await auditor.pages("/company/ledger/chains"):
        seen.append(str(await auditor.pages("/company/ledger/rows", chain_key=head["chain_key"])))

    assert [text for text in seen if marker in text] == []
    (reading,) = [route for route in GUARDED if route.name == "review_query_changes"]
    assert any(marker in text for text in await answers(viewer, reading))


@each(GUARDED)
async def test_a_route_needs_the_capabilities_that_it_declares(keys, route):
    permission = route.declared.permission
    required, one_of = {*permission.company_wide, *permission.scoped}, set(permission.by_request)

    assert refusal_by_permission(route, await send(keys.complete, route)) is None
    for capability in required:
        response = await send(keys.all_but[capability], route)
        refused(response, 403, "forbidden", naming=capability)

    for capability, key in keys.only.items():
        response = await send(key, route)
        if required - with_implied([capability]) or (one_of and capability not in one_of):
            message = refused(response, 403, "forbidden")["message"]
            # Another 403, such as that for an unknown id, would hide a missing check.
            assert any(each in message for each in {*required, *one_of, "learner_host"}), message
        elif message := refusal_by_permission(route, response):
            # What is asked may call for more, as a shared scope does for `learner_host`.
            assert not permission.company_wide, message
            assert NO_SCOPE not in message
            assert not message.endswith(f"capability {capability}")


@each(SCOPED)
async def test_a_scope_that_differs_in_any_part_is_refused(keys, route):
    assert refusal_by_permission(route, await send(keys.elsewhere, route))
    if route.declared.permission.scoped:
        other = "shared" if scope_of(route)["visibility"] == "private" else "private"
        refused(await send(keys.of_visibility[other], route), 403, "forbidden", naming=NO_SCOPE)


@each(GUARDED)
async def test_another_company_sees_and_changes_nothing(neighbour, other_company, route):
    outsider = await other_company.key("outsider", *CAPABILITIES, grants=GRANTS)
    record_id = neighbour.account_id if "login-accounts" in route.path else neighbour.key_id
    before = await chained_rows(neighbour.company)

    response = await send(outsider, route, record_id=record_id)

    assert refusal_by_permission(route, response) is None
    assert neighbour.company.id not in response.text
    assert SUBJECT not in response.text
    if route.param_convertors:
        assert response.status_code in (403, 404), response.text
    else:
        assert neighbour.key_id not in response.text
    # Rows may be added meanwhile, by the service's own background work.
    after = await chained_rows(neighbour.company)
    assert before <= after
    assert outsider.credential["id"] not in repr(after - before)


@each(FOR_AGENTS)
async def test_a_host_of_another_project_sees_and_changes_nothing_of_a_person(person, route):
    host = await person.host(OTHER_PROJECT)
    before = {row for row in await chained_rows(person.owner.company) if person.is_theirs(row)}

    for example in person.requests(route, OTHER_PROJECT):
        response = await send(host, route, example=example)
        assert refusal_by_permission(route, response) is None
        assert person.owner.marker not in response.text, example
    for example in person.requests(route, SCOPE["project_id"]) if route in SCOPED else ():
        response = await send(host, route, example=example)
        assert response.status_code == 400 or refusal_by_permission(route, response), example

    assert before <= await chained_rows(person.owner.company)


@pytest.mark.parametrize(
    "path",
    [
        *("notes/read", "notes/search", "notes/block", "conversations/read"),
        *("learners/state", "learners/changes/read", "learners/changes/query"),
        *("values/read", "values/search", "values/namespaces"),
    ],
)
async def test_the_same_requests_do_reach_the_person_from_their_project(person, path):
    (route,) = [route for route in SCOPED if route.path == f"/api/v1/{path}"]
    host = await person.host(SCOPE["project_id"])

    examples = person.requests(route, SCOPE["project_id"])
    responses = [await send(host, route, example=example) for example in examples]

    assert any(person.owner.marker in response.text for response in responses)
