"""Driving the sync client as the async one is driven, and meddling between it and the service."""

import asyncio
import json

import httpx

NOTE = {"project_id": "billing", "agent_id": "clerk", "shelf": "project", "name": "month-end"}
LESSON = {"kind": "lesson", "subject": "currency", "after": "Quote in euros."}


async def every(items):
    return [item async for item in items]


class Threaded:
    """Puts off a chain of attributes and calls until it is awaited or iterated, in a thread."""

    def __init__(self, target=None, *, get=None):
        self._get = get or (lambda: target)

    def __getattr__(self, name):
        return Threaded(get=lambda: getattr(self._get(), name))

    def __call__(self, *arguments, **options):
        return Threaded(get=lambda: self._get()(*arguments, **options))

    def __await__(self):
        return asyncio.to_thread(self._get).__await__()

    async def __aiter__(self):
        items = iter(await self)
        while (item := await asyncio.to_thread(next, items, None)) is not None:
            yield item


class Wire(httpx.BaseTransport, httpx.AsyncBaseTransport):
    """Passes requests to the real server and keeps them, with the real answers.

    Each of `faults` handles one request in turn, and is given a function that passes it on.
    """

    def __init__(self):
        self.faults, self.requests, self.answers = [], [], []
        self._real = httpx.HTTPTransport(verify=False)

    @property
    def bodies(self):
        return [json.loads(request.content) for request in self.requests]

    def handle_request(self, request):
        self.requests.append(request)

        def pass_on():
            real = self._real.handle_request(request)
            answer = httpx.Response(real.status_code, headers=real.headers, content=real.read())
            self.answers.append(answer)
            return answer

        return self.faults.pop(0)(pass_on) if self.faults else pass_on()

    async def handle_async_request(self, request):
        return await asyncio.to_thread(self.handle_request, request)

    def close(self):
        self._real.close()


def refusing(status, code, **headers):
    body = {"contract_version": 1, "error": {"code": code, "message": "refused on the way"}}
    return answering(
        status, json=body, headers={k.replace("_", "-"): v for k, v in headers.items()}
    )


def answering(status, **answer):
    return lambda _: httpx.Response(status, **answer)


def raising(failure, *, after_sending=False):
    def fault(pass_on):
        if after_sending:
            assert pass_on().is_success
        raise failure("on the way")

    return fault


def rewriting(change):
    """Makes the real answer's bytes into others."""

    def fault(pass_on):
        real = pass_on()
        headers = {"Content-Type": real.headers["Content-Type"]}
        return httpx.Response(real.status_code, content=change(real.content), headers=headers)

    return fault
