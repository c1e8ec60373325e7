from operator import attrgetter

from app.records.kind import Found, Kind, Listing
from app.records.tables import WITHDRAWN, Record
from app.store import Retained, Rewritten
from app.tools.schemas import ToolArtifact, ToolExecutor

_WHAT_RUNS = attrgetter("source", "dependency_lock", "entrypoint")
_WITHDRAWN_TOOLS = Retained(
    "withdrawn_tools",
    "The code of these tools changed, so they are no longer what was evaluated, and no agent is "
    "given them. Register each again under a new id.",
)


def _withdrawn_if_changed(
    old: Found[ToolArtifact], new: Found[ToolArtifact], outcome: Rewritten
) -> Record:
    is_same = _WHAT_RUNS(old.value.proposal) == _WHAT_RUNS(new.value.proposal)
    if old.record.status == WITHDRAWN or (is_same and not new.record.is_blanked):
        return new.record
    outcome.note(_WITHDRAWN_TOOLS, new.record.id)
    withdrawn: Record = new.revised(new.value, status=WITHDRAWN).new
    return withdrawn


EXECUTOR = Kind(
    name="executor",
    model=ToolExecutor,
    scoped=False,
    bindable=True,
    describe=lambda executor: Listing(
        executor.profile.id,
        executor.profile.id,
        executor.recorded_at_millis,
        people=[executor.actor.subject_id, executor.profile.subject_id],
    ),
)
ARTIFACT = Kind(
    name="tool_artifact",
    model=ToolArtifact,
    learning=True,
    bindable=True,
    redacted=_withdrawn_if_changed,
    describe=lambda artifact: Listing(
        artifact.proposal.id,
        artifact.proposal.entrypoint,
        artifact.recorded_at_millis,
        people=[artifact.actor.subject_id],
    ),
)
