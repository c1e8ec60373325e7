"""Sending requests, with and without an event loop. The rules that both follow lie elsewhere."""

import asyncio
import time
from collections.abc import AsyncGenerator, Generator
from contextlib import aclosing, closing
from dataclasses import dataclass
from functools import lru_cache
from operator import attrgetter
from typing import Any, Generic, TypeVar

import httpx

from learning_ledger._answers import NO_ANSWER, Lines, M, read_answer
from learning_ledger._endpoint import Endpoint
from learning_ledger._listing import AsyncListing, Listing
from learning_ledger._model import Model
from learning_ledger._retries import Attempts
from learning_ledger._route import Arguments, Request, Route

Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

# Parsing it anew would take a tenth of a small call's time.
_parsed_url = lru_cache(maxsize=128)(httpx.URL)


@dataclass(frozen=True)
class _Connection(Generic[Http]):
    endpoint: Endpoint
    http: Http
    timeout: httpx.Timeout
    retries: int

    def _build(self, request: Request) -> httpx.Request:
        return self.http.build_request(
            request.method,
            _parsed_url(self.endpoint.url + request.target),
            content=request.body,
            headers=self.endpoint.headers(request),
            timeout=self.timeout,
        )


class Connection(_Connection[httpx.Client]):
    def call(self, route: Route, arguments: Arguments, answer: type[M]) -> M:
        return read_answer(self.endpoint.url, self.send(route, arguments), answer)

    def listing(
        self, route: Route, arguments: Arguments, answer: type[Model], items: str
    ) -> Listing[Any, Any]:
        def fetch(arguments: Arguments) -> Any:
            return _page_of(self.call(route, arguments, answer))

        return Listing(fetch, arguments, attrgetter(items))

    def stream(
        self, route: Route, arguments: Arguments, *models: type[Model]
    ) -> Generator[Any, None, None]:
        with closing(self.send(route, arguments, stream=True)) as response:
            lines = Lines(self.endpoint.url, response, models)
            try:
                for line in response.iter_lines():
                    yield lines.read(line)
            except httpx.RequestError as failure:
                raise lines.cut_short() from failure
            lines.end()

    def send(self, route: Route, arguments: Arguments, *, stream: bool = False) -> httpx.Response:
        request = route.request(arguments)
        attempts = Attempts(self.endpoint.url, request, self.retries)
        while True:
            try:
                # A caller's own client must neither replace the token nor carry a body elsewhere.
                response = self.http.send(
                    self._build(request), stream=stream, auth=None, follow_redirects=False
                )
                if not response.is_error:
                    return response
                with closing(response):
                    response.read()
            except NO_ANSWER as failure:
                pause = attempts.after_loss(failure)
            else:
                pause = attempts.after_refusal(response)
            time.sleep(pause)


class AsyncConnection(_Connection[httpx.AsyncClient]):
    async def call(self, route: Route, arguments: Arguments, answer: type[M]) -> M:
        return read_answer(self.endpoint.url, await self.send(route, arguments), answer)

    def listing(
        self, route: Route, arguments: Arguments, answer: type[Model], items: str
    ) -> AsyncListing[Any, Any]:
        async def fetch(arguments: Arguments) -> Any:
            return _page_of(await self.call(route, arguments, answer))

        return AsyncListing(fetch, arguments, attrgetter(items))

    async def stream(
        self, route: Route, arguments: Arguments, *models: type[Model]
    ) -> AsyncGenerator[Any, None]:
        async with aclosing(await self.send(route, arguments, stream=True)) as response:
            lines = Lines(self.endpoint.url, response, models)
            try:
                async for line in response.aiter_lines():
                    yield lines.read(line)
            except httpx.RequestError as failure:
                raise lines.cut_short() from failure
            lines.end()

    async def send(
        self, route: Route, arguments: Arguments, *, stream: bool = False
    ) -> httpx.Response:
        request = route.request(arguments)
        attempts = Attempts(self.endpoint.url, request, self.retries)
        while True:
            try:
                response = await self.http.send(
                    self._build(request), stream=stream, auth=None, follow_redirects=False
                )
                if not response.is_error:
                    return response
                async with aclosing(response):
                    await response.aread()
            except NO_ANSWER as failure:
                pause = attempts.after_loss(failure)
            else:
                pause = attempts.after_refusal(response)
            await asyncio.sleep(pause)


class Area:
    """The methods of one part of the API."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection


class AsyncArea:
    """The methods of one part of the API."""

    def __init__(self, connection: AsyncConnection) -> None:
        self._connection = connection


def _page_of(answer: Model) -> object:
    return answer if "next_cursor" in type(answer).model_fields else dict(answer)["page"]
