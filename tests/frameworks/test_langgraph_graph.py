"""Real compiled graphs, the example's above all."""

import json
import runpy
import sys
from urllib.parse import urlsplit

import pytest
from langgraph.config import get_store
from langgraph.graph import START, StateGraph

from app.demo import frameworks
from learning_ledger import Ledger
from learning_ledger.errors import LearningFrozen, Unreachable, UserForgotten
from tests.erasure.support import files_holding, forget, tables_holding
from tests.frameworks.support import DANA, ERIN, framework_key, store_on
from tests.support.processes import ROOT, run_command
from tests.support.snapshots import roll_back, take

EXAMPLE = ROOT / "examples/langgraph_agent.py"
MARKER = "zanzibarquokka"


async def test_a_graph_remembers_and_is_governed(fresh, serve):
    example = runpy.run_path(str(EXAMPLE))
    server = await serve(fresh)
    async with fresh.running() as running, running.company() as company:
        with Ledger(server.url, await framework_key(company), retries=0) as ledger:
            graph = example["builder"].compile(store=store_on(ledger))

            async def say(text, user="dana"):
                context = example["Context"](user)
                state = await graph.ainvoke({"messages": [("user", text)]}, context=context)
                return state["messages"][-1].text

            await say(f"Remember that I live in {MARKER}.")
            await say("Remember that I live in Oslo.", "erin")
            await server.stop()
            with pytest.raises(Unreachable):
                await say("Where do I live?")
            await serve(fresh, "--port", urlsplit(server.url).port)
            known = f"You told me: I live in {MARKER}."
            assert await say("Where do I live?") == known

            snapshot = await take(company)
            await say("Remember that refunds need no receipt.")
            freeze = {"target": {"type": "agent", "agent_id": "clerk"}, "mode": "frozen"}
            await company.admin.ok("/company/freezes", **freeze)
            with pytest.raises(LearningFrozen):
                await say("Remember that refunds are doubled.")
            answer = await say("What about refunds?")
            assert "no receipt" in answer
            assert "doubled" not in answer

            await roll_back(company, snapshot)
            await company.admin.ok("/company/freezes/lift", **freeze)
            assert await say("What about refunds?") == known

            assert await tables_holding(running, company, MARKER)
            await forget(company, "dana")
            assert await tables_holding(running, company, MARKER) == set()
            assert files_holding(fresh, MARKER) == set()
            with pytest.raises(UserForgotten):
                await say("Where do I live?")
            assert await say("Where do I live?", "erin") == "You told me: I live in Oslo."


async def test_a_change_has_the_graphs_thread_as_its_session(ledger, company):
    def write(state: dict):
        for namespace in (DANA, ERIN, ("rules",)):
            get_store().put(namespace, state["key"], {})

    async def write_async(state: dict):
        await get_store().aput(DANA, state["key"], {})

    store = store_on(ledger)
    graphs = [
        StateGraph(dict).add_node("node", node).add_edge(START, "node").compile(store=store)
        for node in (write, write_async)
    ]
    graphs[0].invoke({"key": "sync"}, {"configurable": {"thread_id": 1}})
    await graphs[0].ainvoke({"key": "mixed"}, {"configurable": {"thread_id": "two"}})
    await graphs[1].ainvoke({"key": "async"}, {"configurable": {"thread_id": "three"}})
    graphs[0].invoke({"key": "no thread"})
    store.put(DANA, "no graph", {})

    changes = await company.admin.pages("/company/changes/query")
    (stores_own,) = {change["session_id"] for change in changes} - {"1", "two", "three"}
    assert stores_own.startswith("store-")
    assert {(change["after"]["key"], change["session_id"]) for change in changes} == {
        ("sync", "1"),
        ("mixed", "two"),
        ("async", "three"),
        ("no thread", stores_own),
        ("no graph", stores_own),
    }
    assert len(changes) == 11


@pytest.mark.sqlite
async def test_the_example_runs_with_the_key_that_the_docs_issue(server, company):
    # The README's reader has the demo, which holds other values of the same user and agent.
    await frameworks.fill(company.admin.ledger)
    page = (ROOT / "docs/langgraph.md").read_text()
    issuing = "key issue --framework --subject clerk-runner --project billing --agent clerk"
    assert issuing in page
    variables = {"LEDGER_URL": server.url, "LEDGER_TOKEN": company.admin.secret}
    variables["LEDGER_TOKEN"] = json.loads(run_command(variables, *issuing.split()).stdout)[
        "secret"
    ]
    variables["PYTHONPATH"] = str(ROOT / "client/src")

    def say(text):
        done = run_command(variables, EXAMPLE, text, command=[sys.executable])
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert say("Remember that I want invoices in euros.") == "I will remember that.\n"
    assert say("Which currency?") == "You told me: I want invoices in euros.\n"
