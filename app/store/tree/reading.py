"""Reading the stored tree: any proof takes two statements, and rows in proportion to log n."""

from collections.abc import Sequence

import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.store.database.statement import OneOf, Statement
from app.store.tables.own import LEAVES
from app.store.transaction import Reader
from app.store.tree.merkle import SMALLEST_STORED, Span, join, root_of
from app.store.tree.tables import TREE_NODES

_NODES = Statement(TREE_NODES.select().where(OneOf(TREE_NODES.c.split, "splits")))
_LEAVES = Statement(LEAVES.select().where(OneOf(LEAVES.c.position, "positions")))
_LEAF_OF_ROW = Statement(LEAVES.select().where(LEAVES.c.row_id == sa.bindparam("row_id")))


async def position_of(reader: Reader, row_id: str) -> int | None:
    """A ledger row's place among the leaves, which it keeps when it is erased."""
    leaves = await reader.rows(LEAVES, _LEAF_OF_ROW, row_id=row_id)
    return leaves[0].position if leaves else None


async def hashes_of(reader: Reader, spans: Sequence[Span]) -> list[bytes]:
    subtrees = {subtree for span in spans for subtree in span.subtrees()}
    large = [subtree for subtree in subtrees if subtree.width >= SMALLEST_STORED]
    small = [subtree for subtree in subtrees if subtree.width < SMALLEST_STORED]
    positions = [position for subtree in small for position in range(*subtree)]
    nodes = await reader.rows(TREE_NODES, _NODES, splits=[subtree.split for subtree in large])
    leaves = await reader.rows(LEAVES, _LEAVES, positions=positions)
    try:
        stored = {node.split: memoryview(node.hash).tobytes() for node in nodes}
        data = {leaf.position: bytes.fromhex(leaf.hash) for leaf in leaves}
        hashes = {subtree: stored[subtree.split] for subtree in large}
        hashes |= {subtree: root_of(data[at] for at in range(*subtree)) for subtree in small}
    except (KeyError, TypeError, ValueError):
        raise damaged_tree() from None
    return [join([hashes[subtree] for subtree in span.subtrees()]) for span in spans]


def damaged_tree() -> StorageInconsistency:
    return StorageInconsistency("the Merkle tree or its checkpoint is damaged; run `verify`")
