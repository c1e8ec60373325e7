"""One run: writers, administrators and faults at once, paced by the count of writes."""

import asyncio
import itertools
import random
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass

import httpx

from app.identity.credentials import create_company
from app.store import Store
from app.wiring import SCHEMA
from bench.soak.administrator import Administrator
from bench.soak.caller import Caller
from bench.soak.checking import check
from bench.soak.following import follow, misfollowed
from bench.soak.journal import Account, Journal
from bench.soak.rig import Rig
from bench.soak.writers import Task
from tests.support.api import Client

_COMPANIES = ("acme", "acme-corp")
_WRITERS = 32
_FORGETS_FOR_EACH_REDACTION = 5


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
        async with asyncio.TaskGroup() as group:
            duties = [group.create_task(self._administer(each)) for each in self.journal.accounts]
            duties.append(group.create_task(self._inflict_faults()))
            writers = [group.create_task(self._write(duties)) for _ in range(_WRITERS)]
            for account in self.journal.accounts:
                group.create_task(self._follow(account, writers))

    async def problems(self) -> list[str]:
        seen = self.journal.problems + self._rig.logged_errors()
        problems = [f"{problem} ({count} times)" for problem, count in seen.items()]
        url = self._rig.servers[0].url
        async with httpx.AsyncClient(base_url=url, timeout=600, trust_env=False) as http:
            for account in self.journal.accounts:
                found = await check(Client(http, account.admin_secret), account)
                found += misfollowed(account, account.followed)
                problems += [f"{account.company_id}: {problem}" for problem in found]
        return problems

    async def _write(self, duties: list[asyncio.Task[None]]) -> None:
        with self._caller() as caller:
            while self._written < self._plan.writes or not all(duty.done() for duty in duties):
                account = self._random.choice(self.journal.accounts)
                person = self._random.choice(account.people)
                await Task(caller, self.journal, account, person, self._random.random()).run()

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

    async def _inflict_faults(self) -> None:
        faults = itertools.cycle(self._rig.faults().items())
        for mark, (name, fault) in zip(self._marks(self._plan.faults), faults, strict=False):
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

    def _caller(self) -> closing[Caller]:
        return closing(Caller(self._rig, self.journal, self._random))

    @contextmanager
    def _administrator(self, account: Account) -> Iterator[Administrator]:
        with self._caller() as caller:
            yield Administrator(caller, self.journal, account, self._random)
