from typing import Annotated

from pydantic import Field

from app.core.types import U64, Digest, Id, Millis, Model, Utf8
from app.store.ledger.rows import RowType
from app.web.paging import Paged, Paging
from app.web.schemas import ApiRequest, ApiResponse

# Three names of 256 bytes, in which every byte may need an escape of three.
ChainKey = Annotated[str, Utf8(2400, nul=False)]
Base64Hash = Annotated[str, Field(description="A SHA-256 hash in base64.")]


class LedgerChainsRequest(Paging, ApiRequest):
    pass


class LedgerHead(Model):
    chain_key: str
    namespace: str
    """The project, or empty if the chain has none."""
    agent_key: str
    """The agent, or empty if the chain has none."""
    user_id: str | None
    """Whose chain this is, as a learner or as a visitor."""
    last_id: str
    last_hash: Digest
    seq: U64
    """How many rows the chain has."""
    forgotten: bool


class LedgerHeadPage(Paged[LedgerHead]):
    pass


class LedgerChainsResponse(ApiResponse):
    page: LedgerHeadPage


class LedgerRowsRequest(Paging, ApiRequest):
    chain_key: ChainKey


class LedgerEntry(Model):
    """One row of a chain."""

    id: str
    chain_key: str
    seq: U64
    row_type: RowType
    candidate_id: str | None
    namespace: str
    agent_key: str
    user_id: str | None
    turn_user_id: str | None
    kind: str
    verdict: str | None
    prev_hash: Digest
    created_at_millis: Millis
    hash: Digest
    """The SHA-256 of `body` in UTF-8."""
    body: str
    """The exact text that was hashed."""


class LedgerEntryPage(Paged[LedgerEntry]):
    pass


class LedgerRowsResponse(ApiResponse):
    page: LedgerEntryPage


class LedgerVerifyRequest(ApiRequest):
    checkpoint: str | None = None
    """The `note` of an earlier checkpoint, which the ledger must still agree with."""


class LedgerProgress(Model):
    done: U64
    total: U64
    """Rows to read, in all tables. It grows if further passes have to name what differs."""


class LedgerProgressLine(ApiResponse):
    progress: LedgerProgress


class LedgerProblem(Model):
    chain_key: str | None
    row_id: str | None
    """The id of a ledger row."""
    item: str
    """What is affected, in words for a person."""
    reason: str
    advice: str
    """What to do about it."""


class LedgerReport(Model):
    ok: bool
    chains: U64
    rows: U64
    """Ledger rows."""
    erased_rows: U64
    """Ledger rows that forgets have erased."""
    problems: list[LedgerProblem]
    """The first 100."""


class LedgerReportLine(ApiResponse):
    report: LedgerReport


LedgerVerifyLine = LedgerProgressLine | LedgerReportLine


class LedgerCheckpointRequest(ApiRequest):
    pass


class LedgerCheckpoint(Model):
    note: str
    """A C2SP signed note. Keep it where the database's operators cannot change it."""
    size: U64
    """How many ledger rows it covers."""
    root: Base64Hash
    verifier_key: str
    """Checks the note's signature. It stays the same for the life of the company."""


class LedgerCheckpointResponse(ApiResponse):
    checkpoint: LedgerCheckpoint


class LedgerInclusionRequest(ApiRequest):
    row_id: Id
    size: U64
    """The size of the checkpoint to prove the row against."""


class LedgerInclusionProof(Model):
    index: U64
    """The row's place among the leaves, from 0."""
    size: U64
    hashes: list[Base64Hash]


class LedgerInclusionResponse(ApiResponse):
    proof: LedgerInclusionProof


class LedgerConsistencyRequest(ApiRequest):
    from_size: U64
    to_size: U64


class LedgerConsistencyProof(Model):
    hashes: list[Base64Hash]


class LedgerConsistencyResponse(ApiResponse):
    proof: LedgerConsistencyProof
