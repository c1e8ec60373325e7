"""Holding each key to its rate, within one process."""

import asyncio
import math
import time
from collections import OrderedDict, deque
from dataclasses import dataclass, field

from app.core.errors import RateLimited

WINDOW_SECONDS = 60
# A refusal costs a look-up too, so a program that only asks again must be made to wait.
_SECONDS_BETWEEN_REFUSALS = 0.02
_LONGEST_DELAY_SECONDS = 1


@dataclass(slots=True)
class _Recent:
    seen_at: float = 0
    admitted_at: deque[float] = field(default_factory=deque)
    next_refusal_at: float = 0


class Rates:
    """Remembers only the keys that were limited or refused within the last minute."""

    def __init__(self) -> None:
        self._keys: OrderedDict[str, _Recent] = OrderedDict()  # The longest idle comes first.

    def __len__(self) -> int:
        return len(self._keys)

    async def admit(self, key: str, per_minute: int) -> None:
        if wait := self.count(key, per_minute, time.monotonic()):
            await self.delay_refusal(key)
            seconds = math.ceil(wait)
            raise RateLimited(
                f"this key has made its requests_per_minute of {per_minute}; "
                f"try again in {seconds} s",
                seconds,
            )

    async def delay_refusal(self, key: str) -> None:
        await asyncio.sleep(self.delay(key, time.monotonic()))

    def count(self, key: str, per_minute: int, now: float) -> float:
        """Counts a request and gives 0, or gives the seconds until one would be counted."""
        admitted_at = self._recent(key, now).admitted_at
        while admitted_at and admitted_at[0] + WINDOW_SECONDS <= now:
            admitted_at.popleft()
        if len(admitted_at) >= per_minute:
            return admitted_at[0] + WINDOW_SECONDS - now
        admitted_at.append(now)
        return 0

    def delay(self, key: str, now: float) -> float:
        """How long to hold a refusal back. One that comes alone goes at once."""
        recent = self._recent(key, now)
        delay = min(max(recent.next_refusal_at - now, 0), _LONGEST_DELAY_SECONDS)
        recent.next_refusal_at = now + delay + _SECONDS_BETWEEN_REFUSALS
        return delay

    def _recent(self, key: str, now: float) -> _Recent:
        while self._keys and next(iter(self._keys.values())).seen_at + WINDOW_SECONDS <= now:
            self._keys.popitem(last=False)
        self._keys[key] = recent = self._keys.pop(key, None) or _Recent()
        recent.seen_at = now
        return recent
