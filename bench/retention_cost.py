"""What a retention run takes from the company's writers, and how fast it goes meanwhile."""

import asyncio
import secrets
import statistics

from app.conversations.tables import MESSAGES, THREADS, MessageRow, Thread, ThreadRow
from app.core.ids import time_ordered_id
from app.store import Company
from bench.support.harness import Bench, main
from bench.support.load import UNIQUE, Load
from bench.support.ratios import Result, seconds
from tests.support.api import SHARED, Client
from tests.support.conversations import user

RETENTION = "/company/retention"
RULES = [{"type": "messages", "days": 30}]
THREAD_LENGTH = 20
THREADS_AT_ONCE = 250
PEOPLE = 5_000


async def measure(bench: Bench) -> list[Result]:
    sizes = [bench.records] if bench.is_toy else [bench.records // 10, bench.records]
    return [result for size in sizes for result in await _with_old_messages(bench, size)]


async def _with_old_messages(bench: Bench, size: int) -> list[Result]:
    filled = await bench.company(0, name=f"retention-{secrets.token_hex(4)}")
    await _store_old_messages(filled.company, size)
    await bench.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))
    async with bench.serving() as served:
        admin = served.client(filled.secret)
        turn = {"scope": SHARED, "request_id": UNIQUE, "messages": [user()]}
        load = Load(
            f"{served.server.url}/api/v1/conversations/append",
            (await admin.key("engine")).secret,
            [turn | {"thread": f"live-{n}", "started_by": f"live-{n}"} for n in range(200)],
        )
        preview = await seconds(lambda: admin.ok(RETENTION, rules=RULES, dry_run=True))
        await load.run(1)
        ratios, speeds, waits = [], [], []
        for _ in range(bench.rounds):
            alone = await load.run(bench.load_seconds)
            run = await _start_run(admin)
            meanwhile = await load.run(bench.load_seconds)
            assert bench.is_toy or not run.done(), "the run ended before the load did"
            await admin.ok(RETENTION, rules=[])  # Which ends the run.
            speeds.append((await run)["erased"]["messages"] / meanwhile.seconds)
            ratios.append(meanwhile.per_second / alone.per_second)
            waits.append(meanwhile.p99_millis)
    detail = (
        f"{statistics.median(speeds):,.0f} erased a second; "
        f"99% of writes within {statistics.median(waits):,.0f} ms"
    )
    among = f"{size:,} old messages"
    return [
        Result(f"Writes during a retention run over none: {among}", ratios, None, 0.5, "", detail),
        Result(f"Preview of a rule, for each of {among}", [preview / size * 1e6], unit="µs"),
    ]


async def _start_run(admin: Client) -> asyncio.Task[dict[str, dict[str, int]]]:
    await admin.ok(RETENTION, rules=RULES)
    return asyncio.create_task(admin.ok(f"{RETENTION}/run"))


async def _store_old_messages(company: Company, size: int) -> None:
    """Short threads of many people, which cost more to erase than long ones."""
    numbers = range(size // THREAD_LENGTH)
    for start in range(0, len(numbers), THREADS_AT_ONCE):
        async with company.write_alone(None) as write:
            threads = {
                number: Thread("billing", "clerk", f"old-{number}")
                for number in numbers[start : start + THREADS_AT_ONCE]
            }
            counters = (
                ThreadRow(thread.id, *thread, THREAD_LENGTH, 0, number)
                for number, thread in threads.items()
            )
            await write.apply(THREADS.inserts(counters))
            for number, thread in threads.items():
                owner = f"person-{number % PEOPLE}"
                rows = (_message(thread, owner, number, n + 1) for n in range(THREAD_LENGTH))
                edits = map(MESSAGES.insert, rows)
                await write.append(thread.chain_of(owner), "messages_appended", *edits)


def _message(thread: Thread, owner: str, at: int, position: int) -> MessageRow:
    text = f"Has invoice {at}-{position} been paid?".encode()
    return MessageRow(
        thread.id,
        position,
        str(time_ordered_id()),
        *thread,
        who="user",
        owner=owner,
        run=None,
        call_position=None,
        call_index=None,
        origin=secrets.token_bytes(16),
        recorded_at=at,
        size=len(text),
        data=None,
        text=text,
    )


if __name__ == "__main__":
    main(measure)
