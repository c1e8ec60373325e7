"""One writer at a time among all the processes that have a SQLite file open.

SQLite's own write lock ends before the checkpoint that follows a commit. Before 3.51.3, a
checkpoint does not notice that another connection has meanwhile started the log anew: it marks the
new frames as copied, and they never reach the database. This lock covers the checkpoint too.
"""

import asyncio
import os
import sqlite3
from contextlib import suppress
from pathlib import Path

from app.store.database.sqlite_connection import primary_code

_POLL_SECONDS = 0.002


class WriterLock:
    """It is the write lock of a second, empty database: portable, and gone with its process."""

    def __init__(self, database: Path) -> None:
        path = database.with_name(f"{database.name}-lock")
        _create_like(database, path)
        self._connection = sqlite3.connect(
            path, timeout=0, isolation_level=None, check_same_thread=False
        )
        self._connection.execute("PRAGMA journal_mode = OFF")
        self._closed = False

    async def acquire(self) -> None:
        while not (self._closed or self._try()):  # noqa: ASYNC110 - no event comes from a process
            await asyncio.sleep(_POLL_SECONDS)

    def release(self) -> None:
        if not self._closed:
            self._connection.rollback()

    def close(self) -> None:
        self._closed = True
        self._connection.close()

    def _try(self) -> bool:
        try:
            self._connection.execute("BEGIN IMMEDIATE")
        except sqlite3.OperationalError as failure:
            if primary_code(failure) != sqlite3.SQLITE_BUSY:
                raise
            return False
        return True


def _create_like(database: Path, path: Path) -> None:
    """With its mode and owner, so that a command run as root does not shut the service out."""
    like = database.stat()
    with suppress(FileExistsError):  # To open and close it would drop this process's lock on it.
        path.touch(mode=0o600, exist_ok=False)
        path.chmod(like.st_mode)
        if os.name == "posix":
            with suppress(PermissionError):
                os.chown(path, like.st_uid, like.st_gid)
