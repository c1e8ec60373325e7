"""What a recall costs as one person's messages grow, and as other people's do."""

import secrets
from collections.abc import Sequence
from functools import partial
from itertools import cycle

from bench.paging import page
from bench.support.harness import Bench, main
from bench.support.language import Language
from bench.support.ratios import Result, Work
from bench.worker_memory import megabytes
from tests.support.api import Client
from tests.support.conversations import Conversation, assistant, user
from tests.support.recall import Recall

BATCH = 100
QUESTIONS = 20


async def measure(bench: Bench) -> list[Result]:
    few, many = bench.scaled(10_000, least=BATCH), bench.scaled(100_000, least=2 * BATCH)
    language = Language()
    # One that a person might ask: some little words, and others of every frequency.
    questions = [f"What did I do with the {language.text(4, 8)}?" for _ in range(QUESTIONS)]
    texts = [language.text(10, 40) for _ in range(many)]
    paged = await bench.company(bench.scaled(1000, least=200))
    quiet, busy = [await bench.company(0, name=f"recall-{secrets.token_hex(4)}") for _ in range(2)]
    async with bench.serving() as served:
        alone, engine = [await served.client(each.secret).key("engine") for each in (quiet, busy)]
        await say(alone, "dana", texts[:few])
        await say(engine, "dana", texts[:few])
        await say(engine, "erin", texts)
        await bench.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))

        def recalling(key: Client, person: str, asked: Sequence[str] = questions) -> Work:
            upcoming = cycle(asked)
            return lambda: Recall(key, person).answer(next(upcoming))

        def appending(row: object) -> Work:
            return partial(Conversation(engine, "live").append, row, started_by="erin")

        ratio = partial(bench.time_ratio, repeats=QUESTIONS)
        sentence = language.text(25, 25)
        return [
            await ratio(
                f"Recall from {few:,} messages, against a page of `/query`",
                recalling(engine, "dana"),
                page(served.client(paged.secret)),
                at_most=5,
            ),
            await ratio(
                f"Recall from {many:,} messages, against {few:,}",
                recalling(engine, "erin"),
                recalling(engine, "dana"),
                at_most=3,
            ),
            await ratio(
                f"Recall beside {many:,} messages of another person, against none",
                recalling(engine, "dana"),
                recalling(alone, "dana"),
                at_most=1.3,
            ),
            await bench.time_ratio(
                f"Recall from {many:,} messages for 600 words, against a question",
                recalling(engine, "erin", [language.text(600, 600)]),
                recalling(engine, "erin"),
                repeats=3,
            ),
            await ratio(
                "Append a message of 25 words, against one with no text",
                appending(user(sentence)),
                appending({"who": "user", "data": {"files": [sentence]}}),
            ),
            Result(
                "A worker's peak memory, having indexed and recalled these",
                [megabytes(served, "VmHWM")],
                at_most=200,
                unit="MB",
            ),
        ]


async def say(engine: Client, person: str, texts: Sequence[str]) -> None:
    for start in range(0, len(texts), BATCH):
        turns = zip(cycle([user, assistant]), texts[start : start + BATCH])
        chat = Conversation(engine, f"{person}-{start}")
        await chat.append(*(who(text) for who, text in turns), started_by=person)


if __name__ == "__main__":
    main(measure)
