from typing import Annotated, NamedTuple

from app.core.marks import Holds, Ref
from app.retention.schemas import RetentionRules
from app.store import UNANCHORED, Anchor, Chained, Operational


class RulesRow(NamedTuple):
    """One revision of the rules. The newest is in force; a restore may need any."""

    id: Ref
    set_at: int
    encrypted: Ref
    """The body for the tombstone file, which names no project or agent."""
    body: Annotated[bytes, Holds(RetentionRules)]
    anchor: Anchor = UNANCHORED


class CutoffRow(NamedTuple):
    terms: Ref
    """See `Terms.key`."""
    ran_at: int
    """When the last run on those terms began that erased something."""
    anchor: Anchor = UNANCHORED


class Tally(NamedTuple):
    """What was erased and is in no receipt yet. It outlives a run that is cut off."""

    runner: Ref
    busy_until: int
    deleted: Annotated[bytes, Holds(dict[Ref, int])]


RULES = Chained("retention_rules", RulesRow, key=("id",), personal=False, batch=20)
CUTOFFS = Chained("retention_cutoffs", CutoffRow, key=("terms",), personal=False)
TALLY = Operational("retention_tally", Tally, key=())
