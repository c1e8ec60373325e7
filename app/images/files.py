"""Private files that appear whole or not at all, and locks that end with their process."""

import asyncio
import os
import re
import secrets
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import asynccontextmanager, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from app.core.data_dir import sync_directory
from app.core.errors import SetupError, StorageUnavailable

_DRAFT = re.compile(r"\.learning-ledger-[0-9a-f]{16}\.partial")
_POLL_SECONDS = 0.02


class Busy(StorageUnavailable):
    """Someone else holds a file's lock."""


@asynccontextmanager
async def replacing(path: Path) -> AsyncIterator[BinaryIO]:
    """A draft with mode 0600, which takes the path's place once the block has filled it."""
    await asyncio.to_thread(remove_abandoned_drafts, path.parent)
    with _draft(path.parent) as (draft, file):
        yield file
        file.flush()
        await asyncio.to_thread(os.fsync, file.fileno())
        draft.replace(path)
    await asyncio.to_thread(sync_directory, path.parent)


def remove_abandoned_drafts(directory: Path) -> None:
    """A killed writer leaves personal data that no forget would find. A live one holds a lock."""
    for path in directory.iterdir():
        if _DRAFT.fullmatch(path.name):
            with suppress(FileNotFoundError, PermissionError), path.open("r+b") as file:
                if _try_lock(file):
                    path.unlink()


@asynccontextmanager
async def locked(path: Path, *, wait_seconds: float | None) -> AsyncIterator[None]:
    """Excludes every other holder, in this process or another."""
    with open(path, "ab", opener=_open_private) as file:  # noqa: ASYNC230
        try:
            async with asyncio.timeout(wait_seconds):
                while not _try_lock(file):  # noqa: ASYNC110
                    await asyncio.sleep(_POLL_SECONDS)
        except TimeoutError:
            raise Busy("another process is writing in the image directory; try again") from None
        yield


@contextmanager
def _draft(directory: Path) -> Iterator[tuple[Path, BinaryIO]]:
    while True:
        path = directory / f".learning-ledger-{secrets.token_hex(8)}.partial"
        try:
            with open(path, "xb", opener=_open_private) as file:
                # Until it is locked, another writer may take it for abandoned.
                if _try_lock(file) and path.exists():
                    yield path, file
                    return
        finally:
            path.unlink(missing_ok=True)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def _try_lock(file: BinaryIO) -> bool:
    if sys.platform == "win32":
        raise SetupError("writing images needs the file locks of Linux or macOS")
    import fcntl

    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True
