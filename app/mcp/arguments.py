"""What a model passes to each tool. The service checks the bounds, and words the refusals."""

from typing import Annotated, Literal

from pydantic import Field

from app.core.types import Model, Whole

Shelf = Literal["user", "project"]


class Search(Model):
    query: str
    """Words or a question, at most 8192 bytes. A note matches if any word begins a word of it."""
    shelves: list[Shelf] | None = None
    """By default, both."""
    limit: Annotated[int, Field(ge=1, le=50), Whole] = 5


class Change(Model):
    shelf: Shelf
    """`user` follows this person across projects. `project` is shared by all who work on this."""
    name: str
    """Lowercase letters and digits joined by hyphens, as in `deploy-steps`. At most 64 bytes."""
    request_id: str | None = None
    """Optional. Repeating a call with the same id does not make the change twice."""


class Save(Change):
    content: str
    """Markdown, at most 4096 bytes."""
    meta: dict[str, str] | None = None
    """Single-line values, such as a `description`. Omit it to keep the old; `{}` clears it."""
    if_hash: str | None = None
    """To replace a note, its `hash` from a search. Omit it for a new note."""


class Patch(Change):
    old_text: str
    """A passage that occurs exactly once in the note, copied exactly."""
    new_text: str
    """What takes its place. Empty removes the passage."""


class Persist(Model):
    label: str | None = None
    """What the snapshot marks. It should name no person."""


class Rollback(Model):
    index: Annotated[int, Field(ge=0), Whole] | None = None
    """Which snapshot: 0 is the newest, 1 the one before it. Automatic snapshots count too."""
    snapshot_id: str | None = None
    """In place of `index`, which shifts as snapshots are taken: an id from an earlier result."""
    dry_run: bool = False
    """Only says what would change."""
