"""Each background job, in a company with ten times as much of each thing as a usual one.

A turn is timed with nothing to do, and for each item of a backlog that is also ten times as long.
The service is in this process, and runs no job on its own.
"""

import asyncio
import statistics
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import ExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from app.activity.indexer import keep_indexing
from app.activity.indexing import catch_up
from app.conversations.tables import Thread
from app.conversations.watching import Watch, poll_threads
from app.core.outbound.client import Outbound
from app.identity.authentication import authenticate
from app.images.periodic import refresh_images
from app.retention import rules
from app.retention.heartbeat import keep_applying_rules
from app.retention.running import Run
from app.retention.schemas import RetentionRule
from app.search.meaning.backlog import chains_behind, take_batch
from app.search.meaning.sense import keep_filling
from app.search.vector_tables import PROGRESS, VECTORS, Progress, VectorRow
from app.snapshots.heartbeat import beat, beat_for, keep_beating
from app.store import Chain, Company, Statement, Step
from app.store.erasure.ageing import rule_types
from app.store.ledger.rows import HEADS
from app.store.tree.sealing import seal
from app.values.expiring import keep_expiring, sweep_expired
from app.web.background import Task
from app.web.service import Service
from app.webhooks import subscriptions
from app.webhooks.delivery import deliver
from app.webhooks.dispatching import keep_delivering
from app.webhooks.schemas import WebhookCreateRequest
from bench.support import tenfold
from bench.support.harness import Bench, main
from bench.support.ratios import Result, seconds
from bench.support.things import AGENT, REGULAR, Things
from tests.support.receiver import OK, Receiver

MODEL = 1
"""Stands for the id of one."""
_FAR_SECONDS = 0.02


@dataclass(frozen=True)
class Turns:
    """Each job's turn for one company. One that can have a backlog counts what it did."""

    service: Service
    with_images: Service
    company: Company
    stocked: tenfold.Stocked
    receiver: Receiver

    async def expire(self) -> int:
        return (await sweep_expired(self.company)).due

    async def beat(self) -> None:
        await beat_for(self.service, self.company)

    async def image(self) -> None:
        await refresh_images(self.with_images, self.company)

    async def seal(self) -> None:
        await seal(self.company)

    async def index(self) -> None:
        await catch_up(self.company)

    async def retain(self) -> None:
        await Run(self.service.store, self.company, None).complete()

    async def set_rules(self) -> None:
        """Nothing is old enough for them."""
        types = rule_types(self.company.schema)
        wanted = [RetentionRule(type=each, days=3650) for each in types]
        await rules.replace(self.company, "bench", wanted, None)

    async def deliver(self) -> int:
        before = len(self.receiver.requests)
        async with self.company.read(keyed=True) as reader:
            (webhook,) = await subscriptions.subscriptions_of(self.company, reader)
        await catch_up(self.company)
        async with Outbound(self.service.settings) as outbound:
            assert await deliver(self.company, outbound, webhook)
        return len(self.receiver.requests) - before

    async def look_for_texts(self) -> None:
        after = None
        while after != b"":
            async with self.company.read(keyed=True) as reader:
                _, after = await chains_behind(reader, MODEL, after or b"")

    async def store_vectors(self) -> int:
        return await store_vectors(self.company)

    async def poll(self) -> None:
        """For fifty readers who wait."""
        watch = self.service.component(Watch)
        with ExitStack() as waiting:
            for number in range(50):
                thread = Thread(AGENT.project_id, AGENT.agent_id, f"thread-{3 * number}")
                waiting.enter_context(watch.expecting(self.company, thread.id, 1))
            await watch._poll_company(watch._companies[self.company.id])


class Job(NamedTuple):
    task: Task
    name: str
    turn: Callable[[Turns], Awaitable[int | None]]
    backlog: Callable[..., Awaitable[None]] | None = None
    """The method of `Things` that gives it work. Without one, it has nothing to do."""
    usual: int = 0
    """The length of the usual backlog: a batch or more, so that a turn's fixed cost is small."""
    grows: bool = False
    """It must read all there is of something, so its target is for each of those."""
    first: Callable[[Turns], Awaitable[None]] | None = None


JOBS = [
    # First, while the webhook has no backlog of what the others write.
    Job(keep_delivering, "Webhooks, idle", Turns.deliver),
    Job(keep_delivering, "Delivering an event", Turns.deliver, Things.events, 100),
    Job(keep_filling, "Vectors, idle", Turns.look_for_texts, grows=True),
    Job(keep_filling, "Storing a vector", Turns.store_vectors, Things.threads, 32),
    Job(keep_expiring, "Expiry, idle", Turns.expire),
    Job(keep_expiring, "Erasing an expired value", Turns.expire, Things.expired_values, 25),
    Job(keep_applying_rules, "Retention, with no rule", Turns.retain),
    Job(keep_applying_rules, "Retention, with nothing due", Turns.retain, first=Turns.set_rules),
    Job(poll_threads, "Polling for 50 waiting readers", Turns.poll),
    Job(keep_indexing, "The feed, idle", Turns.index),
    Job(keep_indexing, "Sealing and indexing an event", Turns.index, Things.events, 500),
    Job(keep_beating, "Sealing a row", Turns.seal, Things.events, 500),
    Job(keep_beating, "The heartbeat, idle", Turns.beat),
    Job(keep_beating, "Pruning a snapshot", Turns.beat, Things.old_snapshots, 50),
    Job(keep_beating, "Images, with no change", Turns.image, grows=True),
]


