from dataclasses import dataclass, field
from typing import NamedTuple

MAX_PROBLEMS = 100


class Problem(NamedTuple):
    reason: str
    chain_key: str | None = None
    row_id: str | None = None


@dataclass
class Report:
    """What a verification has found so far."""

    chains: int = 0
    rows: int = 0
    erased_rows: int = 0
    stored_rows: int = 0
    problems: list[Problem] = field(default_factory=list)

    @property
    def ok(self) -> bool:
        return not self.problems

    @property
    def is_full(self) -> bool:
        return len(self.problems) >= MAX_PROBLEMS

    def add(self, reason: str, chain_key: object = None, row_id: object = None) -> None:
        """The place comes from rows that may be damaged, so it is kept only if it is text."""
        if not self.is_full:
            place = (part if isinstance(part, str) else None for part in (chain_key, row_id))
            self.problems.append(Problem(reason, *place))
