"""`exposures` holds which versions each session was shown."""

from typing import Literal, NamedTuple

from app.core.marks import Ref
from app.store import UNANCHORED, Anchor, Chained, Learner, RecordType, Retention, index


class Version(NamedTuple):
    """One state of a document or a procedure. It names nobody, since a forget would not find it."""

    sort: Literal["change", "procedure"]
    ref: str
    """The change that was last applied to the document, or the stamp of the procedure's record."""
    position: int
    """The document's place on its chain, which tells a keep from its revert. 0 for a procedure."""


class Exposure(NamedTuple):
    id: Ref
    """Follows from the session and the version, so that each is recorded once."""
    project_id: Ref
    agent_id: Ref
    session_id: Ref
    user_id: Ref | None
    sort: Literal["change", "procedure"]
    ref: Ref
    position: int
    after_change: Ref
    """The last change that the session had proposed by then, or empty. Clocks could disagree."""
    shown_at: int
    anchor: Anchor = UNANCHORED


EXPOSURES = Chained(
    "exposures",
    Exposure,
    index("exposures_by_version", "ref"),
    index("exposures_by_time", "shown_at", "id"),
    key=("id",),
    batch=2000,
)


def _exported(row: Exposure) -> object:
    return {
        "project_id": row.project_id,
        "agent_id": row.agent_id,
        "session_id": row.session_id,
        "user_id": row.user_id,
        "shown": {"type": row.sort, "ref": row.ref},
        "shown_at_millis": row.shown_at,
    }


EXPOSURE = RecordType(
    EXPOSURES,
    owner=lambda row: Learner(row.project_id, row.agent_id, row.user_id),
    ref="id",
    written_at="shown_at",
    retention=[Retention("exposures")],
    exported=_exported,
)
