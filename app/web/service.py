"""What one server process holds while it runs."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from app.core.errors import RetrievalBusy
from app.core.fairness import FairSlots
from app.core.rates import Rates
from app.core.settings import Settings
from app.core.sharing import SharedRuns
from app.store import Store
from app.web.caller import Caller

T = TypeVar("T")

Authenticate = Callable[[Store, str], Awaitable[Caller]]
"""Finds the caller for a bearer token, or raises `Unauthorized`."""

_MAX_WAITING_RETRIEVALS = 256
# A look-up on a dead connection must not hold up all that come with its token.
_LONGEST_WAIT_FOR_A_LOOK_UP_SECONDS = 0.02


class Service:
    def __init__(self, settings: Settings, store: Store, authenticate: Authenticate) -> None:
        self.settings = settings
        self.store = store
        self.authenticate = authenticate
        self._look_ups = SharedRuns[Caller](_LONGEST_WAIT_FOR_A_LOOK_UP_SECONDS)
        self.retrieval = FairSlots(
            settings.retrieval_slots,
            wait_seconds=settings.retrieval_wait_millis / 1000,
            refusal=lambda: RetrievalBusy("no retrieval slot is free; try again shortly"),
            max_waiting=_MAX_WAITING_RETRIEVALS,
            # All share one core, so each request of a flood slows every step of a quiet company's.
            crowded_seconds=1,
        )
        self.rates = Rates()
        self.stopping = asyncio.Event()
        """Set when the process is asked to stop, so that whoever waits can answer at once."""
        self._components: dict[object, Any] = {}

    async def caller_of(self, token: str) -> Caller:
        """Requests that wait with one token share its next look-up, which sees any revocation."""
        return await self._look_ups.join(token, lambda: self.authenticate(self.store, token))

    def component(self, make: Callable[["Service"], T]) -> T:
        """A feature's own state in this process, made on first use."""
        if make not in self._components:
            self._components[make] = make(self)
        component: T = self._components[make]
        return component
