"""No route walks a table, even for a company that came after PostgreSQL's last ANALYZE."""

import pytest

from app.activity.indexing import catch_up
from app.learners.freezing import FreezeTarget, freeze
from app.memory import changes
from app.memory.documents import DocumentKey
from app.snapshots.service import record
from app.store import Learner
from app.store.erasure.forget import insert_forgotten
from app.store.tree.sealing import seal
from app.wiring import SCHEMA
from tests.fuzz.valid import ROUTES_IN_ORDER, ValidRequests, send
from tests.performance.statement_log import logging_cluster, observing, rows_visited
from tests.support import notes
from tests.support.conversations import Conversation, calls, user
from tests.support.deployment import Deployment

CROWD = 300
RECORDING = ("experience_register", "procedure_propose", "evaluation_submit")
ISOLATED = {table.name: table for table in SCHEMA.tables if table.isolated}
# These are for reading all that the company has of a sort.
WHOLE = {
    "ledger_verify",
    "tombstones_read",
    "note_block",
    "catalog_summarize",
    "erasure_find",
    "usage_read",
}
# The table's rows under other names while it is analysed, and the company's own only afterwards.
HIDE_FROM_STATISTICS = """
    DO $$ BEGIN
        SET LOCAL session_replication_role = replica;
        CREATE TEMP TABLE own ON COMMIT DROP AS SELECT * FROM {table};
        DELETE FROM {table};
        INSERT INTO {table} (company_id, {columns})
        SELECT 'older-' || nth, {columns} FROM own, generate_series(1, 10) AS nth;
        ANALYZE {table};
        INSERT INTO {table} SELECT * FROM own;
    END $$
"""


@pytest.fixture(scope="module")
def cluster():
    with logging_cluster() as cluster:
        yield cluster


async def crowd(company, valid):
    """Gives each table some hundred rows."""
    engine = await company.key("engine")
    author = engine.credential["id"]
    await notes.stock(company.store, {f"note-{nth}": f"word{nth}" for nth in range(CROWD)})
    sealed = await seal(company.store)
    async with company.store.write_alone(author) as write:
        for nth in range(CROWD):
            place = {"project_id": f"project-{nth % 5}", "agent_id": f"agent-{nth % 15}"}
            key = DocumentKey(Learner(*place.values(), f"person-{nth}"), "lessons", f"topic-{nth}")
            await changes.move(write, key, "A lesson.", **place, reason="Stocked.")
            await insert_forgotten(write, f"{nth:064}")
            await record(write, sealed, "manual")
    for nth in range(CROWD):
        await valid.create(RECORDING[nth % len(RECORDING)])
        turn = {"started_by": f"person-{nth}", "session_id": f"session-{nth}"}
        await Conversation(engine, f"thread-{nth}").append(user(), calls("open"), **turn)
        await freeze(company.store, author, FreezeTarget(None, f"idle-{nth}"), "frozen", None)
    # Only a name that is unknown is searched for among all the others.
    await freeze(company.store, author, FreezeTarget(None, "night-auditor"), "off", None)
    for name in ("customer-1042", "customer-2210"):
        await Conversation(engine, "known").append(user(), started_by=name)
    await catch_up(company.store)


async def test_no_route_walks_a_table(cluster, tmp_path):
    deployment = Deployment.of(tmp_path / "data", cluster.url)
    superuser = deployment.configured(database_url=cluster.url.replace("ledger@", "postgres@"))
    async with deployment.running() as running, running.company() as company:
        valid = ValidRequests(company)
        await valid.plant()
        await crowd(company, valid)
        for name, table in ISOLATED.items():
            columns = ", ".join(f'"{column}"' for column in table.columns)
            await superuser.sql(HIDE_FROM_STATISTICS.format(table=name, columns=columns))

        scans = []
        for route in ROUTES_IN_ORDER:
            request, token = await valid.make(route.name)
            async with observing(cluster) as observed:
                response = await send(running.http, route, request, token)
            assert response.is_success, (route.name, response.text)
            scans += [(route.name, scan) for scan in observed.scans]

    assert len(scans) > len(ROUTES_IN_ORDER)
    assert [
        (
            name,
            scan["Relation Name"],
            scan.get("Index Cond"),
            scan.get("Filter"),
            rows_visited(scan),
        )
        for name, scan in scans
        if rows_visited(scan) > CROWD * 0.7 and name not in WHOLE
    ] == []
    # Those that must read it all show that the tables are crowded enough to tell.
    assert any(rows_visited(scan) > CROWD * 0.7 for _, scan in scans)
