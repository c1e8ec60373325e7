import pytest

from tests.support.api import SHARED, refused, succeeded
from tests.support.experiences import register, report, reported


async def post(client, limit=2, cursor=None, attempt_id="run-9"):
    query = {"limit": limit, "cursor": cursor}
    return await client.post(
        "/experiences/history", scope=SHARED, attempt_id=attempt_id, query=query
    )


async def page_of(client, *arguments):
    return succeeded(await post(client, *arguments))["page"]


@pytest.fixture
async def events(dana, receipt):
    """Their ids are not in the order of their revisions."""
    return [
        await report(dana, receipt, event_id=event_id, expected_revision=revision)
        for revision, event_id in enumerate("dbeac", 1)
    ]


async def test_no_events_make_an_empty_complete_page(dana, receipt):
    assert await page_of(dana) == {
        "receipt_digest": receipt["receipt_digest"],
        "through_revision": 1,
        "events": [],
        "scanned_events": 0,
        "next_cursor": None,
        "complete": True,
    }


async def test_pages_give_each_event_once_in_revision_order(dana, events):
    await reported(dana, "run-90")
    for limit, sizes in {1: [1] * 5, 2: [2, 2, 1], 5: [5], 64: [5]}.items():
        pages = [await page_of(dana, limit)]
        while pages[-1]["next_cursor"]:
            pages.append(await page_of(dana, limit, pages[-1]["next_cursor"]))
        assert [event for page in pages for event in page["events"]] == events
        assert [page["scanned_events"] for page in pages] == sizes
        assert [page["complete"] for page in pages] == [False] * (len(sizes) - 1) + [True]


async def test_a_cursor_leaves_out_later_reports(dana, receipt, events):
    cursor = (await page_of(dana))["next_cursor"]
    assert cursor == {
        "receipt_digest": receipt["receipt_digest"],
        "through_event_id": "c",
        "after_event_id": "b",
    }
    await report(dana, receipt, event_id="late", expected_revision=6)

    rest = await page_of(dana, 64, cursor)
    assert (rest["events"], rest["through_revision"], rest["complete"]) == (events[2:], 6, True)
    assert (await page_of(dana))["through_revision"] == 7


async def test_a_cursor_at_or_past_its_pin_finds_nothing(dana, events):
    cursor = (await page_of(dana))["next_cursor"]
    for pin, revision in [("b", 3), ("d", 2), (None, 1)]:
        page = await page_of(dana, 2, cursor | {"through_event_id": pin})
        assert (page["events"], page["through_revision"], page["complete"]) == ([], revision, True)


async def test_refusals_in_order(dana, events):
    other = await register(dana, "other")
    await report(dana, other, event_id="foreign")
    cursor = (await page_of(dana))["next_cursor"]
    for field in ("through_event_id", "after_event_id"):
        refused(await post(dana, 2, cursor | {field: "foreign"}), 400, naming=f"cursor.{field}")
    for digest in (other["receipt_digest"], "malformed"):
        bad = cursor | {"after_event_id": "absent", "receipt_digest": digest}
        refused(await post(dana, 2, bad), 409, "idempotency_conflict", naming="receipt_digest")
    refused(await post(dana, 2, bad, "absent"), 404, naming="attempt_id")
    for limit in (0, 65, None):
        refused(await post(dana, limit, bad, "absent"), 400, naming="query.limit")
