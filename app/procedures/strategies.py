"""Proposing a strategy, which makes a procedure of the same id."""

from app.core.digest import digest, encode
from app.core.errors import IdempotencyConflict
from app.core.scope import Space
from app.experiences.digests import PENDING, with_digest
from app.experiences.export import export_events
from app.experiences.schemas import ExperienceExport
from app.procedures.instruction_terms import STRATEGY_FORMAT
from app.procedures.kinds import PROCEDURE, STRATEGY
from app.procedures.schemas import ProcedureProposal
from app.procedures.service import new_procedure, refuse_if_stopped, require_contract
from app.procedures.strategy_schemas import Strategy, StrategyReceipt
from app.records.reading import find
from app.records.writing import record, require_replay
from app.web.caller import Caller


async def propose(caller: Caller, space: Space, strategy: Strategy) -> StrategyReceipt:
    address, its_procedure = (
        STRATEGY.at(space, strategy.id),
        PROCEDURE.at(space, strategy.id),
    )
    async with caller.write(space) as write:
        known, taken = await find(write, address, its_procedure)
        if known:
            require_replay(known, known.value.request, strategy, "strategy.id")
            return known.value
        await write.refuse_if_frozen()
        if taken:
            raise IdempotencyConflict(
                "strategy.id: a procedure already has this id; choose another"
            )
        await refuse_if_stopped(write, its_procedure, "strategy.id")
        export, cohort = await export_events(write, space, strategy.selection, "strategy.selection")
        contract = await require_contract(
            write, strategy.policy_id, strategy.context_id, at="strategy."
        )
        if export.context_digest != contract.context.value.payload_digest:
            raise IdempotencyConflict(
                "strategy.context_id: the cited experiences were recorded in another context"
            )

        proposal = _proposal(strategy, export)
        procedure = new_procedure(caller.actor, space, proposal, contract, write.now)
        receipt = with_digest(
            StrategyReceipt(
                request=strategy,
                export_digest=export.export_digest,
                summary=export.summary,
                proposal=procedure.receipt,
                strategy_digest=PENDING,
            )
        )
        await record(
            write,
            address,
            its_procedure.created(procedure, bound_to=contract),
            address.created(receipt, bound_to=[*contract, *cohort]),
        )
        return receipt


def _proposal(strategy: Strategy, export: ExperienceExport) -> ProcedureProposal:
    instructions = {
        "counterexamples": strategy.counterexamples,
        "format": STRATEGY_FORMAT,
        "instructions": strategy.instructions,
        "preconditions": strategy.preconditions,
    }
    # All that the strategy was drawn from, so that none of it can count as evidence for it.
    sources = {f"strategy-request:sha256:{digest(strategy)}", strategy.extractor.evidence_ref}
    for event in export.events:
        sources |= {event.command.evidence.reference, event.record.receipt.request.input.reference}
    return ProcedureProposal(
        id=strategy.id,
        policy_id=strategy.policy_id,
        context_id=strategy.context_id,
        instructions=encode(instructions).decode(),
        source_refs=sorted(sources),
    )
