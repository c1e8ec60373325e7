"""The passages nearest to a question, without reading every vector.

A sketch holds a bit for each dimension. All of a part's sketches come from one index as one value,
and are compared at once. Only the vectors of the most promising are then read.
"""

import asyncio
import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import sqlalchemy as sa
from numpy.typing import NDArray

from app.search.meaning.encoder import Vector
from app.search.meaning.fusion import Near
from app.search.reading import Part, Place, in_part, listed
from app.search.tables import ENTRIES, slot_of
from app.search.vector_tables import SKETCHED, VECTORS
from app.store import LIMIT, Dialect, Joined, Statement

MOST_SKETCHES = 131_072
"""Of one part. The newest count."""

_CANDIDATES = 256
_MOST_CANDIDATES = 16_384
_AT_ONCE = 2048
_WHERE = struct.Struct("<qqI")

_OF_MODEL = VECTORS.c.model == sa.bindparam("model")
_NEWEST = (
    sa.select(VECTORS.c.sketch)
    .where(
        in_part(VECTORS),
        sa.text(f"{VECTORS.name}.{SKETCHED}"),
        _OF_MODEL,
        VECTORS.c.at.between(sa.bindparam("since"), sa.bindparam("until")),
    )
    .order_by(VECTORS.c.at.desc())
    .limit(LIMIT)
    .subquery()
)
_SKETCHES = Statement(sa.select(Joined(_NEWEST.c.sketch)))


def _vectors(dialect: Dialect) -> sa.Select[Any]:
    each, c = listed(dialect, "wanted", "slot", "position", "start"), ENTRIES.c
    same = (in_part(ENTRIES), c.slot == each.c.slot, c.position == each.c.position)
    length, digest = (
        sa.select(column).where(*same).correlate(each).scalar_subquery()
        for column in (c.length, c.digest)
    )
    vector = sa.select(VECTORS.c.vector).where(
        VECTORS.of_company,
        VECTORS.c.chain == sa.bindparam("chain", type_=c.chain.type),
        VECTORS.c.digest == digest,
        VECTORS.c.start == each.c.start,
        _OF_MODEL,
    )
    return sa.select(*each.c, length, vector.scalar_subquery())


_VECTORS = Statement(_vectors)


def sketch_of(slot: int, position: int, start: int, centred: Vector) -> bytes:
    return _WHERE.pack(slot, position, start) + _bits(centred).tobytes()


def stored_form(vector: Vector) -> bytes:
    """A byte for each dimension. Only the direction counts, so the scale is not kept."""
    scale = 127 / (float(np.abs(vector).max()) or 1)
    return bytes(np.rint(vector * scale).astype(np.int8))


def _bits(vector: Vector) -> NDArray[np.uint64]:
    return np.packbits(np.pad(vector > 0, (0, -len(vector) % 64))).view(np.uint64)


class Question(NamedTuple):
    model: int
    vector: Vector
    centre: Vector
    """What all the model's vectors have in common, and their sketches leave out."""
    related: float
    """The cosine from which on a text has to do with the question."""

    async def search(self, parts: Sequence[Part], since: int, until: int) -> "Search":
        search = Search(self, parts)
        for view in range(len(parts)):
            await search.scan(view, since, until)
        return search


class Search:
    def __init__(self, question: Question, parts: Sequence[Part]) -> None:
        self.sketched = [0] * len(parts)
        """How many passages of each part have a vector."""
        self._question = question
        self._parts = parts
        self._candidates = np.empty((0, 4), np.int64)  # The view, slot, position and start.
        self._promise = np.empty(0, np.float32)
        self._read = 0
        self._near: dict[Place, Near] = {}

    async def scan(self, view: int, since: int, until: int) -> None:
        part = self._parts[view]
        if not part.entries:
            return
        ((sketches,),) = await part.fetch(
            _SKETCHES, model=self._question.model, since=since, until=until, limit=MOST_SKETCHES
        )
        if sketches:
            await asyncio.to_thread(self._shortlist, view, sketches)

    async def nearest(self, effort: int) -> tuple[dict[Place, Near], bool]:
        """The related entries, and whether more effort would find no other."""
        related = True
        while related and self._read < min(effort * _CANDIDATES, len(self._candidates)):
            end = min(effort * _CANDIDATES, self._read + _AT_ONCE)
            related = await self._compare(self._candidates[self._read : end])
            self._read = end if related else len(self._candidates)
        return self._near, self._read >= len(self._candidates)

    def _shortlist(self, view: int, joined: bytes) -> None:
        centred = self._question.vector - self._question.centre
        asked = _bits(centred)
        fields = [
            ("slot", "<i8"),
            ("position", "<i8"),
            ("start", "<u4"),
            ("bits", "u8", asked.shape),
        ]
        sketches = np.frombuffer(joined, np.dtype(fields))
        self.sketched[view] = len(sketches)
        hidden, only = self._parts[view].view.hidden, self._parts[view].view.only
        if hidden:
            sketches = sketches[~np.isin(sketches["slot"], list(map(slot_of, hidden)))]
        if only is not None:
            sketches = sketches[np.isin(sketches["slot"], list(map(slot_of, only)))]
        if len(sketches) > _MOST_CANDIDATES:
            differing = np.bitwise_count(sketches["bits"] ^ asked).sum(axis=1, dtype=np.uint16)
            sketches = sketches[np.argsort(differing, kind="stable")[:_MOST_CANDIDATES]]
        # Counting the bits that differ is quickest. Weighing each by the question is more exact.
        bits = np.ascontiguousarray(sketches["bits"]).view(np.uint8)
        promises = (
            np.einsum("ij,j", np.unpackbits(bits[at : at + _AT_ONCE], 1, len(centred)), centred)
            for at in range(0, len(bits), _AT_ONCE)
        )
        promise = np.concatenate([self._promise, *promises])
        places = (sketches[name] for name in ("slot", "position", "start"))
        found = np.column_stack([np.full(len(sketches), view), *places])
        best = np.argsort(-promise, kind="stable")[:_MOST_CANDIDATES]
        self._candidates = np.concatenate([self._candidates, found])[best]
        self._promise = promise[best]

    async def _compare(self, candidates: NDArray[np.int64]) -> bool:
        """Whether any of them is related."""
        model, asked, _, related = self._question
        any_related = False
        for view, part in enumerate(self._parts):
            wanted = candidates[candidates[:, 0] == view, 1:].tolist()
            if not (rows := await part.each(_VECTORS, wanted, model=model)):
                continue
            stored = np.frombuffer(b"".join(row[-1] for row in rows), np.int8)
            vectors = stored.reshape(len(rows), -1).astype(np.float32)
            cosines = np.einsum("ij,j", vectors, asked) / np.linalg.norm(vectors, axis=1).clip(1)
            for (slot, position, start, length, _), cosine in zip(rows, cosines, strict=True):
                if cosine > related:
                    near = Near(float(cosine - related) / (1 - related), start, length)
                    place, any_related = (view, slot, position), True
                    self._near[place] = max(near, self._near.get(place, near))
        return any_related
