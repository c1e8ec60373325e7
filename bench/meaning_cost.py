"""What a model costs: to the event loop, to a recall among many messages, and in memory."""

import asyncio
import secrets
import statistics
from collections.abc import Sequence
from itertools import chain, cycle

import numpy as np

from app.search.meaning.loading import load_model
from app.search.meaning.nearest import sketch_of, stored_form
from app.search.tables import ENTRIES
from app.search.vector_tables import PROGRESS, VECTORS, Progress, VectorRow
from app.store import Company
from app.store.ledger.rows import HEADS
from bench.recall_cost import BATCH, QUESTIONS, say
from bench.support.harness import Bench, Served, main
from bench.support.language import Language
from bench.support.ratios import Result, Work, seconds
from bench.worker_memory import megabytes
from tests.support.api import Client
from tests.support.meaning import MODEL, embedded
from tests.support.recall import Recall

_EMBEDDED_TEXTS = 200
_PROBES = 100


async def measure(bench: Bench) -> list[Result]:
    few, many = bench.scaled(10_000, least=BATCH), bench.scaled(100_000, least=2 * BATCH)
    language = Language()
    texts = [language.text(5, 10) for _ in range(many)]
    questions = [f"What did I do with the {language.text(4, 8)}?" for _ in range(QUESTIONS)]
    filled = await bench.company(0, name=f"meaning-{secrets.token_hex(4)}")
    async with bench.serving() as plain:
        by_words = await plain.client(filled.secret).key("engine")
        await say(by_words, "dana", texts[:few])
        await say(by_words, "erin", texts)
        await _plant_vectors(filled.company, texts[:_EMBEDDED_TEXTS])
        # What other benchmarks have stored would be embedded in the middle of this one.
        for name, _ in await bench.store.companies():
            await _pass_over(await bench.store.company(name))
        await bench.store.administer(lambda connection: connection.exec_driver_sql("ANALYZE"))
        async with bench.serving(embedding_model=MODEL) as served:
            engine = by_words.through(served.http)

            def recalling(key: Client, person: str) -> Work:
                upcoming = cycle(questions)
                return lambda: Recall(key, person).answer(next(upcoming))

            assert (await recalling(engine, "erin")())["ranked_by"] == "words_and_meaning"
            return [
                await bench.time_ratio(
                    f"Recall from {few:,} messages with a model, against without",
                    recalling(engine, "dana"),
                    recalling(by_words, "dana"),
                    repeats=QUESTIONS,
                ),
                await bench.time_ratio(
                    f"Recall with a model from {many:,} messages, against {few:,}",
                    recalling(engine, "erin"),
                    recalling(engine, "dana"),
                    repeats=QUESTIONS,
                ),
                await _health_while_embedding(bench, served, engine, filled.company, language),
                Result(
                    "A worker's peak memory with a model", [megabytes(served, "VmHWM")], unit="MB"
                ),
            ]


async def _health_while_embedding(
    bench: Bench, served: Served, engine: Client, company: Company, language: Language
) -> Result:
    async def health() -> list[float]:
        times = []
        for _ in range(_PROBES):
            await asyncio.sleep(0.005)
            times.append(1000 * await seconds(lambda: served.http.get("/health")))
        return times

    idle, busy = [], []
    for _ in range(bench.rounds):
        idle.append(await health())
        await say(
            engine, "finn", [language.text(150, 150) for _ in range(bench.scaled(30, least=8))]
        )
        busy.append(await health())
        await embedded(company, MODEL)
    text = language.text(150, 150)
    passage = await seconds(lambda: asyncio.to_thread(load_model(MODEL).question, text))
    slow = [statistics.quantiles(list(chain(*each)), n=20)[-1] for each in (busy, idle)]
    return Result(
        "`/health` while long messages are embedded, against idle",
        [
            statistics.mean(ours) / statistics.mean(base)
            for ours, base in zip(busy, idle, strict=True)
        ],
        at_most=2,
        detail=f"95% within {slow[0]:.1f} ms against {slow[1]:.1f} ms; "
        f"a passage takes {1000 * passage:.0f} ms",
    )


async def _plant_vectors(company: Company, texts: Sequence[str]) -> None:
    """Blends of a few real vectors, since embedding so many messages would take half an hour."""
    model, chance = load_model(MODEL), np.random.default_rng(7)
    real = [model.question(text) for text in texts]
    vectors, centre = np.array([each.vector for each in real]), real[0].centre
    async with company.transaction(patient=True) as transaction:
        async for batch in transaction.stream(ENTRIES.all_rows, 2000):
            blends = vectors[chance.integers(len(vectors), size=(len(batch), 3))].sum(axis=1)
            rows = [
                VectorRow(
                    *(entry.chain, entry.digest, 0, entry.source, model.id, entry.at),
                    sketch_of(
                        entry.slot, entry.position, 0, blend / np.linalg.norm(blend) - centre
                    ),
                    stored_form(blend),
                )
                for entry, blend in zip(map(ENTRIES.load, batch), blends, strict=True)
            ]
            await transaction.apply(VECTORS.inserts(rows))


async def _pass_over(company: Company) -> None:
    """Marks all that the company holds as embedded."""
    async with company.transaction(patient=True) as transaction:
        heads = await transaction.rows(HEADS, HEADS.all_rows)
        done = [Progress(head.chain, load_model(MODEL).id, 0, head.seq + 1) for head in heads]
        await transaction.apply(PROGRESS.inserts(done, if_absent=True))


if __name__ == "__main__":
    main(measure)
