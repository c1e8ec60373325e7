"""A long thread against a short one, and how soon a row reaches a reader at another process."""

import asyncio
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial

from app.conversations.watching import POLL_SECONDS
from bench.support.harness import Bench, main
from bench.support.ratios import Result
from tests.support.conversations import Conversation, assistant, calls, result, summary, user

BATCH = 100
DELIVERIES = 20


async def measure(bench: Bench) -> list[Result]:
    company = await bench.company(0, name=f"conversations-{secrets.token_hex(4)}")
    async with bench.serving() as served, bench.serving() as replica:
        admin = served.client(company.secret)
        engine, newcomer = await admin.key("engine"), await admin.key("newcomer")
        short_size = bench.scaled(1_000, least=3 * BATCH)
        long_size = bench.scaled(100_000, least=6 * BATCH)
        threads = [
            await _filled(Conversation(engine, f"thread-of-{size}"), size)
            for size in (long_size, short_size)
        ]

        async def compare(name: str, work: Callable[..., Awaitable[object]]) -> Result:
            name = f"{name}: {long_size:,} messages against {short_size:,}"
            return await bench.time_ratio(
                name, *(partial(work, *each) for each in threads), at_most=1.3
            )

        results = [
            await compare("Read the end", lambda chat, last: chat.read(after_seq=last - 100)),
            await compare("Read one person's", lambda chat, _: chat.seen_by(newcomer).read()),
            await compare("Context", lambda chat, _: chat.context()),
            await compare("Append", lambda chat, _: chat.append(*_turn(), started_by="regular")),
        ]
        chat = Conversation(engine, "live")
        return [*results, await _delivery(chat, replace(chat, client=engine.through(replica.http)))]


def _turn() -> list[object]:
    return [user(), calls("call-1"), result("call-1", "found " * 40), assistant("Yes. " * 40)]


async def _filled(chat: Conversation, size: int) -> tuple[Conversation, int]:
    """The last batch is a newcomer's. Each summary ends on a call, so a context reaches back."""
    last = 0
    while last < size:
        rows = [*_turn() * 24, user(), assistant(), user(), summary(last + 2)]
        starter = "newcomer" if last + BATCH >= size else "regular"
        last = (await chat.append(*rows, started_by=starter))[-1]["seq"]
    return chat, last


async def _delivery(writer: Conversation, reader: Conversation) -> Result:
    delays = []
    for seen in range(DELIVERIES):
        reading = asyncio.create_task(reader.messages(after_seq=seen, wait_millis=30_000))
        # Each write falls at another point between two polls.
        await asyncio.sleep(0.05 + POLL_SECONDS * seen / DELIVERIES)
        began = time.perf_counter()
        await writer.append(user())
        assert await reading
        delays.append((time.perf_counter() - began) * 1000)
    return Result("From an append to a reader at another process", delays, at_most=1000, unit="ms")


if __name__ == "__main__":
    main(measure)
