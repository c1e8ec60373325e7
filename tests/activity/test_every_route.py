"""Made from the route table: each write, and each look at personal content, leaves an event."""

import pytest

from app.activity import tables
from app.activity.actions import ACTION_OF_KIND
from app.core.capabilities import ADMINISTRATIVE
from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests, send
from tests.support.activity import actions, following
from tests.support.api import SHARED
from tests.support.conversations import Conversation, user
from tests.support.learners import Learning

PRIVATE = "zyxwvut"
# What is made from the ledger afterwards.
NO_WRITE = {
    *(table.name for table in (tables.EVENTS, tables.TIME_BOUNDS, tables.PROGRESS)),
    *("seal_queue", "leaves", "tree_nodes", "checkpoints"),
}
# An administrator's route leaves an event unless it is here, so a new one cannot go unconsidered.
SHOW_NO_PERSONAL_CONTENT = {
    "activity_query",
    "activity_query_own",
    "conversation_company_query",
    "credential_list",
    "credential_read",
    "erasure_receipts",
    "freeze_list",
    "hold_list",
    "login_list_accounts",
    "login_read_account",
    "retention_read",
    "retention_run",
    "review_query_agents",
    "review_query_learners",
    "snapshot_list",
    "sso_read",
    "tombstones_read",
    "usage_read",
    "webhook_list",
}
READ_ONLY_AREAS = ("catalog_", "ledger_")


async def plant_personal_content(company):
    """Of the person whom the routes' examples ask about."""
    engine = await company.key("engine")
    said = f"Was the invoice paid? {PRIVATE}"
    await Learning(engine, SHARED, "dana").kept(after={"text": said})
    await Learning(engine, SHARED, "dana").pending(subject="later", after={"text": said})
    await Conversation(engine, "private").append(user(said), started_by="dana")


async def stored(company):
    return {name: rows for name, rows in (await company.dump()).items() if name not in NO_WRITE}


async def faults_of(route, company, http, valid, feed):
    request, token = await valid.make(route.name)
    if "dry_run" in request.get("body", {}):
        request["body"]["dry_run"] = False
    if route.name == "freeze_lift":
        target = {name: request["body"][name] for name in ("target", "mode")}
        await company.admin.ok("/company/freezes", **target)
    await feed.news()
    before = await stored(company)
    response = await send(http, route, request, token)
    assert response.is_success, (route.name, response.text)
    events = actions(await feed.news())

    if "other" in events:
        yield "writes a kind of ledger row that is no action"
    if not events and await stored(company) != before:
        yield "writes, and leaves no event"
    if not events and ADMINISTRATIVE.intersection(route.declared.permission.company_wide):
        is_quiet = route.name in SHOW_NO_PERSONAL_CONTENT or route.name.startswith(READ_ONLY_AREAS)
        if PRIVATE in response.text or not is_quiet:
            yield "may show personal content, and leaves no event"


async def faults_in(routes, company, http):
    valid = ValidRequests(company)
    await valid.plant()
    await plant_personal_content(company)
    feed = await following(company.admin)
    return [
        (route.name, fault)
        for route in routes
        async for fault in faults_of(route, company, http, valid, feed)
    ]


async def test_no_route_writes_or_shows_personal_content_without_an_event(running, company):
    assert await faults_in(ROUTES_IN_ORDER, company, running.http) == []


@pytest.mark.sqlite
async def test_a_route_that_drops_its_event_is_caught(running, company, monkeypatch):
    async def look_away(*_, **__):
        pass

    monkeypatch.setattr("app.learners.admin_routes.record_look", look_away)
    monkeypatch.setattr("app.activity.actions._ACCOMPANYING", {"policy"})
    monkeypatch.delitem(ACTION_OF_KIND, "context")
    names = ["review_query_memory", "policy_register", "context_register"]
    routes = [route for route in ROUTES_IN_ORDER if route.name in names]

    assert [name for name, _ in await faults_in(routes, company, running.http)] == names
