"""What is stored of the tree, beside its leaves."""

from typing import NamedTuple

from app.core.marks import Ref
from app.store.tables.declarations import Operational
from app.store.tree.merkle import Node


class CheckpointRow(NamedTuple):
    """The latest checkpoint. It changes with the leaves, so it always covers all of them."""

    note: Ref
    verifier_key: Ref
    """For a reader who has neither the secret nor the key. The service never trusts it."""


TREE_NODES = Operational("tree_nodes", Node, key=("split",), compact=True)
CHECKPOINTS = Operational("checkpoints", CheckpointRow, key=())
