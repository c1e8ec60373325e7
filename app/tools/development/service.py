"""Opening, moving and listing development requests. Nothing here contacts a worker."""

from app.core.bounds import require_bounds
from app.core.digest import digest
from app.core.errors import Forbidden, InvalidRequest
from app.core.scope import Space
from app.records.reading import find, in_order, looked_up, present, require, require_stored
from app.records.writing import record, require_replay
from app.store import Reader
from app.tools.development.kinds import DEVELOPMENT, DEVELOPMENT_EVENT, state_prefix
from app.tools.development.schemas import (
    State,
    ToolCommand,
    ToolDevelopment,
    ToolDevelopmentEvent,
    ToolDevelopmentItem,
    ToolDevelopmentPage,
    ToolDevelopmentReceipt,
    ToolDevelopmentRequest,
)
from app.tools.development.transitions import REPORT, advance
from app.tools.kinds import ARTIFACT, EXECUTOR
from app.tools.reporting import require_same_opening
from app.tools.schemas import REPAIR_PAIR
from app.tools.service import prepare_artifact
from app.web.caller import Caller
from app.web.paging import Pager


async def open_request(
    caller: Caller, space: Space, request: ToolDevelopmentRequest
) -> ToolDevelopmentReceipt:
    address = DEVELOPMENT.at(space, request.id)
    async with caller.write(space) as write:
        known, executor = await find(write, address, EXECUTOR.at(None, request.executor_id))
        if known:
            require_same_opening(known, request, caller.actor)
            return known.value.receipt
        require_bounds(request, "executor_id", at="request")
        executor = present(executor, EXECUTOR, "request.executor_id")
        await _require_repairable(write, space, request)
        receipt = ToolDevelopmentReceipt(
            tenant=write.company_id,
            namespace=space.text,
            request=request,
            request_digest=digest(request),
            executor_profile_digest=executor.value.profile_digest,
            actor=caller.actor,
            recorded_at_millis=write.now,
        )
        development = ToolDevelopment(receipt=receipt)
        await record(write, address, address.created(development, bound_to=[executor]))
        return receipt


async def apply_command(
    caller: Caller, space: Space, request_id: str, command: ToolCommand
) -> ToolDevelopmentEvent:
    address = DEVELOPMENT_EVENT.at(space, command.event_id, of=request_id)
    report = command.report
    async with caller.write(space) as write:
        development, known = await find(write, DEVELOPMENT.at(space, request_id), address)
        development = present(development, DEVELOPMENT, "request_id")
        receipt = development.value.receipt
        executor = EXECUTOR.at(None, receipt.request.executor_id)
        profile = (await require(write, executor, "request_id")).value.profile
        if report and caller.actor.subject_id != profile.subject_id:
            raise Forbidden("only the subject of the request's executor may report on it")
        if not report and caller.actor.subject_id != receipt.actor.subject_id:
            raise Forbidden("only the subject that opened the request may ask to cancel it")
        if known:
            require_replay(known, known.value.command, command, "command.event_id")
            return known.value
        if report and report.outcome == "succeeded":
            await write.refuse_if_frozen()

        event = ToolDevelopmentEvent(
            command=command,
            actor=caller.actor,
            record=advance(development.value, profile, command),
            recorded_at_millis=write.now,
        )
        edits = [address.created(event), development.revised(event.record)]
        if report and report.artifact:
            # It has to be fit to register even when its figures keep it from being registered.
            _, registration = await prepare_artifact(
                write, caller.actor, space, report.artifact, f"{REPORT}.artifact"
            )
            if registration and event.record.state == "succeeded":
                edits.append(registration)
        await record(write, address, *edits, of=development)
        return event


async def list_requests(
    reader: Reader, space: Space, state: State | None, pager: Pager
) -> ToolDevelopmentPage:
    prefix, after = DEVELOPMENT.prefix(space), (pager.after or "").encode()
    if state is None:
        found = await in_order(reader, DEVELOPMENT, prefix, after=after, limit=pager.fetch_limit)
    else:
        prefix += state_prefix(state)
        found = await looked_up(reader, DEVELOPMENT, prefix, after=after, limit=pager.fetch_limit)
    page, cursor = pager.cut(found, lambda each: each.record.id)
    return ToolDevelopmentPage(items=[_item(each.value) for each in page], next_cursor=cursor)


def _item(development: ToolDevelopment) -> ToolDevelopmentItem:
    return ToolDevelopmentItem(
        id=development.id,
        state=development.state,
        executor_id=development.receipt.request.executor_id,
        revision=development.revision,
    )


async def _require_repairable(
    reader: Reader, space: Space, request: ToolDevelopmentRequest
) -> None:
    if (request.parent_artifact_id is None) != (request.repair_evidence_ref is None):
        raise InvalidRequest(f"request: {REPAIR_PAIR}")
    if request.parent_artifact_id is not None:
        require_bounds(request, "parent_artifact_id", "repair_evidence_ref", at="request")
        parent = ARTIFACT.at(space, request.parent_artifact_id)
        await require_stored(reader, parent, "request.parent_artifact_id")
