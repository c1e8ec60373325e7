"""Registering attempts, reporting on them and binding artifacts. A freeze stops none of these."""

from app.core.errors import Forbidden, IdempotencyConflict, InvalidRequest
from app.core.scope import Space
from app.experiences.digests import PENDING, with_digest
from app.experiences.kinds import BINDING, EXPERIENCE, EXPERIENCE_EVENT
from app.experiences.progress import advance
from app.experiences.schemas import (
    ExperienceAttempt,
    ExperienceBinding,
    ExperienceCommand,
    ExperienceEvent,
    ExperienceLink,
    ExperienceParent,
    ExperienceReceipt,
    ExperienceRequest,
)
from app.records.reading import find, present, require
from app.records.writing import record, require_replay
from app.registry.kinds import CONTEXT
from app.store import Reader, Write
from app.tools.kinds import ARTIFACT
from app.tools.reporting import require_same_opening
from app.web.caller import Caller


async def register(caller: Caller, space: Space, request: ExperienceRequest) -> ExperienceReceipt:
    address = EXPERIENCE.at(space, request.id)

    async def rule(write: Write) -> ExperienceReceipt:
        if space.owner not in (None, request.reporter_subject_id):
            raise InvalidRequest(
                "request.reporter_subject_id: must be the caller's own subject in a private "
                "scope, which nobody else can reach"
            )
        known, context = await find(write, address, CONTEXT.at(None, request.context_id))
        if known:
            require_same_opening(known, request, caller.actor)
            return known.value.receipt
        context = present(context, CONTEXT, "request.context_id")
        receipt = with_digest(
            ExperienceReceipt(
                tenant=write.company_id,
                namespace=space.text,
                request=request,
                context_digest=context.value.payload_digest,
                parent_event_digest=await _parent_digest(write, space, request.parent),
                actor=caller.actor,
                recorded_at_millis=write.now,
                receipt_digest=PENDING,
            )
        )
        attempt = ExperienceAttempt(receipt=receipt)
        await record(write, address, address.created(attempt, bound_to=[context]))
        return receipt

    return await caller.write_by(rule, space)


async def report(
    caller: Caller, space: Space, attempt_id: str, command: ExperienceCommand
) -> ExperienceEvent:
    address = EXPERIENCE_EVENT.at(space, command.event_id, of=attempt_id)

    async def rule(write: Write) -> ExperienceEvent:
        attempt, known = await find(write, EXPERIENCE.at(space, attempt_id), address)
        attempt = present(attempt, EXPERIENCE, "attempt_id")
        _require_reporter(caller, attempt.value)
        if known:
            require_replay(known, known.value.command, command, "command.event_id")
            return known.value
        event = with_digest(
            ExperienceEvent(
                command=command,
                actor=caller.actor,
                record=advance(attempt.value, command),
                recorded_at_millis=write.now,
                event_digest=PENDING,
            )
        )
        await record(
            write, address, address.created(event), attempt.revised(event.record), of=attempt
        )
        return event

    return await caller.write_by(rule, space)


async def bind(
    caller: Caller, space: Space, attempt_id: str, link: ExperienceLink
) -> ExperienceBinding:
    address = BINDING.at(space, link.id, of=attempt_id)

    async def rule(write: Write) -> ExperienceBinding:
        attempt, event, known, artifact = await find(
            write,
            EXPERIENCE.at(space, attempt_id),
            EXPERIENCE_EVENT.at(space, link.event_id, of=attempt_id),
            address,
            ARTIFACT.at(space, link.artifact_id),
        )
        event = present(event, EXPERIENCE_EVENT, "binding.event_id")
        _require_reporter(caller, event.value.record)
        if known:
            require_replay(known, known.value.request, link, "binding.id")
            return known.value
        artifact = present(artifact, ARTIFACT, "binding.artifact_id")
        if link.artifact_digest != artifact.value.artifact_digest:
            raise IdempotencyConflict("binding.artifact_digest: is not that of this artifact")
        binding = with_digest(
            ExperienceBinding(
                request=link,
                attempt_id=attempt_id,
                receipt_digest=event.value.record.receipt.receipt_digest,
                event_digest=event.value.event_digest,
                source_digest=artifact.value.source_digest,
                dependency_digest=artifact.value.dependency_digest,
                actor=caller.actor,
                recorded_at_millis=write.now,
                binding_digest=PENDING,
            )
        )
        created = address.created(binding, bound_to=[event, artifact])
        await record(write, address, created, of=present(attempt, EXPERIENCE, "attempt_id"))
        return binding

    return await caller.write_by(rule, space)


async def _parent_digest(
    reader: Reader, space: Space, parent: ExperienceParent | None
) -> str | None:
    if parent is None:
        return None
    address = EXPERIENCE_EVENT.at(space, parent.event_id, of=parent.attempt_id)
    return (await require(reader, address, "request.parent")).value.event_digest


def _require_reporter(caller: Caller, attempt: ExperienceAttempt) -> None:
    if caller.actor.subject_id != attempt.receipt.request.reporter_subject_id:
        raise Forbidden("only the attempt's reporter_subject_id may report on it")
