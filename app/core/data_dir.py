"""The private directory that holds the SQLite database and a generated secret."""

import logging
import os
import stat
from pathlib import Path

from app.core.errors import explaining

log = logging.getLogger(__name__)


def make_private_directory(path: Path) -> None:
    with explaining(f"use the directory {path}"):
        path.mkdir(mode=0o700, parents=True, exist_ok=True)
        mode = stat.S_IMODE(path.stat().st_mode)
        if os.name == "posix" and mode & 0o077:
            path.chmod(0o700)
            log.warning("The directory %s had mode %04o and now has 0700", path, mode)


def sync_directory(path: Path) -> None:
    """Makes a new or renamed entry of the directory survive a crash."""
    if os.name == "posix":
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
