"""A reviewer reads their own events, and nobody else's."""

from tests.support.activity import ACTIVITY, actions
from tests.support.api import refused

OWN = f"{ACTIVITY}/own"


async def test_a_reviewer_is_given_only_what_they_did(company):
    reviewer = await company.role("reviewer")
    await company.admin.ok("/company/snapshots")
    taken = await reviewer.ok("/company/snapshots")

    events = (await reviewer.ok(OWN))["items"]

    assert actions(events) == ["snapshot.take"]
    assert events[0]["target"]["id"] == taken["snapshot"]["id"]
    others = await reviewer.post(OWN, credential_id=company.admin.credential["id"])
    refused(others, 400, naming="credential_id")
    refused(await reviewer.post(ACTIVITY), 403, naming="company_audit")


async def test_another_keys_cursor_is_refused(company):
    reviewer = await company.role("reviewer")
    cursor = (await company.admin.ok(OWN, order="oldest"))["next_cursor"]
    refused(await reviewer.post(OWN, order="oldest", cursor=cursor), 400, naming="cursor")
