"""What naming a session adds to a read, once that session's exposures are recorded."""

import secrets
from functools import partial

from app.exposures.tables import EXPOSURES, Exposure
from app.identity.credentials import create_company
from app.store import Chain, Company, Learner
from app.store.batching import in_batches
from bench.support.harness import Bench, Filled, main
from bench.support.ratios import Result
from tests.support.api import SHARED
from tests.support.notes import Shelf, stock
from tests.support.procedures import Lab
from tests.support.values import Values, written

DOCUMENTS = 100
_PER_TRANSACTION = 5000


async def measure(bench: Bench) -> list[Result]:
    name = f"exposures-{secrets.token_hex(4)}"
    first = await create_company(bench.store, name, "bench")
    filled = Filled(await bench.store.company(name), first.secret)
    texts = {
        f"note-{n}": f"Invoice {n} is paid on the third working day." for n in range(DOCUMENTS)
    }
    await stock(filled.company, texts)
    await _crowd(filled.company, bench.records // 10)
    await bench.store.administer(lambda sql: sql.exec_driver_sql(f"ANALYZE {EXPOSURES.name}"))
    async with bench.serving() as served:
        admin = served.client(filled.secret)
        host, dana = await admin.key("engine"), {"scope": SHARED, "user_id": "dana"}
        shelf, values = Shelf(host, user_id="dana"), Values(host, "dana")
        await values.write(*(written(name, {"text": text}) for name, text in texts.items()))
        for name, text in list(texts.items())[:20]:
            lesson = {"request_id": name, "kind": "lesson", "subject": name, "after": text}
            await host.ok("/learners/changes", **dana, change=lesson, keep=True)
        lab = await Lab.open(admin)
        await lab.procedure(state="Active")
        reads = {
            "A note": partial(shelf.ok, "read", name="note-1"),
            "A search of notes": partial(shelf.search, "invoice 7"),
            f"A block of {DOCUMENTS} notes": shelf.block,
            "A value": partial(values.get, "note-1"),
            f"A page of {DOCUMENTS} values": partial(values.search, limit=DOCUMENTS),
            "A learner's state": partial(host.ok, "/learners/state", **dana),
            "A recall": partial(host.ok, "/recall", **dana, query="invoice 7"),
            "A selection": lab.selected,
        }
        results = []
        for name, read in reads.items():
            named = partial(read, session_id=name)
            await named()
            work = f"{name}, in a session that has been shown it, against no session"
            results.append(await bench.time_ratio(work, named, read, at_most=1.5))
    return results


async def _crowd(company: Company, count: int) -> None:
    """Other sessions' exposures, among which each look-up has to find its own."""
    for start in range(0, count, _PER_TRANSACTION):
        reader = Learner("billing", "clerk", f"reader-{start}")
        async with company.write_alone(None) as write:
            shown = ("change", secrets.token_hex(18), 1, "", write.now)
            rows = [
                Exposure(secrets.token_hex(32), *reader[:2], f"s-{n}", reader.user_id, *shown)
                for n in range(start, min(count, start + _PER_TRANSACTION))
            ]
            for batch in in_batches(rows):
                edits = map(EXPOSURES.insert, batch)
                await write.append(Chain.of_learner(reader), "exposure", *edits)


if __name__ == "__main__":
    main(measure)