async def measure(bench: Bench) -> list[Result]:
    async with _turns(bench) as both:
        results = [await _far_receiver(both[1])]
        for job in JOBS:
            if job.first:
                await asyncio.gather(*map(job.first, both))
            results.append(await (_at_work if job.backlog else _idle)(bench, job, both))
        results += [await _snapshot(bench, both), await _image(both)]
    async with tenfold.both_services(bench) as services:
        rounds = [partial(beat, each.service) for each in services]
        for first in rounds:  # It takes each company's snapshot, which the next one seals.
            await first()
        name = "An idle heartbeat over ten times the companies"
        return [*results, await bench.time_ratio(name, *rounds, at_most=15, repeats=1)]


async def _idle(bench: Bench, job: Job, both: Sequence[Turns]) -> Result:
    works = [partial(job.turn, each) for each in both]
    at_most, repeats = (15, 2) if job.grows else (1.5, 20)
    return await bench.time_ratio(
        f"{job.name}, at tenfold", *works, at_most=at_most, repeats=repeats
    )


async def _at_work(bench: Bench, job: Job, both: Sequence[Turns]) -> Result:
    async def for_each_item(turns: Turns, times: int) -> float:
        assert job.backlog
        things, items = turns.stocked.things, times * bench.scaled(job.usual, least=2)
        await job.turn(turns)
        await things.add(partial(job.backlog, things), items)
        began = asyncio.get_running_loop().time()
        assert await job.turn(turns) in (None, items), job.name
        return (asyncio.get_running_loop().time() - began) / items

    pairs = [
        [await for_each_item(*each) for each in zip(both, tenfold.TIMES, strict=True)]
        for _ in range(min(3, bench.rounds))
    ]
    return _compared(f"{job.name}, at tenfold", pairs)


async def _snapshot(bench: Bench, both: Sequence[Turns]) -> Result:
    async def after_a_write(turns: Turns) -> None:
        await turns.stocked.things.add(turns.stocked.things.events, 1)
        await turns.beat()

    works = [partial(after_a_write, each) for each in both]
    name = "A write and the heartbeat's snapshot of it, at tenfold"
    return await bench.time_ratio(name, *works, at_most=1.5, repeats=5)


async def _image(both: Sequence[Turns]) -> Result:
    """After a change, the company is verified and dumped."""

    async def for_each_row(turns: Turns) -> float:
        await turns.stocked.things.add(turns.stocked.things.events, 1)
        return await seconds(turns.image) / (await seal(turns.company)).size

    # The large one takes too long to repeat, so the usual one is timed before and after it.
    before, large, after = [await for_each_row(each) for each in (both[1], *both)]
    return _compared("An image, for each ledger row, at tenfold", [(large, before), (large, after)])


async def _far_receiver(turns: Turns) -> Result:
    """Events go one at a time and in order, so the round trip sets the rate."""

    async def respond(writer: Any) -> None:
        await asyncio.sleep(_FAR_SECONDS)
        writer.write(OK)

    await turns.deliver()
    await turns.stocked.things.add(turns.stocked.things.events, events := 50)
    turns.receiver.respond = respond
    rate = events / await seconds(turns.deliver)
    turns.receiver.respond = None
    name = f"Delivering to a receiver that answers in {_FAR_SECONDS * 1000:.0f} ms"
    return Result(name, [rate], unit="events/s")


def _compared(name: str, pairs: Sequence[Sequence[float]]) -> Result:
    large, usual = (statistics.median(times) * 1000 for times in zip(*pairs, strict=True))
    ratios = [first / second for first, second in pairs]
    return Result(name, ratios, 1.5, detail=f"{large:,.3f} ms against {usual:,.3f} ms")


@asynccontextmanager
async def _turns(bench: Bench) -> AsyncIterator[list[Turns]]:
    stocked = await tenfold.both_companies(bench)
    # Every turn is a beat of its own, and so may take a snapshot.
    configured = partial(
        bench.deployment.configured, heartbeat_seconds=0.001, outbound_allow="127.0.0.1"
    )
    async with Receiver().listening() as receiver:
        with tempfile.TemporaryDirectory(prefix="ledger-bench-") as images:
            service, with_images = (
                Service(configured(image_dir=each).settings(), bench.store, authenticate)
                for each in (None, images)
            )
            webhooks = []
            try:
                for each in stocked:
                    await pass_over_texts(each.company)
                    caller = await authenticate(bench.store, each.secret)
                    request = WebhookCreateRequest(contract_version=1, url=receiver.url)
                    webhook, _ = await subscriptions.create(service.settings, caller, request)
                    webhooks.append((caller, webhook.id))
                yield [Turns(service, with_images, s.company, s, receiver) for s in stocked]
            finally:
                for caller, id in webhooks:
                    await subscriptions.delete(caller, id)
                    await rules.replace(caller.company, "bench", [], None)
                    await _drop_vectors(caller.company)


async def store_vectors(company: Company) -> int:
    """Without a model, whose time depends on the text alone."""
    done = 0
    while batch := await take_batch(company, Chain.of_learner(REGULAR), MODEL, 0):
        vectors = [
            VectorRow(each.chain, each.digest, 0, each.source, MODEL, 0, bytes(64), bytes(384))
            for each in batch.entries
        ]
        await batch.store(len(vectors), vectors)
        done += len(vectors)
    return done


async def pass_over_texts(company: Company) -> None:
    async with company.transaction(patient=True) as transaction:
        heads = await transaction.rows(HEADS, HEADS.all_rows)
        done = [Progress(head.chain, MODEL, 0, head.seq, "~") for head in heads]
        await transaction.apply(PROGRESS.inserts(done, if_absent=True))


async def _drop_vectors(company: Company) -> None:
    """Or a later benchmark's real model would set out to replace them."""
    async with company.transaction(patient=True) as transaction:
        for table in (VECTORS, PROGRESS):
            everything = Statement(table.sql.delete().where(table.of_company))
            await transaction.apply(Step(everything, [{}]))


if __name__ == "__main__":
    main(measure)
