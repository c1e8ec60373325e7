from app.demo import learners, snapshots
from app.store.tree.reading import position_of
from tests.support.api import SHARED, refused, succeeded
from tests.support.snapshots import listed, roll_back, take


async def test_a_snapshot_is_the_checkpoint_of_all_that_was_acknowledged(company, ana):
    inside = await ana.pending()
    checkpoint = (await company.admin.ok("/company/ledger/checkpoint"))["checkpoint"]
    first = await take(company)
    assert (first["size"], first["root"]) == (checkpoint["size"], checkpoint["root"])
    outside = await ana.pending()
    second = await take(company)
    async with company.store.read() as reader:
        early, late = [await position_of(reader, change["id"]) for change in (inside, outside)]
    assert early < first["size"] <= late < second["size"]


async def test_snapshots_are_paged_newest_first_with_their_labels(company, other_company):
    taken = [await take(company, label=label) for label in (None, "a\0b", " <b>é</b> ")]
    assert [each["label"] for each in taken] == [None, "a\0b", " <b>é</b> "]
    first = succeeded(await company.admin.get("/company/snapshots", limit=2))["page"]
    rest = succeeded(await company.admin.get("/company/snapshots", cursor=first["next_cursor"]))
    assert first["items"] + rest["page"]["items"] == taken[::-1]
    assert rest["page"]["next_cursor"] is None
    assert await listed(other_company) == []


async def test_a_refused_snapshot_is_not_taken(company):
    for label in (" ", "é" * 257):
        refused(await company.admin.post("/company/snapshots", label=label), 400, naming="label")
    response = await company.admin.post("/company/snapshots", persist=True)
    refused(response, 409, "invalid_state", naming="LEDGER_IMAGE_DIR")
    assert await listed(company) == []


async def test_an_agent_takes_a_snapshot_with_one_capability(company):
    key = await company.key("agent", "memory_checkpoint")
    taken = await key.ok("/learners/snapshots", scope=SHARED, label="Mine")
    assert await listed(company) == [taken["snapshot"]]


async def test_a_forget_says_that_labels_stay(company):
    snapshot = await take(company, label="Before ana joined")
    forgot = await company.admin.ok("/company/learners/forget", user_id="ana", project_id=None)
    assert "snapshot_labels" in [each["what"] for each in forgot["receipt"]["retained"]]
    assert await listed(company) == [snapshot]


async def test_the_demo_has_something_to_roll_back(company):
    for part in (learners, snapshots):
        await part.fill(company.admin.ledger)
    preview = await roll_back(company, index=0, dry_run=True)
    assert (preview["restored"], preview["removed"]) == (1, 1)
