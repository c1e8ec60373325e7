"""What a paged route gives: its items across all pages, or the pages themselves."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from typing import Any, Generic, Protocol, TypeVar

from learning_ledger._route import Arguments


class Paged(Protocol):
    @property
    def next_cursor(self) -> Any: ...


Item = TypeVar("Item")
Page = TypeVar("Page", bound=Paged)


def _goes_on(page: Paged) -> bool:
    # A feed keeps its cursor at the end, for events that are yet to come.
    return page.next_cursor is not None and getattr(page, "more", True)


class Listing(Generic[Item, Page]):
    """Iterate it for every item. Nothing is sent until then, and each pass asks anew."""

    def __init__(
        self,
        fetch: Callable[[Arguments], Page],
        arguments: Arguments,
        items: Callable[[Page], Sequence[Item]],
    ) -> None:
        self._fetch = fetch
        self._arguments = arguments
        self._items = items

    def __iter__(self) -> Iterator[Item]:
        for page in self.pages():
            yield from self._items(page)

    def page(self) -> Page:
        """One page: the first, or the one at the `cursor` that was given."""
        return self._fetch(self._arguments)

    def pages(self) -> Iterator[Page]:
        """Every page. One may be empty and still have a next one."""
        yield (page := self.page())
        while _goes_on(page):
            yield (page := self._fetch({**self._arguments, "cursor": page.next_cursor}))


class AsyncListing(Generic[Item, Page]):
    """Iterate it for every item. Nothing is sent until then, and each pass asks anew."""

    def __init__(
        self,
        fetch: Callable[[Arguments], Awaitable[Page]],
        arguments: Arguments,
        items: Callable[[Page], Sequence[Item]],
    ) -> None:
        self._fetch = fetch
        self._arguments = arguments
        self._items = items

    async def __aiter__(self) -> AsyncIterator[Item]:
        async for page in self.pages():
            for item in self._items(page):
                yield item

    async def page(self) -> Page:
        """One page: the first, or the one at the `cursor` that was given."""
        return await self._fetch(self._arguments)

    async def pages(self) -> AsyncIterator[Page]:
        """Every page. One may be empty and still have a next one."""
        yield (page := await self.page())
        while _goes_on(page):
            yield (page := await self._fetch({**self._arguments, "cursor": page.next_cursor}))
