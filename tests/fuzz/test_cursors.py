"""Any cursor but the one that was handed out is a 400. No database has a part in reading one."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.api import refused, succeeded
from tests.support.fuzzing import ANY_TEXT, Edit, edits, fuzzed
from tests.support.samples import context

pytestmark = pytest.mark.sqlite

ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | ANY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(ANY_TEXT, inner),
    max_leaves=4,
)
# Edits in a cursor's own alphabet get past its decoder, and as far as its signature.
BASE64 = st.text("ABQgw019-_+/=", max_size=8)
HEX = st.text("0123456789abcdef", max_size=8)


@pytest.fixture(scope="module")
async def admin(running):
    async with running.company() as company:
        for name in ("first", "second"):
            writer = await company.key(name)
            await writer.ok("/learning/contexts", id=name, context=context())
        yield company.admin


@pytest.fixture(scope="module")
async def page_cursor(admin):
    page = (await admin.ok("/company/ledger/rows", chain_key="c", limit=1))["page"]
    return page["next_cursor"]


@pytest.fixture(scope="module")
async def scan_cursor(admin):
    query = {"kind": "context", "limit": 1}
    return (await admin.ok("/company/learning/query", query=query))["page"]["next_cursor"]


def damaged(valid, damage):
    return damage(str(valid)) if isinstance(damage, Edit) else damage


def judge(response, *, genuine):
    if genuine:
        succeeded(response)
    else:
        refused(response, 400, "invalid_request")


@fuzzed(250)
@given(damage=edits(BASE64) | edits() | ANY_JSON)
async def test_the_cursor_of_a_page(admin, page_cursor, damage):
    cursor = damaged(page_cursor, damage)
    response = await admin.post("/company/ledger/rows", chain_key="c", cursor=cursor)
    judge(response, genuine=cursor in (page_cursor, None))


@fuzzed(250)
@given(place=st.integers(0, 7), damage=edits(HEX) | edits() | ANY_JSON)
async def test_the_cursor_of_a_scan(admin, scan_cursor, place, damage):
    member, valid = sorted(scan_cursor.items())[place % len(scan_cursor)]
    value = damaged(valid, damage)
    query = {"kind": "context", "cursor": scan_cursor | {member: value}}
    response = await admin.post("/company/learning/query", query=query)
    judge(response, genuine=(type(value), value) == (type(valid), valid))
