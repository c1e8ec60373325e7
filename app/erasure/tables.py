from typing import Annotated, NamedTuple

from app.core.marks import Holds, Ref
from app.erasure.schemas import ErasureReceipt
from app.store import UNANCHORED, Anchor, Chained, index


class ReceiptRow(NamedTuple):
    id: Ref
    target: Ref
    tombstone: Ref | None
    names: Ref | None
    """The names that it lists, folded, among which a later forget looks for its user's."""
    body: Annotated[bytes, Holds(ErasureReceipt)]
    anchor: Anchor = UNANCHORED


RECEIPTS = Chained(
    "receipts",
    ReceiptRow,
    index("receipts_by_target", "target", "id"),
    index("receipts_with_names", "id", where="names IS NOT NULL"),
    key=("id",),
    personal=False,
)
