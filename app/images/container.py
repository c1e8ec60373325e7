"""An image's outer form: compressed lines between two skippable Zstandard frames.

docs/image-format.md describes it.
"""

import hashlib
import hmac
import io
import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import zstandard

from app.core.errors import LedgerError

VERSION = 1
MAX_LINE_BYTES = 32 * 2**20
FREE_INFLATION_BYTES = 64 * 2**20
MAX_INFLATION = 200

_MAX_WINDOW_BYTES = 8 * 2**20
_CHUNK_BYTES = 2**20
_HASH_BYTES = 32


def _skippable(payload_bytes: int) -> bytes:
    return struct.pack("<II", 0x184D2A50, payload_bytes)


_NAME, _END_NAME = b"learning-ledger image", b"end of image"
_START = _skippable(len(_NAME) + 4) + _NAME
_START_BYTES = len(_START) + 4
_END = _skippable(len(_END_NAME) + 2 * _HASH_BYTES) + _END_NAME
_END_BYTES = len(_END) + 2 * _HASH_BYTES


class BadImage(LedgerError):
    """Its message goes on from the file's name, as in "is truncated"."""


def damaged(reason: str) -> BadImage:
    return BadImage(f"is damaged: {reason}")


class LineWriter:
    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._checksum = hashlib.sha256()
        self._compressor = zstandard.ZstdCompressor(level=3, write_checksum=True).compressobj()
        self._inflated = self._written = 0
        self._put(_START + VERSION.to_bytes(4, "little"))

    def write(self, line: bytes) -> None:
        self._inflated += len(line) + 1
        self._put(self._compressor.compress(line + b"\n"))

    def finish(self, key: bytes) -> None:
        self._put(self._compressor.flush())
        # Honest rows can be very repetitive. Padding keeps their image within the readers' limit.
        while self._inflated > _inflation_limit(self._written):
            self._put(_skippable(_CHUNK_BYTES // 16) + bytes(_CHUNK_BYTES // 16))
        checksum = self._checksum.digest()
        self._file.write(_END + checksum + hmac.digest(key, checksum, "sha256"))

    def _put(self, data: bytes) -> None:
        self._checksum.update(data)
        self._written += len(data)
        self._file.write(data)


class LineReader:
    """Refuses at once what is no image, a newer one or one without its end."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self.size = os.fstat(file.fileno()).st_size
        self._check_start()
        file.seek(max(self.size - _END_BYTES, _START_BYTES))
        end = file.read(_END_BYTES)
        if len(end) < _END_BYTES or not end.startswith(_END):
            raise BadImage("is truncated: it does not end as an image does")
        self._checksum, self._signature = end[len(_END) : -_HASH_BYTES], end[-_HASH_BYTES:]

    @property
    def position(self) -> int:
        return self._file.tell()

    def check_checksum(self) -> None:
        self._file.seek(0)
        checksum, length = hashlib.sha256(), self.size - _END_BYTES
        for start in range(0, length, _CHUNK_BYTES):
            checksum.update(self._file.read(min(_CHUNK_BYTES, length - start)))
        if checksum.digest() != self._checksum:
            raise damaged("its checksum does not match, so it was altered")

    def check_signature(self, key: bytes) -> None:
        if not hmac.compare_digest(hmac.digest(key, self._checksum, "sha256"), self._signature):
            raise BadImage("was altered: it does not bear the signature of the company's key")

    def lines(self) -> Iterator[bytes]:
        self._file.seek(_START_BYTES)
        decompressor = zstandard.ZstdDecompressor(max_window_size=_MAX_WINDOW_BYTES)
        stream = decompressor.stream_reader(self._file, closefd=False)
        text = io.BufferedReader(stream, _CHUNK_BYTES // 16)
        inflated = 0
        try:
            while line := text.readline(MAX_LINE_BYTES + 1):
                if len(line) > MAX_LINE_BYTES:
                    raise BadImage(
                        f"inflates too far: a line passes the limit of {MAX_LINE_BYTES >> 20} MiB"
                    )
                if (inflated := inflated + len(line)) > _inflation_limit(self.size):
                    raise BadImage(
                        f"inflates too far: the limit is {FREE_INFLATION_BYTES >> 20} MiB "
                        f"plus {MAX_INFLATION} times its size"
                    )
                yield line
        except zstandard.ZstdError:
            raise damaged("it cannot be decompressed") from None

    def _check_start(self) -> None:
        start = self._file.read(_START_BYTES)
        if not start:
            raise BadImage("is empty")
        if not _START.startswith(start[: len(_START)]):
            raise BadImage("is not a Learning Ledger image")
        if len(start) < _START_BYTES:
            raise BadImage("is truncated: it ends before it names its format")
        version = int.from_bytes(start[len(_START) :], "little")
        if version > VERSION:
            raise BadImage(
                f"has the newer format {version}, and this release reads {VERSION}; "
                "upgrade learning-ledger"
            )
        if version != VERSION:
            raise damaged(f"there is no format {version}")


def starts_as_image(file: BinaryIO) -> bool:
    """Also true of an empty file, and of an image that is cut or damaged."""
    return _START.startswith(file.read(len(_START)))


def _inflation_limit(file_bytes: int) -> int:
    return FREE_INFLATION_BYTES + MAX_INFLATION * file_bytes
