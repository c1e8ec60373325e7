"""What an erasure or an export reaches, as the engine and the record types tell each other."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from app.store.chains import Chain, Person

_MOST_IDS = 100


@dataclass(frozen=True)
class Retained:
    """Something that an erasure leaves, and why."""

    what: str
    reason: str
    count: int | None = None
    ids: Sequence[str] = ()


@dataclass
class Forgetting:
    """One forget, as the record types see it and as its receipt tells it."""

    person: Person
    tombstone: str
    chains: Sequence[Chain]
    deleted: Counter[str] = field(default_factory=Counter)
    retained: list[Retained] = field(default_factory=list)
    ledger_row_id: str | None = None
    forgotten_at: int | None = None
    repeated: bool = False
    """Whether the person had their tombstone already."""


@dataclass
class Redacted:
    """What a redaction erased."""

    deleted: Counter[str] = field(default_factory=Counter)
    ids: list[str] = field(default_factory=list)
    """Opaque ids, by which the same things can be found in an older copy of the company."""
    retained: list[Retained] = field(default_factory=list)
    ledger_row_id: str | None = None


@dataclass
class Rewritten:
    """What a redaction changed within rows that stay."""

    now: int
    counts: Counter[str] = field(default_factory=Counter)
    _noted: dict[Retained, dict[str, None]] = field(default_factory=dict)

    def note(self, remark: Retained, id: str) -> None:
        """Lists the id in the receipt, under the remark's `what` and `reason`."""
        self._noted.setdefault(remark, {})[id] = None

    @property
    def retained(self) -> list[Retained]:
        return [
            Retained(remark.what, remark.reason, len(ids), sorted(ids)[:_MOST_IDS])
            for remark, ids in sorted(self._noted.items(), key=lambda each: each[0].what)
        ]


class Exported(NamedTuple):
    """A row of a person's export."""

    label: str
    row: object | None
    """A model or a JSON value. None counts a row that cannot be shown."""
    erased: bool
    """Whether a forget would delete it, and so counts it."""
