"""The vectors. A model is no pure function, so they are filled in later and never verified."""

from collections.abc import Iterable
from typing import NamedTuple

import sqlalchemy as sa

from app.core.marks import Ref, RefBytes
from app.search.tables import ENTRIES, EntryRow
from app.store import Anchor, Operational, Statement, Step, Values, index


class VectorRow(NamedTuple):
    """Of one passage. No byte of it is text, and it goes whenever its source row changes."""

    chain: RefBytes
    digest: Ref
    """That of the row which it was made of."""
    start: int
    """The offset of the passage in that row's text."""
    source: Ref
    model: int
    at: int
    sketch: RefBytes
    """Where the passage is, and one bit for each dimension."""
    vector: RefBytes


class Progress(NamedTuple):
    """How far a chain's entries have vectors, in the order of `seq` and `digest`."""

    chain: RefBytes
    model: int
    chosen_at: int
    """When the process started that brought this model to the chain."""
    seq: int = 0
    digest: Ref = ""
    leased_until: int = 0


# Always true. Only statements that say it get the index, which a look-up by key would walk.
SKETCHED = "source != ''"

VECTORS = Operational(
    "search_vectors",
    VectorRow,
    index("search_vectors_sketches", "chain", "source", "model", "at", "sketch", where=SKETCHED),
    key=("chain", "digest", "start"),
    in_images=False,
)
PROGRESS = Operational("search_progress", Progress, key=("chain",), compact=True, in_images=False)

_CHAIN = sa.bindparam("chain", type_=VECTORS.c.chain.type)
_ON_CHAIN = sa.delete(VECTORS.sql).where(VECTORS.of_company, VECTORS.c.chain == _CHAIN)
_ERASE_OF_ROW = Statement(_ON_CHAIN.where(VECTORS.c.digest == sa.bindparam("digest")))
_ERASE_OF_ENTRY = Statement(
    _ON_CHAIN.where(
        VECTORS.c.digest == sa.select(ENTRIES.c.digest).where(ENTRIES.has_key).scalar_subquery()
    )
)


def erase_of_rows(anchors: Iterable[Anchor | EntryRow]) -> Step:
    return Step(_ERASE_OF_ROW, [{"chain": each.chain, "digest": each.digest} for each in anchors])


def erase_of_entries(keys: Iterable[Values]) -> Step:
    return Step(_ERASE_OF_ENTRY, [{"chain": key[0], **ENTRIES.key_params(*key)} for key in keys])
