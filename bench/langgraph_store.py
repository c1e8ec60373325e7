"""`LedgerStore` against LangGraph's own PostgreSQL store: the same values, calls and database."""

import asyncio
import itertools
import random
import secrets
from collections.abc import Callable, Iterator
from inspect import isawaitable
from urllib.parse import quote

from langgraph.store.base import BaseStore, PutOp
from langgraph.store.postgres import AsyncPostgresStore, PostgresStore

from bench.support.harness import Bench, main
from bench.support.language import Language
from bench.support.ratios import Result, Work
from learning_ledger import Ledger
from tests.frameworks.support import store_on
from tests.support.deployment import run_sql

VALUES = 100_000
FOR_EACH_USER = 100
PAGE = 10
HANDBOOK = ("handbook",)

Call = Callable[[BaseStore, tuple[str, ...], str], object]
"""Is given a user's namespace and one of its keys, drawn at random."""


async def measure(bench: Bench) -> list[Result]:
    if (url := bench.deployment.url) is None:
        return []
    size = bench.scaled(VALUES, least=1000)
    in_handbook = size // 10
    users = [("users", f"u{n}", "memories") for n in range((size - in_handbook) // FOR_EACH_USER)]
    name = f"values_{secrets.token_hex(4)}"
    filled = await bench.company(0, name=name)
    await run_sql(url, f"CREATE SCHEMA {name}")
    url += f"{'&' if '?' in url else '?'}options={quote(f'-c search_path={name}')}"
    async with bench.serving() as served, AsyncPostgresStore.from_conn_string(url) as async_peer:
        key = await served.client(filled.secret).key("runner")
        with (
            Ledger(served.server.url, key.secret) as ledger,
            PostgresStore.from_conn_string(url) as peer,
        ):
            ours = store_on(ledger)
            peer.setup()
            for batch in _batches(users, in_handbook):
                await asyncio.gather(ours.abatch(batch), peer.abatch(batch))
            peer.conn.execute("VACUUM ANALYZE")

            async def compare(
                what: str, call: Call, at_most: float | None = None, theirs: BaseStore | None = None
            ) -> Result:
                name = f"{what}, against LangGraph's store of {size:,} values"
                # Anew, since a plan that a connection kept for a wide prefix slows the narrow ones.
                with PostgresStore.from_conn_string(url) as fresh:
                    sides = (_work(call, store, users) for store in (ours, theirs or fresh))
                    return await bench.time_ratio(name, *sides, at_most=at_most, repeats=100)

            def under(count: int, whose: str) -> str:
                return f"`search` of a prefix with {whose} {count:,}"

            return [
                await compare("`get`", lambda s, user, key: s.get(user, key), 5),
                await compare("`aget`", lambda s, user, key: s.aget(user, key), 5, async_peer),
                await compare(
                    under(size - in_handbook, "all users'"), lambda s, *_: s.search(("users",)), 1
                ),
                await compare(
                    under(in_handbook, "the agent's"), lambda s, *_: s.search(HANDBOOK), 1
                ),
                await compare(
                    under(FOR_EACH_USER, "one user's"), lambda s, user, _: s.search(user[:2]), 1
                ),
                await compare(
                    "The last with a filter that one in five meets",
                    lambda s, user, _: s.search(user[:2], filter={"topic": 3}),
                ),
                await compare("`put`", _put),
            ]


def _batches(users: list[tuple[str, ...]], in_handbook: int) -> Iterator[list[PutOp]]:
    language, numbers = Language(), itertools.count()

    def batch(namespace: tuple[str, ...], keys: Iterator[int] | range) -> list[PutOp]:
        return [
            PutOp(namespace, f"k{key}", {"text": language.text(10, 30), "topic": key % 5})
            for key in itertools.islice(keys, FOR_EACH_USER)
        ]

    for user in users:
        yield batch(user, range(FOR_EACH_USER))
    for _ in range(in_handbook // FOR_EACH_USER):
        yield batch(HANDBOOK, numbers)


def _put(store: BaseStore, user: tuple[str, ...], key: str) -> bool:
    # Never the value that is there, which the ledger would not write.
    store.put(user, key, {"text": f"The order {secrets.token_hex(8)} came late.", "topic": 0})
    return True


def _work(call: Call, store: BaseStore, users: list[tuple[str, ...]]) -> Work:
    """Both sides draw the same addresses."""
    chance = random.Random(1)

    async def work() -> None:
        result = call(store, chance.choice(users), f"k{chance.randrange(FOR_EACH_USER)}")
        result = await result if isawaitable(result) else result
        assert len(result) == PAGE if isinstance(result, list) else result

    return work


if __name__ == "__main__":
    main(measure)
