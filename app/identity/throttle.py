"""How often one process lets anyone try to log in."""

import hashlib
import time
from collections import OrderedDict
from dataclasses import dataclass

from app.core.digest import encode
from app.core.errors import LoginRateLimited
from app.web.service import Service

WINDOW_SECONDS = 60
ATTEMPTS_PER_USER = 8
ATTEMPTS_PER_ADDRESS = 120


@dataclass(slots=True)
class _Window:
    ends_at: float
    attempts: int = 0


class AttemptCounter:
    """Counts attempts by key, each in a window that opens with the key's first attempt."""

    def __init__(self, limit: int, *, max_keys: int = 50_000) -> None:
        self._limit = limit
        self._max_keys = max_keys
        self._windows: OrderedDict[bytes, _Window] = OrderedDict()  # The oldest comes first.

    def __len__(self) -> int:
        return len(self._windows)

    def admits(self, key: object, now: float) -> bool:
        while self._windows and next(iter(self._windows.values())).ends_at <= now:
            self._windows.popitem(last=False)
        digest = hashlib.sha256(encode(key)).digest()
        if digest not in self._windows:
            # Refusing new keys instead would let a flood shut everyone out. Whoever gains
            # attempts by pushing a key out still meets the account's lockout.
            if len(self._windows) >= self._max_keys:
                self._windows.popitem(last=False)
            self._windows[digest] = _Window(now + WINDOW_SECONDS)
        window = self._windows[digest]
        window.attempts += 1
        return window.attempts <= self._limit


class Throttle:
    def __init__(self, _: Service) -> None:
        self._addresses = AttemptCounter(ATTEMPTS_PER_ADDRESS)
        self._users = AttemptCounter(ATTEMPTS_PER_USER)

    def admit(self, address: str | None, company_id: str, username: str) -> None:
        now = time.monotonic()
        # The address comes first, so that one past its limit uses up nobody else's attempts.
        if not self._addresses.admits(address, now):
            raise _limited(ATTEMPTS_PER_ADDRESS, "from one address")
        if not self._users.admits([company_id, username], now):
            raise _limited(ATTEMPTS_PER_USER, "for one username")


def _limited(limit: int, whose: str) -> LoginRateLimited:
    return LoginRateLimited(
        f"at most {limit} login attempts {whose} are allowed in {WINDOW_SECONDS} seconds"
    )
