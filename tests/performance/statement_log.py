"""What PostgreSQL was sent and how it ran it, as its own log tells."""

import json
import re
from contextlib import contextmanager
from dataclasses import dataclass, field

from tests.support.postgres import Cluster, find_programs, need

_LOGGING = {
    "shared_preload_libraries": "auto_explain",
    "auto_explain.log_min_duration": 0,
    "auto_explain.log_analyze": "on",
    "auto_explain.log_format": "json",
    "log_statement": "all",
    "log_line_prefix": "@",
}


def logging_cluster(**settings):
    need(find_programs(), "PostgreSQL")
    return Cluster(fsync="off", autovacuum="off", **_LOGGING, **settings)


@dataclass
class Observed:
    messages: list = field(default_factory=list)
    """One for each round trip."""
    plans: list = field(default_factory=list)

    @property
    def scans(self):
        """The nodes of all plans that read a table."""
        nodes = [plan["Plan"] for plan in self.plans]
        for node in nodes:
            nodes += node.get("Plans", ())
        return [node for node in nodes if "Relation Name" in node and "Scan" in node["Node Type"]]


def rows_visited(scan):
    each_loop = scan["Actual Rows"] + scan.get("Rows Removed by Filter", 0)
    return each_loop * scan["Actual Loops"]


@contextmanager
def observing(cluster):
    observed = Observed()
    with (cluster.directory / "server.log").open(errors="replace") as log:
        log.seek(0, 2)
        yield observed
        for entry in re.split(r"^@", log.read(), flags=re.MULTILINE):
            if message := re.match(r"LOG: +(?:statement|execute \S+): (.*)", entry, re.DOTALL):
                observed.messages.append(message[1])
            elif plan := re.match(r"LOG: +duration: .*? plan:(.*)", entry, re.DOTALL):
                observed.plans.append(json.loads(plan[1]))
