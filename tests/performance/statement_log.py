"""What PostgreSQL was sent and how it ran it, as its own log tells."""

import json
import re
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field

import asyncpg
import pytest

from tests.support.deployment import run_sql
from tests.support.postgres import Cluster, find_programs, need
from tests.support.processes import eventually

_BUSY = "SELECT pid FROM pg_stat_activity WHERE xact_start IS NOT NULL AND pid <> pg_backend_pid()"
_LOGGING = {
    "shared_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_analyze": "on",
    "auto_explain.log_format": "json",
    "log_line_prefix": "@",
}


def logging_cluster(**settings):
    need(find_programs(), "PostgreSQL")
    return Cluster(fsync="off", autovacuum="off", **_LOGGING, **settings)


@dataclass
class Observed:
    plans: list = field(default_factory=list)

    @property
    def scans(self):
        """The nodes of all plans that read a table."""
        nodes = [plan["Plan"] for plan in self.plans]
        for node in nodes:
            nodes += node.get("Plans", ())
        return [node for node in nodes if "Relation Name" in node and "Scan" in node["Node Type"]]


@contextmanager
def counting_trips():
    """Gives a list of the statements whose answer the service waits for."""
    trips = []

    def counted(method):
        def call(connection, sql, *arguments, **options):
            trips.append(sql)
            return method(connection, sql, *arguments, **options)

        return call

    with pytest.MonkeyPatch.context() as patch:
        for name in ("execute", "executemany", "fetch", "fetchmany"):
            patch.setattr(asyncpg.Connection, name, counted(getattr(asyncpg.Connection, name)))
        yield trips


def rows_visited(scan):
    each_loop = scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)
    return each_loop * scan["Actual Loops"]


@asynccontextmanager
async def observing(cluster):
    async def is_at_rest():
        """A read's COMMIT is not waited for, and its last plan is logged only then."""
        return await run_sql(cluster.url, _BUSY) == []

    await eventually(is_at_rest)
    observed = Observed()
    with (cluster.directory / "server.log").open(errors="replace") as log:
        log.seek(0, 2)
        yield observed
        await eventually(is_at_rest)
        for entry in re.split(r"^@", log.read(), flags=re.MULTILINE):
            plan = re.match(r"LOG: +duration: .*? plan:(.*)", entry, re.DOTALL)
            if plan and "pg_stat_activity" not in entry:
                observed.plans.append(json.loads(plan[1]))
