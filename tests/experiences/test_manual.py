from tests.support.documented import run_page


async def test_the_manuals_requests_work(dana, context):
    _, reported, history, exported = await run_page("experiences.md", dana)
    assert history["page"]["events"] == exported["export"]["events"] == [reported["event"]]
