"""What makes the hot requests fast, pinned without a clock: few round trips, and index plans."""

import re
import uuid

import pytest

from app.records import tables
from app.store import Statement
from bench.paging import last_page_cursor
from bench.support import dataset
from tests.performance.statement_log import counting_trips, logging_cluster, observing, rows_visited
from tests.support import experiences
from tests.support.conversations import Conversation, user
from tests.support.deployment import Deployment
from tests.support.notes import Shelf, stock
from tests.support.recall import Recall
from tests.support.samples import artifact
from tests.support.values import Values, written

RECORDS = 3000
CATALOG = "/company/learning"
KIND = dataset.MAIN_KIND
SCOPE = {"project_id": "project-0", "agent_id": "agent-0", "visibility": "shared"}
# PostgreSQL plans a statement anew five times, and may then keep one plan for all parameters.
RUNS = 7
# Many companies with two chains each, and many more chains for the one that is measured.
UNEVEN_COMPANIES = """
    INSERT INTO heads
    SELECT CASE WHEN nth < 4000 THEN 'tiny-' || nth / 2 ELSE company_id END,
           sha256(nth::text::bytea), chain_key, namespace, agent_key, user_id, last_id, last_hash,
           seq, forgotten
    FROM (SELECT * FROM heads LIMIT 1) AS model, generate_series(1, 8000) AS nth
"""


@pytest.fixture(scope="module")
def cluster():
    # The few keys here are rightly read whole. With that ruled out, only a missing index causes it.
    with logging_cluster(enable_seqscan="off") as cluster:
        yield cluster


@pytest.fixture(scope="module")
async def running(anyio_backend, cluster, tmp_path_factory):
    deployment = Deployment.of(tmp_path_factory.mktemp("hot") / "data", cluster.url)
    async with deployment.running() as running:
        yield running


@pytest.fixture(scope="module")
async def company(running):
    async with running.company() as company:
        await dataset.fill(company.store, company.admin.credential["id"], RECORDS)
        company.damaged = True
        yield company


@pytest.fixture(scope="module")
async def requests(cluster, running, company):
    admin, writer = company.admin, await company.key("bench")
    place = {"project_id": "billing", "agent_id": "clerk", "user_id": "regular"}
    shelf, values = Shelf(writer, "user", user_id="regular"), Values(writer, "regular")
    for each in (shelf, Shelf(writer)):
        await each.save("rotation", "Passwords rotate monthly.")
    await values.put("mood", {"word": "calm"})
    # Enough of each that a walk over a part of the index stands out from a look-up.
    await stock(company.store, {f"note-{nth}": f"filler{nth}" for nth in range(200)})
    for batch in range(4):
        await values.write(*(written(f"k{batch}-{n}", {"n": f"v{n}"}) for n in range(50)))

    superuser = running.deployment.configured(
        database_url=cluster.url.replace("ledger@", "postgres@")
    )
    for statement in (UNEVEN_COMPANIES, "ANALYZE"):
        await superuser.sql(statement)
    cursor = await last_page_cursor(running.store, company.store)

    # After ANALYZE, so that the planner takes it for as short as most threads are.
    chat = Conversation(writer, "long")
    for _ in range(5):
        await chat.append(*[user()] * 100, started_by="regular")
    await chat.append(user("When do passwords rotate?"), started_by="regular")

    def catalog(path, **members):
        return lambda: admin.ok(CATALOG + path, **members)

    async def reading(kind):
        page = await admin.ok(f"{CATALOG}/query", query={"kind": kind})
        return catalog("/read", resource=page["page"]["entries"][0]["resource"])

    def write():
        request = experiences.request(id=new(), context_id=dataset.CONTEXT_ID)
        return writer.ok("/experiences", scope=SCOPE, request=request)

    def search(query):
        return writer.ok("/notes/search", **place, query=query)

    def new():
        return uuid.uuid4().hex

    fruitless = {"kind": KIND, "filter": {"text": "nowhere"}, "max_scanned_records": 200}
    return {
        "first page": catalog("/query", query={"kind": KIND}),
        "last page": catalog("/query", query={"kind": KIND, "cursor": cursor}),
        "fruitless scan": catalog("/query", query=fruitless),
        "read an experience": await reading(KIND),
        "read a procedure": await reading("procedure"),
        "rare word": catalog("/search", query={"filter": {"text": dataset.RARE_WORD}}),
        "common word": catalog("/search", query={"filter": {"text": dataset.COMMON_WORD}}),
        "rare status": catalog("/search", query={"status": dataset.RARE_STATUS}),
        "summary": catalog("/summary"),
        "write": write,
        "artifact": lambda: writer.ok("/tools/artifacts", scope=SCOPE, artifact=artifact(id=new())),
        "end of a thread": lambda: chat.read(after_seq=400),
        "append": lambda: Conversation(writer, "short").append(user(), started_by="regular"),
        "new note": lambda: shelf.save(new(), "Invoices are due in thirty days."),
        "note saved again": lambda: shelf.save("rotation", f"Passwords rotate {new()} {new()}."),
        "note search": lambda: search("password rotation"),
        "note search for a sentence": lambda: search("How often is the password policy changed?"),
        "recall": lambda: Recall(writer, "regular").items("password rotation"),
        "values by words": lambda: values.search(query="calm"),
        "values by prefix": lambda: values.post("/search", prefix=["facts"]),
        "put": lambda: values.put("mood", {"word": new()}),
        "get": lambda: values.get("mood"),
    }


