"""A page of each list, in a company with ten times as much of each thing as a usual one."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

from app.core.types import MAX_I64
from app.store import COMPANY_CHAIN
from app.wiring import ROUTES
from bench.support import tenfold
from bench.support.harness import Bench, Served, main
from bench.support.ratios import Result
from bench.support.things import AGENT, RARE, REGULAR
from tests.support.api import SHARED, Client, succeeded
from tests.support.learners import Learning
from tests.support.operator import operate
from tests.support.receiver import Receiver

ELSEWHERE = {
    "catalog_query": "paging",
    "catalog_search": "search",
    "review_query_changes": "review_queue",
    "note_search": "note_search",
    "memory_recall": "recall_cost",
    "memory_recall_as_agent": "recall_cost",  # The same search, for an administrator.
    "conversation_read": "conversation_cost",
    "conversation_context": "conversation_cost",
    "conversation_company_read": "conversation_cost",  # Likewise.
    "erasure_find": "find_cost",
    "activity_query": "activity_feed",
}
"""The paged routes that another benchmark measures at two sizes, or whose twin it does."""

COMPANIES = "operator_list_companies"


class Page:
    def __init__(self, route: str, case: str = "", *, grows: bool = False, **members: Any) -> None:
        """One that `grows` must read all there is of something, so its target is for each of those.

        A member that is a function is given the `Lister`.
        """
        self.route = next(each for each in ROUTES if each.name == route)
        self.case, self.grows, self.members = case, grows, members


@dataclass(frozen=True)
class Lister:
    admin: Client
    engine: Client
    limit: int
    traced: dict[str, str]
    """By project, a change that a page of sessions was shown."""

    async def count(self, page: Page) -> int:
        """Of the items on the page."""
        members = {k: v(self) if callable(v) else v for k, v in page.members.items()}
        model = page.route.body_model or page.route.query_model
        if model and "limit" in model.model_fields:
            members["limit"] = self.limit
        client = self.engine if "scope" in members else self.admin
        path = page.route.path.removeprefix("/api/v1")
        send = client.get if page.route.method == "GET" else client.post
        return _items_in(succeeded(await send(path, **members)))


def _items_in(answer: Any) -> int:
    listed = ("items", "entries", "events", "sessions", "breakdown", "webhooks", "served_ids")
    inner = answer.get("page") or answer.get("trace") or answer
    return next(len(inner[name]) for name in listed if name in inner)


def _resource(id: str, kind: str = "procedure") -> dict[str, Any]:
    return {"kind": kind, "id": id, "scope": SHARED}


def _query(**members: Any) -> Callable[[Lister], Any]:
    return lambda lister: {"limit": lister.limit, **members}


def _traced(project_id: str) -> Callable[[Lister], str]:
    return lambda lister: lister.traced[project_id]


def _old_thread(lister: Lister) -> str:
    """One of the first that is not rare, and is the common agent's."""
    return f"thread-{3 * (lister.limit + 1)}"


_OF_AGENT: dict[str, Any] = {"scope": SHARED}
_OF_PERSON: dict[str, Any] = {"scope": SHARED, "user_id": REGULAR.user_id}
_FILTERS: dict[str, dict[str, Any]] = {
    "no filter": {},
    "a common project": {"project_id": AGENT.project_id},
    "a rare project": {"project_id": RARE.project_id},
    "a rare agent": {"agent_id": RARE.agent_id},
    "a common person": {"user_id": REGULAR.user_id},
    "that person in a rare project": {"user_id": RARE.user_id, "project_id": RARE.project_id},
}
_ON_TRIAL = _resource(tenfold.ON_TRIAL)

