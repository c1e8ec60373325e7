"""Running several reads side by side, so that the statements of each round share one trip.

They are stepped by hand and not as tasks, which would cost as much as the trips that they save.
"""

from collections.abc import Awaitable, Callable, Coroutine, Generator, Sequence
from contextlib import ExitStack
from itertools import islice
from typing import Any

from app.store.database.statement import Query, Values

Results = Sequence[Sequence[Values]]
Read = Coroutine[Any, Any, Any]


class _Round:
    def __init__(self, queries: Sequence[Query]) -> None:
        self.queries = queries

    def __await__(self) -> Generator["_Round", Results, Results]:
        return (yield self)


class Lockstep:
    def __init__(self, fetch_all: Callable[[Sequence[Query]], Awaitable[Results]]) -> None:
        self._fetch_all = fetch_all
        self.is_stepping = False

    def fetch_all(self, queries: Sequence[Query]) -> Awaitable[Results]:
        return _Round(queries) if self.is_stepping else self._fetch_all(queries)

    async def run(self, reads: Sequence[Read]) -> list[Any]:
        """If several raise, the first of them counts, as if they had run in turn."""
        outcomes: list[Any] = [None] * len(reads)
        failures: dict[int, Exception] = {}
        answers: dict[int, Results | None] = dict.fromkeys(range(len(reads)))
        with ExitStack() as unfinished:
            for read in reads:
                unfinished.callback(read.close)
            while answers:
                asked: dict[int, Sequence[Query]] = {}
                for number, answer in answers.items():
                    try:
                        asked[number] = self._step(reads[number], answer)
                    except StopIteration as end:
                        outcomes[number] = end.value
                    except Exception as failure:
                        failures[number] = failure
                queries = [query for own in asked.values() for query in own]
                results = iter(await self.fetch_all(queries) if queries else ())
                answers = {number: list(islice(results, len(own))) for number, own in asked.items()}
        if failures:
            raise failures[min(failures)]
        return outcomes

    def _step(self, read: Read, answer: Results | None) -> Sequence[Query]:
        was_stepping, self.is_stepping = self.is_stepping, True
        try:
            waits_for = read.send(answer)
        finally:
            self.is_stepping = was_stepping
        assert isinstance(waits_for, _Round), "a read in lockstep can wait only for its fetches"
        return waits_for.queries
