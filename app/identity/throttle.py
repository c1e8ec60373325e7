"""How often one process lets a source fail to log in, whether or not the account exists."""

import hashlib
import time
from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from app.core.digest import encode
from app.core.errors import InvalidLogin, LoginRateLimited
from app.identity.sources import Source
from app.web.service import Service

WINDOW_SECONDS = 60
FAILURES_PER_USER = 8
FAILURES_PER_ADDRESS = 120


@dataclass(slots=True)
class _Window:
    ends_at: float
    failures: int = 0


class FailureCounter:
    """Counts failures by key, each in a window that opens with the key's first."""

    def __init__(self, limit: int, *, max_keys: int = 50_000) -> None:
        self._limit = limit
        self._max_keys = max_keys
        self._windows: OrderedDict[bytes, _Window] = OrderedDict()  # The oldest comes first.

    def __len__(self) -> int:
        return len(self._windows)

    def admits(self, key: object, now: float) -> bool:
        self._drop_ended(now)
        window = self._windows.get(_digest(key))
        return window is None or window.failures < self._limit

    def count(self, key: object, now: float) -> None:
        self._drop_ended(now)
        self._windows.setdefault(_digest(key), _Window(now + WINDOW_SECONDS)).failures += 1
        # Refusing new keys instead would let a flood shut everyone out. Whoever gains attempts
        # by pushing a key out still meets the account's lockout.
        if len(self._windows) > self._max_keys:
            self._windows.popitem(last=False)

    def _drop_ended(self, now: float) -> None:
        while self._windows and next(iter(self._windows.values())).ends_at <= now:
            self._windows.popitem(last=False)


class Throttle:
    def __init__(self, _: Service) -> None:
        self._addresses = FailureCounter(FAILURES_PER_ADDRESS)
        self._users = FailureCounter(FAILURES_PER_USER)

    @contextmanager
    def attempt(self, source: Source, company_id: str, username: str) -> Iterator[None]:
        """Refuses a source that has failed too often, and counts this attempt if it fails."""
        user = [source, company_id, username]
        if not source.known and not self._addresses.admits(source, time.monotonic()):
            raise _limited(FAILURES_PER_ADDRESS, "from one address")
        if not self._users.admits(user, time.monotonic()):
            raise _limited(FAILURES_PER_USER, "for one username from one address")
        try:
            yield
        except InvalidLogin:
            self._addresses.count(source, time.monotonic())
            self._users.count(user, time.monotonic())
            raise


def _digest(key: object) -> bytes:
    return hashlib.sha256(encode(key)).digest()


def _limited(limit: int, whose: str) -> LoginRateLimited:
    return LoginRateLimited(
        f"at most {limit} failed logins {whose} are allowed in {WINDOW_SECONDS} seconds"
    )
