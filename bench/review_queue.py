"""A page of the review queue under each filter, in a large company and in one a tenth its size."""

import functools
import itertools
import random
from typing import Any

from app.learners.queries import ChangeFilter, changes_by_id, review_queue
from app.memory import changes
from app.memory.tables import CHANGES
from app.store import Chain, Company, Learner
from bench.support.harness import Bench, main
from bench.support.ratios import Result

_PER_TRANSACTION = 1_000
_PAGE = 25
# Only the oldest changes have these, so a walk from the newest would pass all the others.
_RARE: dict[str, Any] = {
    "kind": "skill",
    "project_id": "archive",
    "agent_id": "retired",
    "user_id": "early",
    "proposed_by": "old-key",
}
_FILTERS = {
    "no filter": ChangeFilter(),
    "a verdict": ChangeFilter(verdict="rejected"),
    **{f"`{name}`": ChangeFilter(**{name: value}) for name, value in _RARE.items()},
    "one agent's pending": ChangeFilter("pending", project_id="archive", agent_id="retired"),
    "every filter": ChangeFilter("pending", **_RARE),
}


async def measure(bench: Bench) -> list[Result]:
    large, small = [
        await _company(bench, size) for size in (bench.records // 10, bench.records // 100)
    ]
    return [
        await bench.time_ratio(
            f"Review queue with {name}, over a tenth of the changes",
            functools.partial(_page, large, wanted),
            functools.partial(_page, small, wanted),
            at_most=1.5,
        )
        for name, wanted in _FILTERS.items()
    ]


async def _page(company: Company, wanted: ChangeFilter) -> None:
    async with company.read() as reader:
        found = await review_queue(reader, wanted, after=None, limit=_PAGE)
        assert len(await changes_by_id(reader, [id for _, id in found])) == _PAGE


async def _company(bench: Bench, size: int) -> Company:
    company = (await bench.company(0, name=f"changes-{size}")).company
    async with company.read() as reader:
        if await review_queue(reader, ChangeFilter(), after=None, limit=1):
            return company

    async with company.write_alone(_RARE["proposed_by"]) as write:
        early = Learner(_RARE["project_id"], _RARE["agent_id"], _RARE["user_id"])
        for number in range(2 * _PAGE):
            change = await changes.propose(write, _proposal(early, _RARE["kind"], number))
            if number % 2:
                await changes.decide(write, change, "rejected")
    chance, numbers = random.Random(size), iter(range(size))
    while batch := list(itertools.islice(numbers, _PER_TRANSACTION)):
        agent = chance.randrange(40)
        async with company.write_alone(f"key-{agent}") as write:
            for number in batch:
                learner = Learner(f"project-{agent % 8}", f"agent-{agent}", f"user-{number % 20}")
                await changes.propose(write, _proposal(learner, "external", number))
    await bench.store.administer(lambda sql: sql.exec_driver_sql(f"ANALYZE {CHANGES.name}"))
    return company


def _proposal(learner: Learner, kind: Any, number: int) -> changes.Proposal:
    return changes.Proposal(
        chain=Chain.of_learner(learner),
        project_id=learner.project_id,
        agent_id=learner.agent_id,
        request_id=str(number),
        request_digest=f"{number:064}",
        kind=kind,
        subject=f"subject-{number}",
        after={"text": "Quote every invoice in euros."},
    )


if __name__ == "__main__":
    main(measure)
