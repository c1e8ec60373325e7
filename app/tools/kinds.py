from app.records.kind import Kind, Listing
from app.tools.schemas import ToolArtifact, ToolExecutor

EXECUTOR = Kind(
    name="executor",
    model=ToolExecutor,
    scoped=False,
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
    describe=lambda artifact: Listing(
        artifact.proposal.id,
        artifact.proposal.entrypoint,
        artifact.recorded_at_millis,
        people=[artifact.actor.subject_id],
    ),
)
