"""Registering executors and artifacts. Both are immutable, and nothing here runs them."""

from app.core.digest import digest, sha256_hex
from app.core.scope import Actor, Space
from app.records.reading import find, present, require_stored
from app.records.writing import record, require_replay
from app.store import Edit, Write
from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.schemas import ToolArtifact, ToolExecutor, ToolProfile, ToolProposal
from app.web.caller import Caller


async def register_executor(caller: Caller, profile: ToolProfile) -> ToolExecutor:
    address = EXECUTOR.at(None, profile.id)
    async with caller.write(None) as write:
        (known,) = await find(write, address)
        if known:
            require_replay(known, known.value.profile, profile, "profile.id")
            return known.value
        executor = ToolExecutor(
            tenant=write.company_id,
            profile=profile,
            profile_digest=digest(profile),
            actor=caller.actor,
            recorded_at_millis=write.now,
        )
        await record(write, address, address.created(executor))
        return executor


async def register_artifact(caller: Caller, space: Space, proposal: ToolProposal) -> ToolArtifact:
    async def rule(write: Write) -> ToolArtifact:
        artifact, edit = await prepare_artifact(write, caller.actor, space, proposal, "artifact")
        if edit:
            await record(write, ARTIFACT.at(space, proposal.id), edit)
        return artifact

    return await caller.write_by(rule, space)


async def prepare_artifact(
    write: Write, actor: Actor, space: Space, proposal: ToolProposal, field: str
) -> tuple[ToolArtifact, Edit | None]:
    """The artifact and the edit that would register it, or none if an equal one exists."""
    address = ARTIFACT.at(space, proposal.id)
    (known,) = await find(write, address)
    if known:
        require_replay(known, known.value.proposal, proposal, f"{field}.id")
        return present(known, ARTIFACT, f"{field}.id").value, None
    await write.refuse_if_frozen()
    if proposal.parent_artifact_id is not None:
        parent = ARTIFACT.at(space, proposal.parent_artifact_id)
        await require_stored(write, parent, f"{field}.parent_artifact_id")
    artifact = ToolArtifact(
        tenant=write.company_id,
        namespace=space.text,
        proposal=proposal,
        artifact_digest=digest(proposal),
        source_digest=sha256_hex(proposal.source.encode()),
        dependency_digest=sha256_hex(proposal.dependency_lock.encode()),
        actor=actor,
        recorded_at_millis=write.now,
    )
    return artifact, address.created(artifact)
