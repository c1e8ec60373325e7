"""One run: writers, administrators and faults at once, paced by the count of writes."""

import asyncio
import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass

import httpx

from app.identity.credentials import create_company
from app.store import Store
from app.wiring import SCHEMA
from bench.soak.administrator import Administrator
from bench.soak.caller import Caller
from bench.soak.checking import check
from bench.soak.controls import Holding, OwnPassword, SignOnSettings, SpareWebhook
from bench.soak.drill import Drill
from bench.soak.following import follow, misfollowed
from bench.soak.incidents import Incident
from bench.soak.journal import Account, Journal
from bench.soak.mix import perform
from bench.soak.operating import Operating
from bench.soak.rig import Rig
from bench.soak.writers import Task
from tests.support.api import Client

_COMPANIES = ("acme", "acme-corp")
_WRITERS = 32
_FORGETS_FOR_EACH_REDACTION = 5
_DRILLS = (Incident, Holding, OwnPassword, SignOnSettings, SpareWebhook)
# About as many writes as are acknowledged during one drill.
_DRILL_WRITES = 6 * _WRITERS


@dataclass(frozen=True)
class Plan:
    writes: int
    faults: int
    forgets: int
    """In each company, with a snapshot and a checkpoint before each."""
    seed: int = 1


class Soak:
    def __init__(self, rig: Rig, plan: Plan, tell: Callable[[str], object] = print) -> None:
        self.journal = Journal()
        self._rig = rig
        self._plan = plan
        self._tell = tell
        self._random = random.Random(plan.seed)
        self._drills: list[Drill] = []

    async def load(self) -> None:
        """Ends once every write, fault and forget of the plan is done, with nothing in flight."""
        async with Store(self._rig.direct.settings(), SCHEMA) as store:
            for company_id in _COMPANIES:
                first = await create_company(store, company_id, "admin")
                self.journal.accounts.append(
                    Account(company_id, first.secret, await self._rig.receiver())
                )
        for account in self.journal.accounts:
            with self._administrator(account) as administrator:
                await administrator.prepare()
        with ExitStack() as callers:
            first, *_ = accounts = self.journal.accounts
            for kind, account in [*itertools.product(_DRILLS, accounts), (Operating, first)]:
                caller = callers.enter_context(self._caller(spared=True))
                self._drills.append(drill := kind(caller, self.journal, account))
                await drill.prepare(self._rig)
            await self._work()

    async def _work(self) -> None:
        marks = self._marks(self._plan.faults)
        async with asyncio.TaskGroup() as group:
            duties = [group.create_task(self._administer(each)) for each in self.journal.accounts]
            duties += [group.create_task(self._rehearse(each, marks)) for each in self._drills]
            duties.append(group.create_task(self._inflict_faults(marks)))
            writers = [group.create_task(self._write(duties)) for _ in range(_WRITERS)]
            for account in self.journal.accounts:
                group.create_task(self._follow(account, writers))

    async def problems(self) -> list[str]:
        seen = self.journal.problems + self._rig.logged_errors()
        problems = [f"{problem} ({count} times)" for problem, count in seen.items()]
        url = self._rig.servers[0].url
        options = {"timeout": 600, "trust_env": False, "event_hooks": {"request": [self._note]}}
        async with httpx.AsyncClient(base_url=url, **options) as http:
            for account in self.journal.accounts:
                found = await check(Client(http, account.admin_secret), account)
                found += misfollowed(account, account.followed)
                problems += [f"{account.company_id}: {problem}" for problem in found]
            for drill in self._drills:
                problems += await drill.problems(http)
        return problems

    async def _note(self, request: httpx.Request) -> None:
        self.journal.routes.add((request.method, request.url.path))

    async def _write(self, duties: list[asyncio.Task[None]]) -> None:
        with self._caller() as caller:
            while self._written < self._plan.writes or not all(duty.done() for duty in duties):
                account = self._random.choice(self.journal.accounts)
                person = self._random.choice(account.people)
                await perform(Task(caller, self.journal, account, person, self._random.random()))

    async def _follow(self, account: Account, writers: list[asyncio.Task[None]]) -> None:
        with self._caller() as caller:
            await follow(caller, self.journal, account, lambda: all(w.done() for w in writers))

    async def _administer(self, account: Account) -> None:
        with self._administrator(account) as administrator:
            for number, mark in enumerate(self._marks(self._plan.forgets), 1):
                await self._reach(mark)
                await administrator.take_snapshot()
                await administrator.keep_checkpoint()
                await administrator.forget_someone()
                if (self._plan.forgets - number) % _FORGETS_FOR_EACH_REDACTION == 0:
                    await administrator.redact_the_secret()

    async def _rehearse(self, drill: Drill, faults: list[int]) -> None:
        """Begins shortly before each fault, so as to be under way when that comes."""
        for mark in faults:
            await self._reach(mark - self._random.randrange(_DRILL_WRITES))
            await drill.rehearse()
            if self._written >= self._plan.writes:
                return

    async def _inflict_faults(self, marks: list[int]) -> None:
        faults = itertools.cycle(self._rig.faults().items())
        for mark, (name, fault) in zip(marks, faults, strict=False):
            # Some writes must get through after each fault, however long that one took.
            await self._reach(max(mark, self._written + _WRITERS))
            self._tell(f"{self._written:>7,} writes: {name}")
            await fault()
            self.journal.faults[name] += 1

    @property
    def _written(self) -> int:
        return self.journal.writes.total()

    def _marks(self, count: int) -> list[int]:
        """Counts of writes, one at random in each of so many equal stretches."""
        stretch = self._plan.writes / (count + 1)
        return [int((n + 0.5 + self._random.random()) * stretch) for n in range(count)]

    async def _reach(self, writes: int) -> None:
        while self._written < writes:  # noqa: ASYNC110 - a signal would cost on every write
            await asyncio.sleep(0.02)

    def _caller(self, *, spared: bool = False) -> closing[Caller]:
        return closing(Caller(self._rig, self.journal, self._random, spared=spared))

    @contextmanager
    def _administrator(self, account: Account) -> Iterator[Administrator]:
        with self._caller() as caller:
            yield Administrator(caller, self.journal, account, self._random)
