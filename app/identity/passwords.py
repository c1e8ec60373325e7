"""Argon2id, on threads of its own so that a burst of logins cannot stall other requests."""

import asyncio
import base64
import os
import secrets
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from argon2 import PasswordHasher
from argon2.exceptions import VerifyMismatchError

from app.core.errors import LoginBusy
from app.web.service import Service

T = TypeVar("T")

MAX_WAITING = 32

# Half the cores at most, which leaves the others to the event loop and the database.
THREADS = max(1, min(4, (os.cpu_count() or 1) // 2))

_ARGON2ID = PasswordHasher(memory_cost=19_456, time_cost=2, parallelism=1)


def _random_field(size: int) -> str:
    return base64.b64encode(secrets.token_bytes(size)).decode().rstrip("=")


# No password matches this, and finding that out costs what it does for a real hash.
_DECOY = (
    f"$argon2id$v=19$m={_ARGON2ID.memory_cost},t={_ARGON2ID.time_cost},p={_ARGON2ID.parallelism}"
    f"${_random_field(_ARGON2ID.salt_len)}${_random_field(_ARGON2ID.hash_len)}"
)


class Passwords:
    def __init__(self, _: Service) -> None:
        self._threads = ThreadPoolExecutor(THREADS, thread_name_prefix="passwords")
        self._admitted = 0

    async def hash(self, password: str) -> str:
        return await self._run(lambda: _ARGON2ID.hash(password))

    async def matches(self, password_hash: str | None, password: str) -> bool:
        """With no hash the answer is no, after the same work."""
        try:
            return await self._run(lambda: _ARGON2ID.verify(password_hash or _DECOY, password))
        except VerifyMismatchError:
            return False

    async def _run(self, work: Callable[[], T]) -> T:
        if self._admitted >= THREADS + MAX_WAITING:
            raise LoginBusy("too many passwords are waiting to be hashed; try again shortly")
        self._admitted += 1
        try:
            return await asyncio.wrap_future(self._threads.submit(work))
        finally:
            self._admitted -= 1
