"""What a thread once held does not slow the work on what it holds now."""

from tests.performance.statement_log import logging_cluster, observing, rows_visited
from tests.support.conversations import Conversation, item
from tests.support.deployment import Deployment


async def test_no_request_steps_over_a_long_or_a_cleared_history(anyio_backend, tmp_path):
    with logging_cluster() as cluster:
        deployment = Deployment.of(tmp_path / "data", cluster.url)
        async with deployment.running() as running, running.company() as company:
            chat = Conversation(await company.key("engine"))
            # The planner knows a service in which threads are short, and nothing was withdrawn yet.
            for number in range(30):
                short = Conversation(chat.client, f"thread-{number}")
                await short.append(*[item("other")] * 20, started_by=f"person-{number}")
            await deployment.sql("ANALYZE messages, withdrawals")
            for _ in range(3):
                await chat.append(*[item("old")] * 100, started_by="erin")
            async with observing(cluster) as long:
                for whose in ({}, {"started_by": "erin"}):
                    await chat.read(last=5, **whose)
                    await chat.withdraw(last=1, **whose)

            await chat.withdraw(all=True)
            async with observing(cluster) as cleared:
                await chat.threads()
                await chat.append(*[item("new")] * 5, started_by="erin")
                for whose in ({}, {"started_by": "erin"}):
                    await chat.read(**whose)
                    await chat.read(last=50, **whose)
                await chat.context()

    for observed in (long, cleared):
        for table in ("messages", "withdrawals"):
            scans = [scan for scan in observed.scans if scan["Relation Name"] == table]
            most = max(scans, key=rows_visited)
            assert 0 < rows_visited(most) <= 20, most
