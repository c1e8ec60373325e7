from tests.support.documented import run_page


async def test_the_manuals_requests_work(company):
    _, _, listed, reported = await run_page("tools.md", await company.key("builder"))
    assert [item["id"] for item in listed["page"]["items"]] == ["build-7"]
    assert reported["event"]["record"]["state"] == "succeeded"