PAGES = [
    Page("credential_list", "by id", order="id"),
    Page("credential_list", "newest first", order="newest"),
    Page("credential_list", "a common subject, by id", subject_id="service", order="id"),
    Page("credential_list", "a rare subject, by id", subject_id="staff-2", order="id"),
    Page("credential_list", "a rare status, by id", status="revoked", order="id"),
    Page("credential_list", "a rare status, newest first", status="revoked", order="newest"),
    Page("login_list_accounts"),
    Page("login_list_accounts", "a rare subject", subject_id="staff-2"),
    Page("ledger_chains"),
    Page("ledger_rows", chain_key=COMPANY_CHAIN.key),
    Page("snapshot_list"),
    Page("erasure_receipts"),
    Page("erasure_receipts", "a rare person", user_id="visitor"),
    Page("hold_list"),
    Page("freeze_list"),
    Page("freeze_list", "a rare person", user_id="visitor"),
    Page("review_query_learners"),
    Page("review_query_learners", "a common project", project_id=AGENT.project_id),
    Page("review_query_learners", "a rare project", project_id=RARE.project_id),
    Page("review_query_learners", "counting values", count_values=True),
    Page("review_query_learners", "a person", user_id=REGULAR.user_id),
    Page(
        "review_query_learners", "counting theirs", grows=True, user_id="regular", count_values=True
    ),
    Page("review_query_agents"),
    *(Page("review_query_memory", case, table="lessons", **by) for case, by in _FILTERS.items()),
    Page("review_query_memory", "values", table="values"),
    Page("review_query_memory", "an agent's notes", table="notes", agent_id=AGENT.agent_id),
    Page("learner_list_docs", table="lessons", **_OF_PERSON),
    Page("learner_query_changes", "an agent's", **_OF_AGENT),
    Page("learner_query_changes", "a person's", **_OF_PERSON),
    Page("learner_list_pending", created_before_millis=MAX_I64, **_OF_AGENT),
    Page("conversation_query", **_OF_AGENT),
    *(Page("conversation_company_query", case, **by) for case, by in _FILTERS.items()),
    Page("conversation_company_query", "an old thread's name", grows=True, thread="thread-0"),
    Page(
        "conversation_company_query",
        "that, with its agent",
        thread=_old_thread,
        project_id=AGENT.project_id,
        agent_id=AGENT.agent_id,
    ),
    Page("value_search", "a person's", **_OF_PERSON),
    Page("value_search", "all users', filtered", all_users=True, filter={"n": 1}, **_OF_AGENT),
    Page("value_namespaces", "a person's", **_OF_PERSON),
    Page("value_namespaces", "all users', one deep", all_users=True, max_depth=1, **_OF_AGENT),
    Page("procedure_query", **_OF_AGENT),
    Page("procedure_query", "a rare state", state="Rejected", **_OF_AGENT),
    Page("tool_query_development", **_OF_AGENT),
    Page("tool_query_development", "a state", state="requested", **_OF_AGENT),
    Page("catalog_trials", resource=_ON_TRIAL),
    Page("catalog_query_evidence", query=_query(resource=_ON_TRIAL, kind="paired_evaluation")),
    Page("experience_history", attempt_id=tenfold.REPORTED_ON, query=_query(), **_OF_AGENT),
    Page("catalog_served", "one that is active", resources=[_resource(tenfold.UNCONTESTED)]),
    Page("catalog_served", "many that are", grows=True, resources=[_resource(tenfold.CONTESTED)]),
    Page("activity_query_own"),
    Page("webhook_list"),
    Page("usage_read", grows=True),
    Page("incident_trace", "in a project of one agent", change_id=_traced(AGENT.project_id)),
    Page("incident_trace", "in one of many", grows=True, change_id=_traced("project-0")),
]


async def measure(bench: Bench) -> list[Result]:
    both, limit = await tenfold.both_companies(bench), tenfold.page_size(bench)
    results = []
    async with (
        Receiver().listening() as receiver,
        bench.serving(outbound_allow="127.0.0.1") as served,
        _lister(served, both[0], limit, receiver) as large,
        _lister(served, both[1], limit, receiver) as usual,
    ):
        for page in PAGES:
            name = ": ".join(filter(None, [f"`{page.route.name}` at tenfold", page.case]))
            works = [partial(each.count, page) for each in (large, usual)]
            counts = [await work() for work in works]
            assert 0 < counts[0] == counts[1], f"{name} has pages of {counts}"
            at_most = 15 if page.grows else 1.5
            results.append(await bench.time_ratio(name, *works, at_most=at_most, repeats=8))
    async with tenfold.both_services(bench) as services:

        async def companies(http: Any) -> None:
            assert _items_in(succeeded(await operate(http, query={"limit": limit}))) == limit

        works = [partial(companies, each.http) for each in services]
        name = f"`{COMPANIES}` at tenfold"
        return [*results, await bench.time_ratio(name, *works, at_most=1.5, repeats=8)]


@asynccontextmanager
async def _lister(
    served: Served, stocked: tenfold.Stocked, limit: int, receiver: Receiver
) -> AsyncIterator[Lister]:
    admin = served.client(stocked.secret)
    engine, traced = await admin.key("engine"), {}
    for project_id, agent_id in (AGENT[:2], ("project-0", "agent-0")):
        reader = Learning(engine, SHARED).about(
            f"reader-{engine.credential['id']}", project_id=project_id, agent_id=agent_id
        )
        traced[project_id] = (await reader.kept())["id"]
        for session_id in (f"{reader.user_id}-{number}" for number in range(limit)):
            await reader.join(session_id)
            await reader.pages("/docs", table="lessons", session_id=session_id)
            await reader.pending(session_id=session_id, subject=session_id)
    for _ in range(limit):  # A page of the administrator's own activity.
        await admin.ok("/company/snapshots")
    webhook = (await admin.ok("/company/webhooks", url=receiver.url))["webhook"]
    try:
        yield Lister(admin, engine, limit, traced)
    finally:
        await admin.ok("/company/webhooks/delete", webhook_id=webhook["id"])


if __name__ == "__main__":
    main(measure)
