"""The namespaces that hold a value, in the order of their labels."""

from itertools import takewhile
from typing import Any, NamedTuple

import orjson
import sqlalchemy as sa

from app.core.errors import StorageInconsistency
from app.memory.documents import DocumentKey, document
from app.store import LIMIT, Company, Reader, Statement
from app.store.freezes import Mode
from app.values.paths import ABOVE_EVERY_LABEL, codes_in, label_codes, labels_of, path_of
from app.values.schemas import ValueNamespacesRequest
from app.values.serving import fetch_served, is_served, with_standing
from app.values.tables import VALUE_NAMESPACES, Owners

(_ANY_LABEL,) = label_codes(["*"])
_MOST_BATCHES = 50
_ONE = sa.literal_column("1", sa.Integer())

_PLACED = VALUE_NAMESPACES.c
_ON_BRANCH = sa.and_(VALUE_NAMESPACES.of_company, _PLACED.branch == sa.bindparam("branch"))


class Page(NamedTuple):
    mode: Mode
    namespaces: list[list[str]]
    next_start: bytes | None


def _following_paths() -> sa.Select[Any]:
    """It leaps from each namespace to the next, past however many values."""
    first = sa.select(_PLACED.path).where(
        _ON_BRANCH, _PLACED.path < sa.bindparam("end"), is_served(_PLACED.chain, _PLACED.id)
    )
    first = first.order_by(_PLACED.path).limit(_ONE)
    start = first.where(_PLACED.path >= sa.bindparam("start")).scalar_subquery()
    leaps = sa.select(start.label("path"), _ONE.label("taken")).cte("leaps", recursive=True)
    onward = first.where(_PLACED.path > leaps.c.path).scalar_subquery()
    leaps = leaps.union_all(
        sa.select(onward, leaps.c.taken + _ONE).where(
            leaps.c.path.is_not(None), leaps.c.taken < LIMIT
        )
    )
    return sa.select(leaps.c.path).where(leaps.c.path.is_not(None))


_FOLLOWING = with_standing(lambda _: _following_paths())
_ANY_VALUE = Statement(
    sa.select(_PLACED.user_id, _PLACED.id)
    .where(_ON_BRANCH, _PLACED.path == sa.bindparam("path"))
    .limit(_ONE)
)


async def namespaces(
    company: Company,
    reader: Reader,
    owners: Owners,
    request: ValueNamespacesRequest,
    start: bytes | None,
) -> Page:
    """From the path `start` on. It stops early once it has read `_MOST_BATCHES`."""
    prefix, suffix = label_codes(request.prefix), label_codes(request.suffix)
    stem = path_of(takewhile(_ANY_LABEL.__ne__, prefix))
    start = start or stem
    found: list[list[str]] = []
    wanted = request.limit + 1
    for _ in range(_MOST_BATCHES):
        mode, rows = await fetch_served(
            company,
            reader,
            owners.learner,
            _FOLLOWING,
            branch=owners.branch(),
            start=start,
            end=stem + ABOVE_EVERY_LABEL,
            limit=wanted,
        )
        for path in sorted(path for (path,) in rows):
            if path < start:
                continue
            if len(found) == request.limit:
                return Page(mode, found, start)
            codes, start = codes_in(path), path + b"\x00"
            if _begins_with(codes, prefix) and _begins_with(codes[::-1], suffix[::-1]):
                shown = codes[: request.max_depth]
                labels = labels_of(shown) or await _long_labels(reader, owners, path)
                found.append(labels[: request.max_depth])
                if len(shown) == request.max_depth:
                    start = path_of(shown) + ABOVE_EVERY_LABEL
        if len(rows) < wanted:
            return Page(mode, found, None)
    return Page(mode, found, start)


def _begins_with(codes: list[bytes], pattern: list[bytes]) -> bool:
    pairs = zip(codes, pattern, strict=False)
    return len(codes) >= len(pattern) and all(each in (code, _ANY_LABEL) for code, each in pairs)


async def _long_labels(reader: Reader, owners: Owners, path: bytes) -> list[str]:
    """Only a value's own body has them whole."""
    for user_id, id in await reader.fetch(_ANY_VALUE, branch=owners.branch(), path=path):
        owner = owners.learner._replace(user_id=user_id or None)
        if row := await document(reader, DocumentKey(owner, "values", id)):
            return list(orjson.loads(row.body)["namespace"])
    raise StorageInconsistency("a value that is listed is missing; run `verify`")
