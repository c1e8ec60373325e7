"""Proposing procedures, and changing their records."""

from typing import Any, NamedTuple

from app.core.bounds import require_bounds
from app.core.digest import digest
from app.core.errors import IdempotencyConflict, InvalidRequest
from app.core.scope import Actor, Space
from app.procedures import qualification
from app.procedures.kinds import PROCEDURE, STRATEGY
from app.procedures.schemas import (
    Procedure,
    ProcedureProposal,
    ProcedureReceipt,
    ProcedureRecord,
    ProcedureScope,
    ProcedureTerms,
)
from app.records.kind import Address, Found
from app.records.reading import find, present, stored
from app.records.tables import RECORDS
from app.records.writing import record, require_replay
from app.registry.kinds import CONTEXT, POLICY
from app.registry.schemas import ContextEntry, PolicyEntry
from app.store import Edit, Reader, Write
from app.store.erasure.carried import is_carried
from app.web.caller import Caller

STOPPED = "stopped_procedures"
"""The section of the tombstone file."""


class Contract(NamedTuple):
    """A policy and a context that grade by the same evaluation contract."""

    policy: Found[PolicyEntry]
    context: Found[ContextEntry]


async def require_contract(
    reader: Reader, policy_id: str, context_id: str, *, at: str = ""
) -> Contract:
    """`at` is what stands before the two ids' names in the request."""
    policy, context = await find(reader, POLICY.at(None, policy_id), CONTEXT.at(None, context_id))
    policy = present(policy, POLICY, f"{at}policy_id")
    context = present(context, CONTEXT, f"{at}context_id")
    graded_by = policy.value.payload.parameters.evaluation_contract
    if context.value.payload.evaluation_contract != graded_by:
        raise InvalidRequest(
            f"{at}context_id: the context and the policy must have the same evaluation_contract"
        )
    return Contract(policy, context)


async def propose(caller: Caller, space: Space, proposal: ProcedureProposal) -> ProcedureReceipt:
    address = PROCEDURE.at(space, proposal.id)
    async with caller.write(space) as write:
        (known,) = await find(write, address)
        if known:
            require_replay(known, known.value.receipt.request, proposal, "proposal.id")
            return known.value.receipt
        await write.refuse_if_frozen()
        await refuse_if_stopped(write, address, "proposal.id")
        contract = await require_contract(
            write, proposal.policy_id, proposal.context_id, at="proposal."
        )
        require_bounds(proposal, "instructions", "source_refs", at="proposal")
        procedure = new_procedure(caller.actor, space, proposal, contract, write.now)
        await record(write, address, address.created(procedure, bound_to=contract))
        return procedure.receipt


def stop_hash(reader: Reader, record_key: bytes) -> str:
    """What stands for a stopped procedure in the tombstone file."""
    return reader.pseudonym(record_key)


async def refuse_if_stopped(reader: Reader, address: Address[Procedure], field: str) -> None:
    """A restore may have lost the procedure itself, and a retry must not put it back in service."""
    if await is_carried(reader, STOPPED, stop_hash(reader, address.key)):
        raise IdempotencyConflict(
            f"{field}: this id named a procedure that was stopped before a restore; choose another"
        )


def new_procedure(
    actor: Actor, space: Space, proposal: ProcedureProposal, contract: Contract, now: int
) -> Procedure:
    policy, context = contract.policy.value, contract.context.value
    environment = [policy.id, policy.payload_digest, context.id, context.payload_digest]
    candidate = ProcedureRecord(
        scope=ProcedureScope(
            tenant=space.company_id,
            agent=f"scope-sha256:{digest(space.text)}",
            environment=f"contract-sha256:{digest(environment)}",
        ),
        proposal=ProcedureTerms(
            id=proposal.id,
            task=context.payload.task,
            baseline_revision=context.payload.baseline_revision,
            instructions=proposal.instructions,
            source_refs=proposal.source_refs,
            policy=policy.payload.parameters,
        ),
        decisions=[],
        created_at_millis=now,
    )
    receipt = ProcedureReceipt(
        tenant=space.company_id,
        namespace=space.text,
        request=proposal,
        policy_digest=policy.payload_digest,
        context_digest=context.payload_digest,
        actor=actor.author,
        actor_account=actor.account_id,
        record=candidate,
    )
    return Procedure(receipt=receipt, record=candidate)


async def procedure_of(reader: Reader, resource: Address[Any]) -> Found[Procedure]:
    """The procedure at an address, or that of the strategy there."""
    named, procedure = await find(reader, resource, PROCEDURE.at(resource.space, resource.id))
    stored(named, resource.kind, "resource")
    return stored(procedure, PROCEDURE, "resource")


async def suspend(write: Write, resource: Address[Any], reason: str) -> None:
    """An administrator's stop, which no freeze refuses. A final state stays as it is."""
    procedure = await procedure_of(write, resource)
    if stopped := qualification.stopped(procedure.value.record, reason, write.now):
        edits = await revise(write, procedure, stopped)
        await record(write, resource, *edits, facts={"stopped": stopped.state})


async def revise(
    reader: Reader, procedure: Found[Procedure], live: ProcedureRecord, memo: bytes | None = None
) -> list[Edit]:
    """The edits that give a procedure a new live record, and its strategy the same status."""
    edits = [procedure.revised(procedure.value.replace(record=live), memo=memo)]
    if live.state != procedure.value.record.state:
        # The row alone: damage to a strategy's cohort must not keep its procedure in service.
        row = await reader.row(RECORDS, STRATEGY.at(procedure.space, procedure.record.id).key)
        if row:
            strategy = Found(STRATEGY, row, reader.company_id)
            edits.append(strategy.revised(strategy.value, status=live.state.lower()))
    return edits
