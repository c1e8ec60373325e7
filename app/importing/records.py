"""A record on its way from a file to the service."""

import json
from dataclasses import dataclass, field
from typing import NamedTuple

from learning_ledger.models import ValueWriteDict

MAX_BYTES = 1_000_000
"""Of one record, and of one batch. It leaves room in a request's 1 MiB for all the rest."""
TOO_LARGE = f"it is larger than {MAX_BYTES:,} bytes"


class Unfit(Exception):
    """Why one record cannot be imported."""


class Refusal(NamedTuple):
    number: int
    """The record's place in the file, from 1."""
    key: str | None
    cause: str


@dataclass
class Record:
    number: int
    user_id: str | None
    write: ValueWriteDict
    size: int
    repeats: list[int] = field(default_factory=list)
    """The numbers of other records with the same address and value."""

    def has_value(self, value: object) -> bool:
        # To `==`, true is 1.
        return json.dumps(value, sort_keys=True) == json.dumps(self.write["value"], sort_keys=True)
