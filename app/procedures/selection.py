"""Choosing what an agent should run: its best proven procedure, or else the baseline."""

from collections.abc import Sequence
from contextlib import suppress

from app.core.errors import RecordNotFound
from app.core.scope import Space
from app.exposures.showing import showing
from app.procedures.kinds import PROCEDURE
from app.procedures.queries import active_under
from app.procedures.schemas import (
    MAX_INSTRUCTION_BYTES,
    Procedure,
    ProcedureBaseline,
    ProcedureSelected,
    ProcedureSelectRequest,
)
from app.procedures.service import Contract, require_contract
from app.records.kind import Address
from app.records.reading import require, require_stored
from app.store import Chain, Reader
from app.store.freezes import mode_of
from app.web.caller import Caller


async def select(
    caller: Caller, space: Space, asked: ProcedureSelectRequest
) -> ProcedureSelected | ProcedureBaseline:
    async with showing(caller, Chain.of_space(space).learner, asked.session_id) as shown:
        reader = shown.reader
        contract = await require_contract(reader, asked.policy_id, asked.context_id)
        best = await _best_id(reader, space, contract, asked.max_instruction_bytes)
        if best is not None:
            # Read again, so that what is served is also checked against the ledger.
            winner = await require(reader, PROCEDURE.at(space, best), "selection")
            shown.procedure(winner.record)
            return ProcedureSelected(procedure=winner.value)
    return ProcedureBaseline(baseline_revision=contract.context.value.payload.baseline_revision)


async def served_beside(
    reader: Reader, addresses: Sequence[Address[Procedure]]
) -> list[str | None]:
    """For each procedure, the id that is selected in its scope under its policy and context."""
    best: dict[tuple[str, str, str], str | None] = {}
    served = []
    for address in addresses:
        assert address.space is not None
        proposal = (await require_stored(reader, address, "resources")).value.receipt.request
        contest = (address.space.text, proposal.policy_id, proposal.context_id)
        if contest not in best:
            best[contest] = None
            with suppress(RecordNotFound):  # Under a redacted policy or context, none is served.
                contract = await require_contract(reader, proposal.policy_id, proposal.context_id)
                space, most = address.space, MAX_INSTRUCTION_BYTES
                best[contest] = await _best_id(reader, space, contract, most)
        served.append(best[contest])
    return served


async def _best_id(reader: Reader, space: Space, contract: Contract, max_bytes: int) -> str | None:
    if await mode_of(reader, Chain.of_space(space).learner) == "off":
        return None
    best_id, best_bound = None, float("-inf")
    async for procedure in active_under(reader, space, contract):
        terms, bound = procedure.record.proposal, procedure.record.lower_improvement_bound
        assert bound is not None, "only a verdict makes a procedure active"
        # They come by id, so the smallest keeps a tie.
        if bound > best_bound and len(terms.instructions.encode()) <= max_bytes:
            best_id, best_bound = terms.id, bound
    return best_id
