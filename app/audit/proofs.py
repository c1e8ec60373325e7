"""Checkpoints, and the proofs that tie rows and earlier checkpoints to them."""

from app.audit.schemas import LedgerCheckpoint, LedgerConsistencyProof, LedgerInclusionProof
from app.core.errors import InvalidRequest, RecordNotFound
from app.store import Company, Reader
from app.store.tree.checkpoints import to_base64
from app.store.tree.merkle import consistency_path, inclusion_path
from app.store.tree.reading import hashes_of, position_of
from app.store.tree.sealing import latest_checkpoint, seal, verifier_key_of


async def take_checkpoint(company: Company) -> LedgerCheckpoint:
    sealed = await seal(company)
    return LedgerCheckpoint(
        note=sealed.note,
        size=sealed.size,
        root=to_base64(sealed.root),
        verifier_key=verifier_key_of(company).text,
    )


async def prove_inclusion(company: Company, row_id: str, size: int) -> LedgerInclusionProof:
    async with company.read() as reader:
        index = await position_of(reader, row_id)
        if index is None:
            raise RecordNotFound(
                "row_id: no sealed row has this id; a new row is sealed by the next checkpoint"
            )
        await _require_reached(reader, company, size, "size")
        if index >= size:
            raise InvalidRequest(f"size: must be at least {index + 1} to cover this row")
        hashes = await hashes_of(reader, inclusion_path(index, size))
    return LedgerInclusionProof(index=index, size=size, hashes=list(map(to_base64, hashes)))


async def prove_consistency(
    company: Company, from_size: int, to_size: int
) -> LedgerConsistencyProof:
    if from_size > to_size:
        raise InvalidRequest("from_size: must not be above `to_size`")
    async with company.read() as reader:
        await _require_reached(reader, company, to_size, "to_size")
        hashes = await hashes_of(reader, consistency_path(from_size, to_size))
    return LedgerConsistencyProof(hashes=list(map(to_base64, hashes)))


async def _require_reached(reader: Reader, company: Company, size: int, field: str) -> None:
    latest = await latest_checkpoint(reader, verifier_key_of(company))
    reached = latest.size if latest else 0
    if size > reached:
        raise InvalidRequest(f"{field}: must be at most {reached}, the latest checkpoint's size")
