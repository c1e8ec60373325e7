"""What holds for the SQLite library as a whole, and so for every connection of the process."""

import sqlite3
from contextlib import closing
from pathlib import Path

from app.core.errors import SetupError

# It brought `sqlite_schema`, and follows the release that allowed over 999 parameters.
_OLDEST_VERSION = (3, 33, 0)


def require_recent_sqlite() -> None:
    if sqlite3.sqlite_version_info < _OLDEST_VERSION:
        raise SetupError(
            f"SQLite {'.'.join(map(str, _OLDEST_VERSION))} or later is needed, and this Python has "
            f"{sqlite3.sqlite_version}; use a Python that comes with a newer one"
        )


def keep_temporary_files_in(directory: Path) -> None:
    """A rewrite copies the whole database to one, and sorts and statement journals spill to them.

    The pragma is deprecated, but the variable that replaces it is read before our code runs.
    """
    name = str(directory.absolute())
    with closing(sqlite3.connect(":memory:")) as any_connection:
        # A change is not safe while another thread uses SQLite, so none is made without need.
        if any_connection.execute("PRAGMA temp_store_directory").fetchone() != (name,):
            literal = name.replace("'", "''")
            try:
                any_connection.execute(f"PRAGMA temp_store_directory = '{literal}'")
            except (sqlite3.Error, UnicodeError) as failure:
                raise SetupError(f"cannot use the directory {directory}: {failure}") from None