# Each begins with the credential's look-up. Of BEGIN and COMMIT, only a write's COMMIT takes one.
ROUND_TRIPS = {
    "first page": 2,
    "last page": 2,
    "fruitless scan": 3,
    "read an experience": 2,
    "read a procedure": 2,
    "rare word": 5,
    "common word": 5,
    "rare status": 4,
    "summary": 2,
    "write": 5,
    "artifact": 5,
    "end of a thread": 3,
    "append": 5,
    "new note": 5,
    "note saved again": 5,
    "note search": 3,
    "note search for a sentence": 3,
    "recall": 8,
    "values by words": 8,
    "values by prefix": 2,
    "put": 5,
    "get": 2,
}


@pytest.mark.parametrize(("name", "expected"), ROUND_TRIPS.items())
async def test_round_trips(requests, name, expected):
    await requests[name]()
    with counting_trips() as trips:
        await requests[name]()
    assert len(trips) == expected, trips


@pytest.mark.parametrize("name", ["first page", "last page", "read an experience", "write"])
async def test_the_hottest_statements_are_not_planned_anew(cluster, requests, name):
    async with observing(cluster) as observed:
        await requests[name]()
    # A plan that was made for one execution holds the company in place of its parameter.
    conditions = [scan["Index Cond"] for scan in observed.scans if scan["Alias"] == "records"]
    assert conditions
    assert all(re.search(r"company_id = \(?\$\d", each) for each in conditions), conditions


@pytest.mark.parametrize("name", ROUND_TRIPS)
async def test_every_table_is_read_through_an_index_under_row_level_security(
    cluster, requests, name
):
    async with observing(cluster) as observed:
        for _ in range(RUNS):
            await requests[name]()

    assert any("current_setting" in str(plan) for plan in observed.plans)
    assert len(observed.scans) > RUNS
    # The summary adds up 64 rows for each kind and status.
    found = walks(observed, most_rows=400 if name == "summary" else 110)
    assert [(scan["Relation Name"], scan.get("Index Cond")) for scan in found] == []


async def test_a_statement_that_no_index_serves_is_caught(cluster, company):
    """With sequential scans off, it gets an index plan too, and so only its rows give it away."""
    by_title = Statement(tables.RECORDS.select().where(tables.RECORDS.c.title == "nothing"))
    async with observing(cluster) as observed, company.store.read(keyed=True) as reader:
        assert not await reader.fetch(by_title)

    (walk,) = walks(observed, most_rows=400)
    assert walk["Node Type"] != "Seq Scan"


def walks(observed, *, most_rows):
    return [scan for scan in observed.scans if rows_visited(scan) > most_rows]
