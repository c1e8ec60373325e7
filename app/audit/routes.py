from app.audit import browsing, proofs, verifying
from app.audit.schemas import (
    LedgerChainsRequest,
    LedgerChainsResponse,
    LedgerCheckpointRequest,
    LedgerCheckpointResponse,
    LedgerConsistencyRequest,
    LedgerConsistencyResponse,
    LedgerInclusionRequest,
    LedgerInclusionResponse,
    LedgerRowsRequest,
    LedgerRowsResponse,
    LedgerVerifyLine,
    LedgerVerifyRequest,
)
from app.core.errors import RecordNotFound
from app.store.tree.checkpoints import require_checkpoint
from app.web.paging import Pager
from app.web.permissions import COMPANY_AUDIT
from app.web.responses import JsonLines
from app.web.routing import Call, Router

router = Router("/api/v1/company/ledger", tag="Ledger")


@router.post("/chains", COMPANY_AUDIT, example={"limit": 25})
async def ledger_chains(call: Call, body: LedgerChainsRequest) -> LedgerChainsResponse:
    """List the head of every chain.

    The order is that of the SHA-256 of `chain_key`.
    """
    pager = Pager(call, body, "ledger chains")
    return LedgerChainsResponse(page=await browsing.page_of_heads(call.caller.company, pager))


@router.post("/rows", COMPANY_AUDIT, example={"chain_key": "c"})
async def ledger_rows(call: Call, body: LedgerRowsRequest) -> LedgerRowsResponse:
    """List one chain's rows, from the first.

    A chain that does not exist, or was erased, has none.
    """
    pager = Pager(call, body, "ledger rows", body.chain_key)
    page = await browsing.page_of_rows(call.caller.company, body.chain_key, pager)
    return LedgerRowsResponse(page=page)


@router.post(
    "/verify",
    COMPANY_AUDIT,
    response=LedgerVerifyLine,
    example={"checkpoint": None},
    max_body_bytes=2 << 20,
)
async def ledger_verify(call: Call, body: LedgerVerifyRequest) -> JsonLines:
    """Verify every chain, every stored row and the Merkle tree.

    Lines of `progress` come first, and the `report` is the last. A fault is `ok: false` and not an
    error, but text that is no checkpoint of this company is 400. Hanging up stops the work.
    """
    if body.checkpoint is not None:  # Once the stream has begun, its status is 200.
        require_checkpoint(body.checkpoint, "checkpoint:", call.caller.company.id)
    return JsonLines(verifying.lines(call.caller.company, body.checkpoint))


@router.post("/checkpoint", COMPANY_AUDIT, example={})
async def ledger_checkpoint(call: Call, body: LedgerCheckpointRequest) -> LedgerCheckpointResponse:
    """Seal the ledger, and get its signed checkpoint.

    It covers every write that was acknowledged before this request.
    """
    return LedgerCheckpointResponse(checkpoint=await proofs.take_checkpoint(call.caller.company))


@router.post(
    "/inclusion",
    COMPANY_AUDIT,
    refusals=[RecordNotFound],
    example={"row_id": "019b5421-7c40-7d3e-9a61-2f8c0b7e5d14", "size": 1},
)
async def ledger_inclusion(call: Call, body: LedgerInclusionRequest) -> LedgerInclusionResponse:
    """Prove that a checkpoint covers a ledger row.

    This is the audit path of RFC 6962. A leaf's data is the 32 bytes of the row's `hash`. A row
    that a forget erased keeps its leaf, and so its proof.
    """
    proof = await proofs.prove_inclusion(call.caller.company, body.row_id, body.size)
    return LedgerInclusionResponse(proof=proof)


@router.post("/consistency", COMPANY_AUDIT, example={"from_size": 1, "to_size": 1})
async def ledger_consistency(
    call: Call, body: LedgerConsistencyRequest
) -> LedgerConsistencyResponse:
    """Prove that a later checkpoint extends an earlier one.

    This is the consistency proof of RFC 6962. It is empty from size 0, and between equal sizes.
    """
    proof = await proofs.prove_consistency(call.caller.company, body.from_size, body.to_size)
    return LedgerConsistencyResponse(proof=proof)
