from dataclasses import dataclass, field
from typing import NamedTuple

MAX_PROBLEMS = 100


class Place(NamedTuple):
    """Where a fault lies, as far as that is known."""

    chain: str | bytes | None = None
    """The chain's key, or its id, which is all that a stored row holds."""
    row_id: str | None = None
    item: str | None = None


NOWHERE = Place()


class Problem(NamedTuple):
    reason: str
    chain_key: str | None
    row_id: str | None
    item: str
    """It may name a person, as `chain_key` may, and so belongs in no log."""
    advice: str


class Progress(NamedTuple):
    """Rows of all tables. The total grows if further passes have to name what differs."""

    done: int
    total: int


@dataclass
class Report:
    chains: int = 0
    rows: int = 0
    erased_rows: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems
