"""An evaluation at trial 10,000 against one at about trial 10, through a real server."""

import asyncio
import itertools
import random
import uuid

from app.identity.credentials import create_company
from bench.support.harness import Bench, Served, main
from bench.support.ratios import Result
from tests.support.procedures import Lab

# Each young procedure is timed on its trials 6 to 15.
HEAD_START, TIMED = 5, 10


class Evaluator:
    """Submits trials to the procedures of a new company, none of which reaches its verdict."""

    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._cases = itertools.count()
        self._random = random.Random(1)

    @classmethod
    async def open(cls, bench: Bench, served: Served) -> "Evaluator":
        first = await create_company(bench.store, f"trials-{uuid.uuid4().hex}", "bench")
        return cls(await Lab.open(served.client(first.secret), qualification_trials=1_000_000))

    async def prepare(self, procedure_id: str, trials: int) -> None:
        await self._lab.propose(procedure_id)
        for batch in range(0, trials, 4):
            await asyncio.gather(*(self.submit(procedure_id) for _ in range(batch, trials)[:4]))

    async def submit(self, procedure_id: str) -> None:
        receipt = await self._lab.submit(
            f"case-{next(self._cases)}",
            to=procedure_id,
            baseline_utility=self._random.random(),
            candidate_utility=self._random.random(),
        )
        assert receipt["outcome"] == "accepted", receipt


async def measure(bench: Bench) -> list[Result]:
    trials, repeats = bench.scaled(10_000, least=20), bench.scaled(40, least=2)
    young_ids = [f"young-{number}" for number in range(bench.rounds * repeats // TIMED + 1)]
    turns = (id for id in young_ids for _ in range(TIMED))
    async with bench.serving() as served:
        old, young = await Evaluator.open(bench, served), await Evaluator.open(bench, served)
        await old.prepare("old", trials)
        for id in young_ids:
            await young.prepare(id, HEAD_START)
        result = await bench.time_ratio(
            f"An evaluation at trial {trials:,}, against trial 10",
            lambda: old.submit("old"),
            lambda: young.submit(next(turns)),
            at_most=1.3,
            repeats=repeats,
        )
    return [result]


if __name__ == "__main__":
    main(measure)
