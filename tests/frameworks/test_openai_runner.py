"""A real `Runner`, with a scripted model, against a server process."""

import asyncio
import sys
import uuid
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from agents import Agent, RunConfig, Runner, SQLiteSession, function_tool, set_tracing_disabled
from agents.testing import ScriptedModel, assistant_message, function_call

from learning_ledger import AsyncLedger
from learning_ledger.errors import LearningFrozen, Unreachable, UserForgotten
from learning_ledger.openai_agents import LedgerSession
from tests.erasure.support import files_holding, forget, tables_holding
from tests.support import snapshots
from tests.support.learners import AGENT_TARGET
from tests.support.processes import ROOT, run_command

PLACE = {"project_id": "billing", "agent_id": "clerk"}

set_tracing_disabled(True)  # Or the SDK would try to send traces to OpenAI.


@function_tool
def find_invoice(number: int) -> str:
    return f"{number} was paid"


@function_tool(needs_approval=True)
def refund(number: int) -> str:
    return f"{number} was refunded"


def clerk(*steps, tools=(find_invoice, refund)):
    """Each step is the words of an answer, or a call."""
    script = [[assistant_message(step) if isinstance(step, str) else step] for step in steps]
    return Agent(name="Clerk", model=ScriptedModel(script), tools=list(tools))


def call(tool, **arguments):
    return function_call(tool, arguments, call_id=f"call-{tool}")


def session_on(ledger, user="dana"):
    return LedgerSession("chat-1", ledger, project="billing", agent="clerk", user=user)


@pytest.fixture
async def token(company):
    capabilities = ("memory_read", "memory_write", "memory_review", "learner_host")
    return (await company.key("runner", *capabilities)).secret


@pytest.fixture
async def ledger(server, token):
    async with AsyncLedger(server.url, token, retries=0) as ledger:
        yield ledger


async def several_turns(session):
    """All that the model was given, over plain, streamed, interrupted and windowed runs."""
    agent = clerk(
        *(call("find_invoice", number=4471), "It was paid."),
        *(call("find_invoice", number=4472), "So was that."),
        *(call("refund", number=4471), "Refunded."),
        *("You are welcome.", "Goodbye."),
    )
    await Runner.run(agent, "Was 4471 paid?", session=session)
    async for _ in Runner.run_streamed(agent, "And 4472?", session=session).stream_events():
        pass
    paused = await Runner.run(agent, "Refund the first.", session=session)
    state = paused.to_state()
    state.approve(paused.interruptions[0])
    await Runner.run(agent, state, session=session)
    windowed = RunConfig(session_settings={"limit": 2})
    await Runner.run(agent, "Thanks.", session=session, run_config=windowed)
    await session.pop_item()
    await Runner.run(agent, "Bye.", session=session)
    return [each.input for each in agent.model.calls], await session.get_items()


async def test_the_model_is_given_what_the_sdks_session_would_give_it(ledger):
    with closing(SQLiteSession("chat-1")) as theirs:
        inputs, items = await several_turns(theirs)
    assert (len(inputs), len(items)) == (8, 15)
    assert await several_turns(session_on(ledger)) == (inputs, items)


async def test_it_remembers_across_a_restart_and_fails_meanwhile(deployment, serve, token):
    first = await serve(deployment)
    async with AsyncLedger(first.url, token, retries=0) as ledger:
        agent = clerk(call("find_invoice", number=4471), "It was paid.", "You asked about 4471.")
        before = await Runner.run(agent, "Was 4471 paid?", session=session_on(ledger))
        first.kill()
        with pytest.raises(Unreachable):
            await Runner.run(agent, "Anyone there?", session=session_on(ledger))
        assert len(agent.model.calls) == 2

        await serve(deployment, "--port", urlsplit(first.url).port)
        await Runner.run(agent, "What did I ask?", session=session_on(ledger))
    asked = {"role": "user", "content": "What did I ask?"}
    assert agent.model.calls[-1].input == [*before.to_input_list(), asked]


async def test_a_freeze_stops_the_learning_and_a_rollback_undoes_it(company, ledger):
    @function_tool
    async def remember(name: str) -> str:
        try:
            await ledger.notes.save(**PLACE, shelf="project", name=name, content="A fact.")
        except LearningFrozen:
            return "frozen"
        return "kept"

    async def told_to_remember(name):
        agent = clerk(call("remember", name=name), "Done.", tools=[remember])
        await Runner.run(agent, f"Remember {name}.", session=session)
        return agent.model.calls[-1].input[-1]["output"]

    session, snapshot = session_on(ledger), await snapshots.take(company)
    assert await told_to_remember("first") == "kept"
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="frozen")
    assert await told_to_remember("second") == "frozen"
    assert len(await snapshots.memory(company)) == 1

    await snapshots.roll_back(company, snapshot)
    assert await snapshots.memory(company) == {}
    assert len(await session.get_items()) == 8


async def test_memory_that_is_off_stops_the_run_before_the_model(company, ledger):
    agent, session = clerk("Hello."), session_on(ledger)
    await Runner.run(agent, "Hello.", session=session)
    await company.admin.ok("/company/freezes", target=AGENT_TARGET, mode="off")

    for attempt in (
        Runner.run(agent, "Still there?", session=session),
        session.pop_item(),
        session.clear_session(),
        session_on(ledger, None).get_items(),
    ):
        with pytest.raises(LearningFrozen):
            await attempt
    await company.admin.ok("/company/freezes/lift", target=AGENT_TARGET, mode="off")
    assert (len(agent.model.calls), len(await session.get_items())) == (1, 2)


async def test_after_a_forget_a_marker_is_in_no_stored_byte(running, company, server, ledger):
    marker, session = uuid.uuid4().hex, session_on(ledger)
    agent = clerk(f"Cleared {marker}", call("find_invoice", number=marker), marker, "Hello, Erin.")
    await Runner.run(agent, f"I am {marker}", session=session)
    await session.clear_session()
    await Runner.run(agent, f"{marker} " * 5000, session=session)
    await session.pop_item()
    await Runner.run(agent, "I am Erin.", session=session_on(ledger, "erin"))
    assert "messages" in await tables_holding(running, company, marker)
    on_sqlite = running.deployment.dialect == "sqlite"
    assert bool(files_holding(running.deployment, marker)) == on_sqlite

    await forget(company, "dana")

    assert await tables_holding(running, company, marker) == set()
    assert files_holding(running.deployment, marker) == set()
    assert marker not in server.output
    for attempt in (
        Runner.run(agent, "Remember me?", session=session),
        session.add_items([{"role": "user", "content": marker}]),
        session.pop_item(),
        session.clear_session(),
    ):
        with pytest.raises(UserForgotten):
            await attempt
    assert len(await session_on(ledger, "erin").get_items()) == 2


@pytest.mark.sqlite
async def test_the_example_remembers_from_one_run_to_the_next(server, token):
    async def run(said):
        variables = {"LEDGER_URL": server.url, "LEDGER_TOKEN": token}
        command = [sys.executable, ROOT / "examples/openai_agents_session.py"]
        done = await asyncio.to_thread(run_command, variables, said, command=command)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    assert await run("I want euros.") == "Noted. This is our first talk.\n"
    assert await run("What did I ask for?") == "Earlier you said: I want euros.\n"
