from typing import Annotated, NamedTuple

from app.core.marks import Holds, Ref, RefBytes
from app.store import UNANCHORED, Anchor, Chained, Operational, index


class WebhookRow(NamedTuple):
    """Of a deleted one only the id stays, for the tombstone file."""

    id: Ref
    live: int
    created_at: int
    encrypted_url: RefBytes
    """Many receivers take a URL as its own password."""
    body: Annotated[bytes, Holds(list[Ref] | None)]
    """Its actions, or null for all."""
    anchor: Anchor = UNANCHORED


class Progress(NamedTuple):
    """How far a webhook has read the feed, and how its last attempt went."""

    id: Ref
    position: int
    """Every earlier event of its actions is delivered."""
    due_at: int = 0
    """Nothing is sent before: a process has its turn, or it backs off."""
    turn: int = 0
    """Counts the changes to this row, so that a process whose turn ran out changes nothing."""
    paused: int = 0
    failures: int = 0
    attempted_at: int | None = None
    event_id: Ref | None = None
    status: int | None = None
    error: Ref | None = None


WEBHOOKS = Chained(
    "webhooks", WebhookRow, index("webhooks_by_life", "live"), key=("id",), personal=False
)
PROGRESS = Operational("webhook_progress", Progress, key=("id",))
