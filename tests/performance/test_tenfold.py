"""What lists and jobs read does not grow with the company, pinned without a clock."""

import pytest

from app.core.types import MAX_I64
from app.retention.running import Run, preview
from app.retention.schemas import RetentionRule
from app.search.meaning.backlog import BATCH, chains_behind
from app.search.meaning.nearest import _SKETCHES
from app.store import Chain
from app.values.expiring import sweep_expired
from bench import jobs
from bench.support.things import AGENT, RARE, REGULAR, Things
from tests.performance.statement_log import logging_cluster, observing, rows_visited
from tests.support.api import SHARED, succeeded
from tests.support.deployment import Deployment
from tests.support.retention import rule, set_rules

CROWD, PAGE = 600, 3


@pytest.fixture(scope="module")
def cluster():
    with logging_cluster() as cluster:
        yield cluster


@pytest.fixture(scope="module")
async def company(anyio_backend, cluster, tmp_path_factory):
    deployment = Deployment.of(tmp_path_factory.mktemp("tenfold") / "data", cluster.url)
    async with deployment.running() as running, running.company() as company:
        company.running = running
        company.things = things = Things(company.store, agents=4, rare=2 * PAGE + 2)
        for sort in (things.keys, things.memory, things.pending, things.holds, things.threads):
            await things.add(sort, CROWD)
        await deployment.sql("ANALYZE")
        yield company


def visited(observed, table):
    scans = [scan for scan in observed.scans if scan["Relation Name"] == table]
    assert scans, f"{table} was not read"
    return sum(map(rows_visited, scans))


@pytest.mark.parametrize("order", ["id", "newest"])
async def test_keys_of_a_rare_status_are_found_by_it(cluster, company, order):
    async with observing(cluster) as observed:
        found = await company.admin.get("/credentials", status="revoked", order=order, limit=PAGE)
    assert len(succeeded(found)["page"]["items"]) == PAGE
    assert visited(observed, "listed_keys") < CROWD / 20
    # A condition on a later column of an index passes over entries without counting them.
    indexes = {plan_index for scan in observed.scans for plan_index in _indexes(scan)}
    assert any(name.startswith("listed_keys_by_status") for name in indexes)


def _indexes(node):
    yield node.get("Index Name", "")
    for child in node.get("Plans", ()):
        yield from _indexes(child)


async def test_a_page_of_pending_changes_reads_no_others(cluster, company):
    engine, cursor = await company.key("engine"), None
    for _ in range(2):
        asked = {"scope": SHARED, "created_before_millis": MAX_I64, "cursor": cursor}
        async with observing(cluster) as observed:
            page = (await engine.ok("/learners/changes/pending", **asked, limit=PAGE))["page"]
        assert len(page["items"]) == PAGE
        assert visited(observed, "changes") <= PAGE + 1
        cursor = page["next_cursor"]


@pytest.mark.parametrize("place", ["project_id", "agent_id"])
async def test_a_persons_threads_in_one_place_pass_none_elsewhere(cluster, company, place):
    asked = {"user_id": RARE.user_id, place: getattr(RARE, place), "limit": PAGE}
    async with observing(cluster) as observed:
        page = (await company.admin.ok("/company/conversations/query", **asked))["page"]
    assert len(page["items"]) == PAGE
    assert visited(observed, "thread_owners") + visited(observed, "threads") < CROWD / 20


async def test_a_thread_of_a_named_agent_is_looked_up(cluster, company):
    asked = {"project_id": AGENT.project_id, "agent_id": AGENT.agent_id, "thread": "thread-12"}
    async with observing(cluster) as observed:
        page = (await company.admin.ok("/company/conversations/query", **asked))["page"]
    assert len(page["items"]) == visited(observed, "threads") == 1


async def test_expiry_reads_the_holds_for_a_batch_and_not_for_each_value(cluster, company):
    await company.things.add(company.things.expired_values, 10)
    async with observing(cluster) as observed:
        assert (await sweep_expired(company.store)).due == 10
    assert visited(observed, "holds") <= 3 * CROWD


async def test_retention_with_nothing_due_reads_no_holds(cluster, company):
    await set_rules(company, rule("messages"))
    async with observing(cluster) as observed:
        await Run(company.running.store, company.store, None).complete()
    assert visited(observed, "holds") <= 2


async def test_retention_looks_up_each_changes_document_by_its_whole_key(cluster, company):
    async with observing(cluster) as observed:
        await preview(company.store, [RetentionRule(type="documents", days=1e-8)])
    conditions = [each.get("Index Cond", "") for each in observed.scans if each["Actual Loops"] > 1]
    look_ups = [each for each in conditions if "changes." in each]
    assert look_ups
    assert all("table_name" in each and "changes.subject" in each for each in look_ups), look_ups


async def test_the_look_for_missing_vectors_reads_no_entry_that_has_one(cluster, company):
    await jobs.pass_over_texts(company.store)
    async with observing(cluster) as observed, company.store.read(keyed=True) as reader:
        behind, _ = await chains_behind(reader, jobs.MODEL, b"")
    assert behind == []
    assert visited(observed, "search_entries") == 0


async def test_storing_vectors_reads_none_of_those_before(cluster, company):
    """The table was empty when it was analysed, as when a model is first set."""
    await jobs.pass_over_texts(company.store)
    await company.things.add(company.things.threads, 2 * BATCH)
    async with observing(cluster) as observed:
        assert await jobs.store_vectors(company.store) == 2 * BATCH
    assert visited(observed, "search_vectors") == 0


async def test_a_recall_gets_the_index_of_sketches(cluster, company):
    part = {"chain": Chain.of_learner(REGULAR).id, "source": "messages", "model": jobs.MODEL}
    async with observing(cluster) as observed, company.store.read(keyed=True) as reader:
        await reader.fetch(_SKETCHES, **part, since=0, until=MAX_I64, limit=PAGE)
    (scan,) = observed.scans
    assert (scan["Node Type"], scan["Index Name"]) == ("Index Only Scan", "search_vectors_sketches")
