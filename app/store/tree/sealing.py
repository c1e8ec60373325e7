"""Sealing: queued ledger rows become leaves of the company's tree, and its root is signed."""

from typing import NamedTuple

import sqlalchemy as sa

from app.core.errors import Unauthorized
from app.store.company import Company
from app.store.database.base import Lock
from app.store.database.statement import LIMIT, OneOf, Statement, Step
from app.store.tables.own import COMPANIES, LEAVES, SEAL_QUEUE, Leaf
from app.store.transaction import Reader, Transaction
from app.store.tree.checkpoints import BadCheckpoint, Checkpoint, Signer, VerifierKey
from app.store.tree.merkle import EMPTY_ROOT, Frontier, Span
from app.store.tree.reading import damaged_tree, hashes_of
from app.store.tree.tables import CHECKPOINTS, TREE_NODES, CheckpointRow
from app.store.write import Write

SEAL_LOCK = "seal"
"""Whoever also needs the gate takes that first."""

# On SQLite, writers wait for a batch.
BATCH = 1000

# Ids rise along a chain. Each batch starts from the lowest again, and not where the last ended,
# because a slow writer may since have committed a lower one.
_QUEUED = Statement(SEAL_QUEUE.select().order_by(SEAL_QUEUE.c.row_id).limit(LIMIT))
_DEQUEUE = Statement(
    sa.delete(SEAL_QUEUE.sql).where(SEAL_QUEUE.of_company, OneOf(SEAL_QUEUE.c.row_id, "row_ids"))
)
_PUT_CHECKPOINT = CHECKPOINTS.inserting(
    lambda insert: insert.on_conflict_do_update(
        index_elements=["company_id"],
        set_={name: insert.excluded[name] for name in CHECKPOINTS.columns},
    )
)


class Sealed(NamedTuple):
    """A checkpoint of the service's own, with its signed note."""

    note: str
    origin: str
    size: int
    root: bytes


def verifier_key_of(company: Company) -> VerifierKey:
    return signer_of(company).verifier_key


async def seal(company: Company) -> Sealed:
    """Seals every write that was acknowledged before the call, and no write in part.

    The last batch empties the queue as one statement saw it, so the tree is then exactly the
    ledger of one moment.
    """
    signer = signer_of(company)
    async with company.read() as reader:
        created_at = await _created_at(reader)
        latest = await latest_checkpoint(reader, signer.verifier_key)
        if latest and not await reader.fetch(_QUEUED, limit=1):
            return latest
    more = True
    while more:
        async with company.transaction(Lock(SEAL_LOCK)) as transaction:
            # A company made anew under the same name has another key.
            if await _created_at(transaction) != created_at:
                raise _company_gone()
            sealed, more = await _seal_batch(transaction, signer)
    return sealed


async def seal_within(write: Write, company: Company) -> Sealed:
    """Seals in a write that holds the exclusive gate, with all that it has appended so far."""
    signer = signer_of(company)
    await write.lock(SEAL_LOCK)
    more = True
    while more:
        sealed, more = await _seal_batch(write, signer)
    return sealed


async def start_new_origin(write: Write, company: Company) -> Sealed:
    """Call this after a restore, under the exclusive gate and before anything is sealed.

    Checkpoints may exist of rows that the restore lost, and this tree will never agree with them.
    """
    signer = signer_of(company)
    await write.lock(SEAL_LOCK)
    latest = await latest_checkpoint(write, signer.verifier_key)
    size, root = (latest.size, latest.root) if latest else (0, EMPTY_ROOT)
    return await _sign(write, signer, Checkpoint(signer.new_origin(), size, root))


async def latest_checkpoint(reader: Reader, key: VerifierKey) -> Sealed | None:
    """None if nothing was ever sealed."""
    row = await reader.row(CHECKPOINTS)
    if row is None:
        return None
    try:
        return Sealed(row.note, *key.open(str(row.note)))
    except BadCheckpoint:
        raise damaged_tree() from None


async def _seal_batch(transaction: Transaction, signer: Signer) -> tuple[Sealed, bool]:
    """The new checkpoint, and whether more rows may be waiting."""
    latest = await latest_checkpoint(transaction, signer.verifier_key)
    queued = await transaction.rows(SEAL_QUEUE, _QUEUED, limit=BATCH)
    if latest and not queued:
        return latest, False

    frontier = await _frontier(transaction, latest) if latest else Frontier()
    leaves = [Leaf(position, *row) for position, row in enumerate(queued, frontier.size)]
    try:
        nodes = frontier.extend(bytes.fromhex(row.hash) for row in queued)
    except (TypeError, ValueError):
        raise damaged_tree() from None
    _, _, dequeued = await transaction.apply(
        LEAVES.inserts(leaves),
        TREE_NODES.inserts(nodes),
        Step(_DEQUEUE, [{"row_ids": [row.row_id for row in queued]}]),
    )
    if dequeued != len(queued):
        raise damaged_tree()
    origin = latest.origin if latest else signer.new_origin()
    sealed = await _sign(transaction, signer, Checkpoint(origin, frontier.size, frontier.root))
    return sealed, len(queued) == BATCH


async def _frontier(reader: Reader, latest: Sealed) -> Frontier:
    frontier = Frontier(latest.size, await hashes_of(reader, Span(0, latest.size).subtrees()))
    # Or the service would put its signature to a history that someone has altered.
    if frontier.root != latest.root:
        raise damaged_tree()
    return frontier


async def _sign(transaction: Transaction, signer: Signer, checkpoint: Checkpoint) -> Sealed:
    row = CheckpointRow(signer.sign(checkpoint), signer.verifier_key.text)
    await transaction.apply(Step(_PUT_CHECKPOINT, [CHECKPOINTS.params(row)]))
    return Sealed(row.note, *checkpoint)


def signer_of(company: Company) -> Signer:
    return Signer(company.id, company.derive_key("checkpoints"))


async def _created_at(reader: Reader) -> int:
    row = await reader.row(COMPANIES)
    if row is None:
        raise _company_gone()
    return row.created_at


def _company_gone() -> Unauthorized:
    return Unauthorized("the company no longer exists")
