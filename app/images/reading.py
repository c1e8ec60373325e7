"""An image that is open for reading, for both loading and verifying."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from app.core.errors import SetupError, explaining
from app.images.container import BadImage, LineReader
from app.images.content import SIGNING_PURPOSE, Batch, read_batches, read_header
from app.store import Company, Schema
from app.store.verify.report import Progress
from app.store.verify.scan import OnProgress

# Some batches cost the decoder more, and others the database.
_BATCHES_AHEAD = 2


class Image:
    """Its checksum is checked first, so that damage is named as such and not by its effects."""

    def __init__(self, path: Path, file: BinaryIO) -> None:
        self.path = path
        with self._reading():
            self._reader = LineReader(file)
            self._reader.check_checksum()
            self._lines = self._reader.lines()
            self.header = read_header(self._lines)

    def require_signature(self, company: Company) -> None:
        with self._reading():
            self._reader.check_signature(company.derive_key(SIGNING_PURPOSE))

    def batches(self, schema: Schema, progress: OnProgress | None) -> Iterator[Batch]:
        """All its rows, which can be read only once. Progress is counted in bytes."""
        with self._reading():
            for batch in read_batches(self._lines, self.header, schema):
                if progress:
                    progress(Progress(self._reader.position, self._reader.size))
                yield batch

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            with explaining(f"read the image {self.path}"):
                yield
        except BadImage as fault:
            raise BadImage(f"{self.path} {fault.message}") from None


@contextmanager
def open_image(path: Path) -> Iterator[Image]:
    with ExitStack() as stack:
        with explaining(f"read the image {path}"):
            # Before it is opened, which for a pipe would wait for a writer.
            if path.exists() and not path.is_file():
                raise SetupError(f"{path} is not a regular file; save the image to one first")
            file = stack.enter_context(path.open("rb"))
        yield Image(path, file)


async def pour(batches: Iterable[Batch], insert: Callable[[Batch], Awaitable[None]]) -> None:
    """Decodes batches in a thread, while the database takes those before."""
    remaining = iter(batches)
    thread = ThreadPoolExecutor(max_workers=1)
    ahead = deque(thread.submit(next, remaining, None) for _ in range(_BATCHES_AHEAD))
    try:
        while batch := await asyncio.wrap_future(ahead.popleft()):
            ahead.append(thread.submit(next, remaining, None))
            await insert(batch)
    finally:
        # The thread must be done before the file is closed.
        await asyncio.to_thread(thread.shutdown, cancel_futures=True)
