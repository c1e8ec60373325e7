"""A company of a usual size beside one with ten times as much of each thing, and services alike."""

import secrets
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from app.activity.indexing import catch_up
from app.core.scope import Actor, Scope, Space
from app.experiences.schemas import ExperienceCommand
from app.experiences.service import report
from app.identity.credentials import bootstrap_again, create_company
from app.procedures.evaluations import submit
from app.procedures.schemas import EvaluationSubmission
from app.store import Company, Store, Write
from app.web.caller import Caller
from bench.support import dataset
from bench.support.harness import Bench, Served
from bench.support.things import Things
from tests.support import experiences, procedures, samples
from tests.support.api import SHARED, Client
from tests.support.deployment import Deployment, Running, empty_database

TIMES = (10, 1)
"""The tenfold comes first, as the work does in a ratio."""

ON_TRIAL, REPORTED_ON, CONTESTED, UNCONTESTED = "on-trial", "reported-on", "contested", "alone"


@dataclass(frozen=True)
class Stocked:
    company: Company
    secret: str
    """An administrator's key."""
    things: Things
    size: int
    """How many it has of each plentiful thing."""


def usual_size(bench: Bench) -> int:
    return bench.scaled(1000, least=40)


def page_size(bench: Bench) -> int:
    """The usual company has more than this of everything, the rare things too."""
    return min(25, usual_size(bench) // 40)


async def both_companies(bench: Bench) -> list[Stocked]:
    """They are built only once."""
    existing, both = dict(await bench.store.companies()), []
    for size in (times * usual_size(bench) for times in TIMES):
        if is_new := (name := f"tenfold-{size}") not in existing:
            await create_company(bench.store, name, "bench")
        company = await bench.store.company(name)
        things = Things(company, agents=size // 25, rare=2 * page_size(bench) + 2)
        both.append(
            Stocked(company, (await bootstrap_again(company, "bench")).secret, things, size)
        )
        if is_new:
            async with bench.serving() as served:
                await _stock(both[-1], served)
        await catch_up(company)
    await _analyse(bench.store)
    return both


@asynccontextmanager
async def both_services(bench: Bench) -> AsyncIterator[list[Running]]:
    """Each in this process, with a database of its own and nothing but new companies."""
    async with AsyncExitStack() as stack:
        both = []
        for times in TIMES:
            url = bench.deployment.url
            url = url and await stack.enter_async_context(empty_database(url))
            directory = stack.enter_context(tempfile.TemporaryDirectory(prefix="ledger-bench-"))
            running = await stack.enter_async_context(Deployment.of(directory, url).running())
            for number in range(times * usual_size(bench) // 20):
                await create_company(running.store, f"company-{number}", "bench")
            await _analyse(running.store)
            both.append(running)
        yield both


async def _analyse(store: Store) -> None:
    """SQLite is left without statistics, as the service leaves it."""
    if store.dialect == "postgresql":
        await store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))


async def _stock(stocked: Stocked, served: Served) -> None:
    company, secret, things, size = vars(stocked).values()
    for plentiful in (things.keys, things.memory, things.pending, things.snapshots):
        await things.add(plentiful, size)
    for scarcer in (things.holds, things.freezes, things.receipts):
        await things.add(scarcer, size // 5)
    judge = await served.client(secret).key("judge")
    space = Space(company.id, Scope(**SHARED), None)
    await dataset.fill(company, judge.credential["id"], size, within=space)
    await _serve_procedures(judge, size)
    await _gather_evidence(company, judge, space, size // 10)


async def _serve_procedures(judge: Client, size: int) -> None:
    """A usual contest is between four active procedures."""
    lab = procedures.Lab(judge, SHARED)
    for policy, active in ((UNCONTESTED, 1), (CONTESTED, max(1, size // 250))):
        await judge.ok(
            "/learning/policies", id=policy, definition=samples.policy(**procedures.QUICK)
        )
        for id in (policy, *(secrets.token_hex(4) for _ in range(active - 1))):
            contract = {"policy_id": policy, "context_id": dataset.CONTEXT_ID}
            await lab.propose(id, **contract)
            await lab.drive(id, "Active", **contract)
        assert await lab.selected(**contract)


@dataclass(frozen=True, kw_only=True)
class _Within(Caller):
    """Makes all its writes in one transaction."""

    begun: Write

    def write_by(self, rule: Callable[[Write], Awaitable[Any]], space: Space) -> Awaitable[Any]:
        return rule(self.begun)


async def _gather_evidence(company: Company, judge: Client, space: Space, count: int) -> None:
    endless = samples.policy(qualification_trials=1_000_000)
    await judge.ok("/learning/policies", id=ON_TRIAL, definition=endless)
    contract = {"policy_id": ON_TRIAL, "context_id": dataset.CONTEXT_ID}
    await procedures.Lab(judge, SHARED).propose(ON_TRIAL, **contract)
    receipt = await experiences.register(judge, REPORTED_ON, context_id=dataset.CONTEXT_ID)
    actor = Actor(subject_id="judge", credential_id=judge.credential["id"])
    async with company.write_alone(actor.credential_id) as write:
        caller = _Within(company, actor, frozenset(), bool, bool, begun=write)
        for number in range(1, count + 1):
            trial = EvaluationSubmission(**procedures.submission(f"case-{number}", **contract))
            await submit(caller, space, ON_TRIAL, trial)
            command = experiences.command(receipt, event_id=f"e{number}", expected_revision=number)
            await report(caller, space, REPORTED_ON, ExperienceCommand(**command))
