"""A file's records, sorted on disk.

A request writes for one user, so a file that mixes its users would otherwise go a record at a time.
Sorting also brings together the records that share an address.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import tzinfo
from itertools import groupby
from operator import itemgetter

from app.core.errors import SetupError
from app.importing.dates import dates_of
from app.importing.reading import Members
from app.importing.records import MAX_BYTES, TOO_LARGE, Record, Refusal, Unfit
from app.importing.sources import Source

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


class Staged:
    def __init__(self, database: sqlite3.Connection, source: Source, zone: tzinfo | None) -> None:
        self._database = database
        self._source = source
        self._zone = zone

    def add(self, number: int, entry: Members | Unfit) -> Refusal | None:
        if isinstance(entry, Unfit):
            return Refusal(number, None, str(entry))
        try:
            self._insert(number, entry)
        except Unfit as cause:
            key = entry.get(self._source.key_member)
            return Refusal(number, None if key is None else str(key), str(cause))
        return None

    def users(self) -> tuple[int, str | None]:
        """How many there are, and the first by name."""
        query = "SELECT count(DISTINCT user_id), min(user_id) FROM records"
        count, first = self._database.execute(query).fetchone()
        return count, first

    def __iter__(self) -> Iterator[Record | Refusal]:
        """User by user. Of those with one address, the last updated is the one to import."""
        rows = self._database.execute(
            "SELECT user_id, address, number, write FROM records "
            "ORDER BY user_id, address, updated DESC, number DESC"
        )
        for _, rivals in groupby(rows, itemgetter(0, 1)):
            records = (
                Record(number, user_id, json.loads(write), len(write))
                for user_id, _, number, write in rivals
            )
            latest = next(records)
            for other in records:
                if latest.has_value(other.write["value"]):
                    latest.repeats.append(other.number)
                else:
                    cause = f"record {latest.number} is a later version of it"
                    yield Refusal(other.number, other.write["key"], cause)
            yield latest

    def _insert(self, number: int, entry: Members) -> None:
        user_id, write = self._source.convert(entry)
        created, updated = dates_of(entry, self._zone)
        write["created_at_millis"], write["updated_at_millis"] = created, updated
        try:
            encoded = _ENCODER.encode(write).encode()
        except UnicodeEncodeError:
            raise Unfit("it holds half of a surrogate pair") from None
        except ValueError:
            raise Unfit("it holds a number that is not finite") from None
        if len(encoded) > MAX_BYTES:
            raise Unfit(TOO_LARGE)
        address = _ENCODER.encode([write["namespace"], write["key"]])
        row = (user_id, address, updated, number, encoded)
        self._database.execute("INSERT INTO records VALUES (?, ?, ?, ?, ?)", row)


@contextmanager
def staging(source: Source, zone: tzinfo | None) -> Iterator[Staged]:
    try:
        # With no name, it is a temporary file that SQLite removes by itself.
        with closing(sqlite3.connect("")) as database:
            database.execute("CREATE TABLE records (user_id, address, updated, number, write)")
            yield Staged(database, source, zone)
    except sqlite3.OperationalError as failure:
        raise SetupError(
            f"cannot sort the records in a temporary file: {failure}; "
            "set TMPDIR to a folder with room for three times the file"
        ) from None
