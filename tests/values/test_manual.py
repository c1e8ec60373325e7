from tests.support.documented import run_page


async def test_the_requests_in_the_manual_do_what_it_says(agent):
    written, read, searched, listed = await run_page("values.md", agent.client)

    assert [each and each["verdict"] for each in written["changes"]] == ["kept", "kept", None]
    assert [each and each["value"]["code"] for each in read["items"]] == ["EUR", None]
    assert searched["items"] == read["items"][:1]
    assert listed["items"] == [["drafts"]]
