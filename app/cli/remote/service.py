"""The service that LEDGER_URL and LEDGER_TOKEN name, called one request at a time."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from app.client.ledger import Ledger

LARGEST_PAGE = 100


@dataclass(frozen=True)
class Service:
    """The event loop runs only during a request, so that Ctrl-C ends a question at once."""

    _runner: asyncio.Runner
    _ledger: "Ledger"

    @property
    def url(self) -> str:
        return self._ledger.url

    def get(self, path: str, /, **parameters: str | int | None) -> Any:
        return self._runner.run(self._ledger.get(path, **parameters))

    def post(self, path: str, /, **members: object) -> Any:
        return self._runner.run(self._ledger.post(path, **members))

    def get_all(self, path: str, /, **filters: str | None) -> Iterator[Any]:
        return _follow(lambda at: self.get(path, **filters, limit=LARGEST_PAGE, cursor=at))

    def post_all(self, path: str, /, **filters: object) -> Iterator[Any]:
        request = {"limit": LARGEST_PAGE} | filters
        return _follow(lambda at: self.post(path, **request, cursor=at))

    def query_all(self, path: str, /, *, member: str, **query: object) -> Iterator[Any]:
        """For the catalog's routes, which take their cursor inside `query`."""
        return _follow(lambda at: self.post(path, query={**query, "cursor": at}), member)

    def stream(self, path: str, receive: Callable[[Any], None], /, **members: object) -> None:
        async def read() -> None:
            async for line in self._ledger.lines(path, **members):
                receive(line)

        self._runner.run(read())


@contextmanager
def connect() -> Iterator[Service]:
    from app.client.ledger import Ledger

    ledger = Ledger.from_environment()
    with asyncio.Runner() as runner:
        try:
            yield Service(runner, ledger)
        finally:
            runner.run(ledger.__aexit__())


def _follow(fetch: Callable[[Any], Any], member: str = "items") -> Iterator[Any]:
    """Only a null cursor is the end: a page may be empty and still have a next one."""
    cursor = None
    while True:
        page = fetch(cursor)["page"]
        yield from page[member]
        if (cursor := page["next_cursor"]) is None:
            return
