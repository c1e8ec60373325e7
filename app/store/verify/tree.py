"""Builds the Merkle tree again from its leaves, and holds it against nodes and checkpoints."""

from collections.abc import Sequence
from contextlib import suppress

from app.store.tree.checkpoints import BadCheckpoint, Checkpoint, VerifierKey
from app.store.tree.merkle import Frontier
from app.store.tree.tables import CHECKPOINTS, TREE_NODES
from app.store.verify import wording
from app.store.verify.balance import Balance
from app.store.verify.report import Place
from app.store.verify.scan import Scan

_TREE = Place(item=wording.TREE)
_STORED = Place(item=wording.STORED_CHECKPOINT)
_GIVEN = Place(item=wording.GIVEN_CHECKPOINT)


class TreeCheck:
    """Call `begin`, then `add_leaves` with all of them in order, then `finish`."""

    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._frontier = Frontier()
        self._nodes = Balance()
        self._in_order = True
        self._has_stored = False
        self._stored: Checkpoint | None = None
        self._given: Checkpoint | None = None
        self._root_at_given: bytes | None = None

    async def begin(self, key: VerifierKey | None, given_note: str | None) -> None:
        async for (note, stored_key), *_ in self._scan.batches(CHECKPOINTS):
            self._has_stored = True
            if key is None:
                with suppress(BadCheckpoint):
                    key = VerifierKey.parse(stored_key)
            elif stored_key != key.text:
                reason = "the verifier key in `checkpoints` is not the expected one"
                await self._scan.fault(reason, _STORED)
            try:
                self._stored = _open(note, key)
            except BadCheckpoint as refusal:
                reason = f"the stored checkpoint is not valid: {refusal.message}"
                await self._scan.fault(reason, _STORED)
        if given_note is not None:
            try:
                self._given = _open(given_note, key)
            except BadCheckpoint as refusal:
                reason = f"the given checkpoint is not valid: {refusal.message}"
                await self._scan.fault(reason, _GIVEN, wording.CHECK_THE_COPY)
        self._extend([])

    async def add_leaves(self, positions: Sequence[int], hashes: Sequence[str]) -> None:
        for expected, position in enumerate(positions, self._frontier.size):
            if position != expected and self._in_order:
                self._in_order = False
                await self._scan.fault(
                    f"`leaves` has a gap: position {position} stands where {expected} should", _TREE
                )
        leaves = list(map(_leaf_data, hashes))
        # The root at the given size can only be seen on the way.
        before_given = max(self._given.size - self._frontier.size, 0) if self._given else 0
        self._extend(leaves[:before_given])
        self._extend(leaves[before_given:])

    async def finish(self) -> None:
        async for batch in self._scan.batches(TREE_NODES):
            self._nodes.withdraw(batch)
        if fault := self._given_fault():
            await self._scan.fault(fault, _GIVEN, wording.COMPARE_HISTORY)
        if fault := self._stored_fault():
            await self._scan.fault(fault, _STORED)
        if not self._nodes.is_even:
            await self._scan.fault(
                "`tree_nodes` does not hold the nodes that the leaves give", _TREE
            )

    def _extend(self, leaves: Sequence[bytes]) -> None:
        self._nodes.expect(self._frontier.extend(leaves))
        if self._given and self._given.size == self._frontier.size:
            self._root_at_given = self._frontier.root

    def _stored_fault(self) -> str | None:
        stored, size = self._stored, self._frontier.size
        if size and not self._has_stored:
            return "the tree has leaves, and the stored checkpoint is missing"
        if stored and stored.size != size:
            return f"the stored checkpoint covers {stored.size} leaves, and the tree has {size}"
        if stored and stored.root != self._frontier.root:
            return "the leaves do not give the root of the stored checkpoint"
        return None

    def _given_fault(self) -> str | None:
        given, size = self._given, self._frontier.size
        if given is None or given.root == self._root_at_given:
            return None
        if given.size > size:
            fault = f"the given checkpoint covers {given.size} rows, and the tree only {size}"
        else:
            fault = f"the first {given.size} leaves do not give the root of the given checkpoint"
        if self._stored and self._stored.origin != given.origin:
            return f"{fault}: it is of another origin, and a restore lost rows that it covers"
        return f"{fault}: the ledger was cut or rewritten, or an older database was put back"


def _open(note: str, key: VerifierKey | None) -> Checkpoint:
    if key is None:
        raise BadCheckpoint("there is no valid verifier key to check it with")
    return key.open(note)


def _leaf_data(row_hash: str) -> bytes:
    try:
        return bytes.fromhex(row_hash)
    except ValueError:  # No root will then be the signed one.
        return b""
