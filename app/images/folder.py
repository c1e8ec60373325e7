"""A company's folder in the image directory, which replicas share."""

import asyncio
import logging
import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from pydantic import ValidationError

from app.core.data_dir import sync_directory
from app.core.digest import encode
from app.core.errors import explaining
from app.core.types import Model
from app.images import tombstones
from app.images.container import BadImage, LineReader
from app.images.content import Moment, read_header
from app.images.files import locked, remove_abandoned_drafts, replacing
from app.images.schemas import TombstoneEntries
from app.store import Company

log = logging.getLogger(__name__)

_IMAGE_NAME = re.compile(r"([0-9]{8,})-[0-9]{8}T[0-9]{6}Z\.image")


class Keeper(Model):
    """The one database that may write in a folder."""

    token: str
    serial: int
    database: str
    address: str


_UNKNOWN_KEEPER = Keeper(token="", serial=0, database="", address="")


class Folder:
    def __init__(self, image_dir: Path, company: Company) -> None:
        self._company = company
        # An id may hold any character, and may be used again. The key id is what is unique.
        hint = re.sub("[^A-Za-z0-9]+", "-", company.id)[:48].strip("-") or "company"
        self.path = image_dir / f"{hint}-{tombstones.key_id_of(company)}"
        self.tombstone_file = self.path / "tombstones.json"
        self._keeper_file = self.path / "keeper.json"

    @asynccontextmanager
    async def holding_images(self, *, wait_seconds: float | None) -> AsyncIterator[None]:
        """Whoever adds or removes an image does it within this."""
        async with self._holding("images", wait_seconds):
            await asyncio.to_thread(remove_abandoned_drafts, self.path)
            yield

    def holding_tombstones(self, *, wait_seconds: float) -> AbstractAsyncContextManager[None]:
        """Whoever writes the tombstone file or the keeper does it within this."""
        return self._holding("tombstones", wait_seconds)

    def images(self) -> list[Path]:
        """Oldest first. A file with any other form of name is the operator's, and is left alone."""
        return sorted(filter(_number_of, self.path.iterdir()), key=_number_of)

    def next_image(self) -> Path:
        # Numbered, because the replicas' clocks may disagree.
        number = max(map(_number_of, self.images()), default=0) + 1
        return self.path / f"{number:08}-{_now()}.image"

    def remove(self, images: list[Path]) -> None:
        for image in images:
            image.unlink(missing_ok=True)
        if images:
            sync_directory(self.path)

    def read_tombstones(self) -> TombstoneEntries | None:
        with explaining(f"read the tombstone file {self.tombstone_file}"):
            if not self.tombstone_file.exists():
                return None
        return tombstones.read_file(self._company, self.tombstone_file)

    def usable_tombstones(self) -> TombstoneEntries | None:
        """Sets a bad file aside: the database has its entries too, and it must block no forget."""
        try:
            return self.read_tombstones()
        except tombstones.BadTombstones as fault:
            aside = self.tombstone_file.rename(self.path / f"tombstones.refused-{_now()}.json")
            log.error("%s; it is now %s, and is written anew", fault.message, aside.name)
            return None

    async def write_tombstones(self, entries: TombstoneEntries) -> None:
        await _write(self.tombstone_file, lambda: tombstones.signed(self._company, entries))

    def read_keeper(self) -> Keeper | None:
        with explaining(f"read {self._keeper_file}"):
            try:
                return Keeper.model_validate_json(self._keeper_file.read_bytes())
            except (FileNotFoundError, NotADirectoryError):
                return None
            except ValidationError:
                return _UNKNOWN_KEEPER

    async def write_keeper(self, keeper: Keeper) -> None:
        await _write(self._keeper_file, lambda: keeper)

    @asynccontextmanager
    async def _holding(self, name: str, wait_seconds: float | None) -> AsyncIterator[None]:
        with explaining(f"write in {self.path}"):
            await asyncio.to_thread(self._make)
            async with locked(self.path / f".{name}.lock", wait_seconds=wait_seconds):
                yield

    def _make(self) -> None:
        if not self.path.is_dir():
            self.path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.path.mkdir(mode=0o700, exist_ok=True)
            sync_directory(self.path.parent)


def moment_in(image: Path) -> Moment | None:
    """None if the file does not say."""
    try:
        with image.open("rb") as file:
            return read_header(LineReader(file).lines()).moment
    except BadImage:
        return None


async def _write(path: Path, document: Callable[[], Model]) -> None:
    async with replacing(path) as file:
        await asyncio.to_thread(lambda: file.write(encode(document()) + b"\n"))


def _number_of(path: Path) -> int:
    found = _IMAGE_NAME.fullmatch(path.name)
    return int(found[1]) if found else 0


def _now() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%SZ}"
