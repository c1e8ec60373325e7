"""The values under a prefix that pass a filter and match a query, the best first."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import orjson
import sqlalchemy as sa

from app.core.errors import InvalidRequest
from app.search.query import Query
from app.search.ranking import rank
from app.search.sources import Address, Shown, View
from app.store import LIMIT, Chain, Company, Learner, Reader, Statement
from app.store.batching import BATCH_BYTES
from app.values.reading import read_values
from app.values.recalling import RECALLED_VALUES, served_values
from app.values.schemas import ValueSearchRequest
from app.values.search import Page, is_wanted
from app.values.tables import VALUE_PREFIXES, Owners

MOST_RANKED = 1000
MOST_USERS = 1000

_MOST_LISTED = 5000

_IN_BRANCH = (VALUE_PREFIXES.of_company, VALUE_PREFIXES.c.branch == sa.bindparam("branch"))
_IDS = Statement(sa.select(VALUE_PREFIXES.c.id).where(*_IN_BRANCH).limit(LIMIT))
_USERS = Statement(sa.select(VALUE_PREFIXES.c.user_id).where(*_IN_BRANCH).distinct().limit(LIMIT))


class _Match(NamedTuple):
    score: float
    owner: Learner
    id: str


async def best(
    company: Company,
    reader: Reader,
    owners: Owners,
    request: ValueSearchRequest,
    query: Query,
    after: int,
) -> Page:
    """`after` is how many came on earlier pages."""
    mode, _ = await read_values(company, reader, owners.learner, [])
    end = min(after + request.limit, MOST_RANKED)
    matches: list[_Match] = []
    # Each is ranked alone, so that nobody's words shape the scores of another's values.
    for owner in await _each_owner(reader, owners, request) if mode != "off" else ():
        matches += await _matches(reader, owner, request, query, end + 1)
        matches = sorted(matches, key=lambda each: -each.score)[: end + 1]

    ids: defaultdict[Learner, list[str]] = defaultdict(list)
    for each in matches[after:end]:
        ids[each.owner].append(each.id)
    rows = {
        (owner, row.id): row
        for owner in ids
        for row in await served_values(reader, owner, ids[owner])
    }
    found, scores, size = [], [], 0
    for each in matches[after:end]:
        if size >= BATCH_BYTES:
            break
        after += 1
        if row := rows.get((each.owner, each.id)):  # It may have expired just now.
            found.append((row, orjson.loads(row.body)))
            scores.append(each.score)
            size += len(row.body)
    return Page(mode, found, after if after < min(len(matches), MOST_RANKED) else None, scores)


async def _each_owner(reader: Reader, owners: Owners, request: ValueSearchRequest) -> list[Learner]:
    if not owners.all_users:
        return [owners.learner]
    users = await reader.fetch(_USERS, branch=owners.branch(request.prefix), limit=MOST_USERS + 1)
    if len(users) > MOST_USERS:
        raise InvalidRequest(
            f"query: more than {MOST_USERS} users have values under this prefix; "
            "name one in user_id, or give a longer prefix"
        )
    return [owners.learner._replace(user_id=user or None) for (user,) in sorted(map(tuple, users))]


async def _matches(
    reader: Reader, owner: Learner, request: ValueSearchRequest, query: Query, count: int
) -> list[_Match]:
    async def wanted(_: Reader, __: Chain, addresses: Sequence[Address]) -> dict[Address, Shown]:
        """Only their ids are kept, since a later page ranks all those before it again."""
        rows = await served_values(reader, owner, [key.decode() for key, _ in addresses])
        passing = (row.id for row in rows if is_wanted(orjson.loads(row.body), request))
        return {(id.encode(), 0): Shown(id, {}, "") for id in passing}

    only = None
    if request.prefix:
        branch = Owners(owner).branch(request.prefix)
        listed = await reader.fetch(_IDS, branch=branch, limit=_MOST_LISTED)
        only = {id.encode() for (id,) in listed} if len(listed) < _MOST_LISTED else None
    view = View(RECALLED_VALUES, Chain.of_learner(owner), only=only, load=wanted)
    ranking = await rank(reader, [view], query, count)
    return [_Match(each.score, owner, each.shown.row) for each in ranking.found]
